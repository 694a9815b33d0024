import time
from datetime import datetime
from typing import Annotated, Any, Literal

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema
from pydantic import AwareDatetime

from dialjury.accounts.access import ProjectRequest
from dialjury.api.access import REQUESTER
from dialjury.api.bodies import Body, one_of
from dialjury.api.errors import InvalidFields
from dialjury.api.paging import Id, Page, Paging, by_id
from dialjury.jobs.api import JobOut
from dialjury.jobs.models import Job
from hits.channels.prolific import CATEGORIES
from hits.lookups import batch_of
from hits.marketplaces.sync import tell_marketplace
from hits.models import Assignment
from hits.money import review
from hits.money.approving import start_approving
from hits.money.payments import resolve_work
from hits.quality.doubts import assess

router = Router(tags=["Review"], auth=REQUESTER)

StatusName = Annotated[str, one_of(Assignment.Status.values)]


class AssignmentOut(Schema):
    id: int
    worker: int = Field(validation_alias="worker_id")
    worker_key: str = Field(validation_alias="worker.key", description="Their id on the channel.")
    status: str
    item_ids: list[int] = Field(description="A hidden check stands as minus its id.")
    replies: list[Any] = Field(description="For each item: `values` and `seconds`.")
    doubt: float | None = Field(description="0 is clean.")
    reasons: list[str] = Field(description="For the doubt.")
    comment: str = Field(description="The worker's.")
    feedback: str = Field(description="The reviewer's.")
    problem: str = Field(description="Why its payment needs a decision.")
    accepted_at: datetime
    submitted_at: datetime | None
    reviewed_at: datetime | None

    @staticmethod
    def resolve_reasons(assignment: Assignment) -> list[str]:
        return assignment.quality.get("reasons", [])


class ReviewIn(Body):
    decision: Literal["approve", "reject", "return"] = Field(description="return: Prolific only.")
    assignments: list[Id] = Field(min_length=1, max_length=review.CHUNK)
    reason: str = Field("", description="The worker is owed one, unless you approve.")
    category: str = Field("", description=f"Of a rejection on Prolific: {', '.join(CATEGORIES)}.")


class Reviewed(Schema):
    n_decided: int = Field(description="Work that had been reviewed already is left as it is.")


class ApproveAllIn(Body):
    until: AwareDatetime = Field(description="When you looked. Later work is left to review.")


class WorkDecision(Body):
    choice: Literal["retry", "bonus", "dismiss"]


@router.get("/batches/{int:id}/assignments", response=Page[AssignmentOut])
def list_assignments(
    request: ProjectRequest,
    id: int,
    paging: Query[Paging],
    status: StatusName | None = None,
    has_problem: bool = False,
) -> Any:
    """Those with the status `submitted` await review."""
    batch = batch_of(request, id)
    assess(batch, n_chunks=1)
    rows = batch.assignments.filter(status=status) if status else batch.assignments.all()
    found = by_id(
        request, (rows.exclude(problem="") if has_problem else rows).only("batch"), paging
    )
    whole = Assignment.objects.filter(pk__in=[row.pk for row in found["items"]])
    return found | {"items": list(whole.select_related("worker").order_by("pk"))}


@router.get("/batches/{int:id}/assignments/{int:assignment}", response=AssignmentOut)
def get_assignment(request: ProjectRequest, id: int, assignment: int) -> Assignment:
    return get_object_or_404(batch_of(request, id).assignments, pk=assignment)


@router.post("/batches/{int:id}/review", response=Reviewed)
def review_assignments(request: ProjectRequest, id: int, body: ReviewIn) -> Any:
    """Approving pays. A repeated call pays once."""
    batch, by = batch_of(request, id), request.user
    chosen = batch.assignments.filter(pk__in=body.assignments)
    if unknown := set(body.assignments) - set(chosen.values_list("pk", flat=True)):
        raise InvalidFields({"assignments": f"This batch has no assignment {min(unknown)}."})
    if body.decision == "approve":
        n = review.approve(batch, chosen, reviewer=by)
    elif body.decision == "reject":
        n = review.reject(batch, chosen, reason=body.reason, category=body.category, reviewer=by)
    else:
        n = review.ask_to_return(batch, chosen, reason=body.reason, reviewer=by)
    if n:
        tell_marketplace(batch)
    return {"n_decided": n}


@router.post("/batches/{int:id}/approve-all", response={202: JobOut})
def approve_all(request: ProjectRequest, id: int, body: ApproveAllIn) -> Job:
    until_ms = int(1000 * min(max(0, body.until.timestamp()), time.time()))
    return start_approving(batch_of(request, id), until_ms=until_ms, reviewer=request.user)


@router.post("/batches/{int:id}/assignments/{int:assignment}/resolve", response=AssignmentOut)
def resolve_assignment(
    request: ProjectRequest, id: int, assignment: int, body: WorkDecision
) -> Any:
    """For work with a `problem`: send the decision again, pay it as a bonus, or let it go."""
    batch = get_assignment(request, id, assignment).batch
    resolve_work(batch, assignment, choice=body.choice, by=request.user)
    tell_marketplace(batch)
    return get_assignment(request, id, assignment)
