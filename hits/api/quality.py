from datetime import datetime
from typing import Any, Literal

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from annotation.lookups import study_of
from annotation.models import Item, Study, Worker
from dialjury.accounts.access import ProjectRequest
from dialjury.api.access import REQUESTER
from dialjury.api.bodies import Body, body_of, cleaned
from dialjury.api.paging import Page, Paging, by_id, by_position, page
from hits.models import Adjudication, Check
from hits.quality import authoring, profiles
from hits.quality.disputes import decide, open_disputes
from hits.quality.doubts import check_tallies
from hits.quality.forms import CheckForm
from hits.quality.standings import set_standing

router = Router(tags=["Workers and quality"], auth=REQUESTER)


class WorkerOut(Schema):
    id: int
    channel: str
    key: str
    n_answers: int = 0
    mean_seconds: float | None = None
    checks: dict[str, tuple[int, int]] = Field(description="By kind: right, and answered.")
    is_left_out: bool = False
    is_barred: bool = False
    note: str = ""


class AgreementOut(Schema):
    question: str = Field(validation_alias="question.name")
    n_items: int
    share: float | None
    others: float | None = Field(description="The other raters' agreement among themselves.")
    bias: float | None
    quality: float | None = Field(description="The estimated chance that their answer is right.")


class ProfileOut(Schema):
    agreements: list[AgreementOut]
    median_seconds: float | None
    n_hasty: int
    longest_run: int
    is_straight_lining: bool
    n_pasted: int
    automation: list[str]


class WorkerDetail(WorkerOut):
    profile: ProfileOut


class StandingIn(Body):
    is_left_out: bool | None = Field(None, description="Their answers do not count.")
    is_barred: bool | None = Field(None, description="They get no new work.")
    reason: str = Field("", max_length=500)


class CheckOut(Schema):
    id: int
    kind: str
    key: str
    expected: dict[str, Any]
    tolerance: float
    explanation: str


class CheckIn(body_of(CheckForm)):  # type: ignore[misc]
    key: str = Field(description="`DIALOG` or `DIALOG#TURN`, anywhere in the corpus.")
    expected: dict[str, Any] = Field(description="The right replies, by question.")


class GenerateIn(Body):
    kind: Literal["gold", "attention"] = Field(description="Gold comes from the crowd's agreement.")
    number: int = Field(ge=1, le=100)


class Generated(Schema):
    n_added: int


class DisputeOut(Schema):
    item: int
    key: str
    ties: list[str]
    splits: list[str]


class DecisionIn(Body):
    values: dict[str, Any] = Field(description="By question. With none, the consensus stands.")
    note: str = Field("", max_length=1000)


class DecisionOut(Schema):
    id: int
    item: int = Field(validation_alias="item_id")
    decision: dict[str, Any] = Field(validation_alias="values")
    note: str
    decided_at: datetime


@router.get("/studies/{int:id}/workers", response=Page[WorkerOut])
def list_workers(request: ProjectRequest, id: int, paging: Query[Paging]) -> Any:
    """Those with the most doubtful work awaiting review come first."""
    study = study_of(request, id)
    found = by_position(request, profiles.workers_of(study), paging)
    return found | {"items": _workers(study, [pk for pk, _ in found["items"]])}


@router.get("/studies/{int:id}/workers/{int:worker}", response=WorkerDetail)
def get_worker(request: ProjectRequest, id: int, worker: int) -> Any:
    study, found = study_of(request, id), get_object_or_404(request.project.workers, pk=worker)
    return _workers(study, [worker])[0] | {"profile": profiles.profile_of(study, found)}


@router.patch("/studies/{int:id}/workers/{int:worker}", response=WorkerOut)
def change_standing(request: ProjectRequest, id: int, worker: int, body: StandingIn) -> Any:
    """Neither change touches their pay."""
    study, found = study_of(request, id), get_object_or_404(request.project.workers, pk=worker)
    body.reason = " ".join(body.reason.split())
    set_standing(study, found.pk, by=request.user, **body.given())
    return _workers(study, [worker])[0]


@router.get("/studies/{int:id}/checks", response=Page[CheckOut])
def list_checks(request: ProjectRequest, id: int, paging: Query[Paging]) -> Any:
    checks = study_of(request, id).checks.filter(is_retired=False)
    return by_id(request, checks.select_related("dialog").defer("dialog__turns"), paging)


@router.post("/studies/{int:id}/checks", response={201: CheckOut})
def create_check(request: ProjectRequest, id: int, body: CheckIn) -> Check:
    study = study_of(request, id)
    place, chosen = authoring.place_named(study, body.key), cleaned(CheckForm(body.given()))
    return authoring.add_check(study, place, expected=body.expected, **chosen)


@router.post("/studies/{int:id}/checks/generate", response=Generated)
def generate_checks(request: ProjectRequest, id: int, body: GenerateIn) -> Any:
    add = authoring.add_agreed_gold if body.kind == "gold" else authoring.add_attention_checks
    return {"n_added": add(study_of(request, id), body.number)}


@router.delete("/studies/{int:id}/checks/{int:check}", response={204: None})
def retire_check(request: ProjectRequest, id: int, check: int) -> None:
    authoring.retire(get_object_or_404(study_of(request, id).checks, pk=check))


@router.get("/studies/{int:id}/disputes", response=Page[DisputeOut])
def list_disputes(request: ProjectRequest, id: int, paging: Query[Paging]) -> Any:
    """Undecided ties and splits. A page looks at 3,000 items, so it may be empty but not last."""
    found, onward = open_disputes(study_of(request, id), after=paging.cursor)
    shown = sorted(found, key=lambda dispute: dispute.item_id)[: paging.limit]
    items = Item.objects.only("key").in_bulk([dispute.item_id for dispute in shown])
    rows = [
        {"item": d.item_id, "key": items[d.item_id].key}
        | {"ties": [q.name for q in d.ties], "splits": [q.name for q in d.splits]}
        for d in shown
    ]
    return page(request, rows, shown[-1].item_id if len(found) > len(shown) else onward)


@router.get("/studies/{int:id}/decisions", response=Page[DecisionOut])
def list_decisions(request: ProjectRequest, id: int, paging: Query[Paging]) -> Any:
    """Their history: an item's last one stands."""
    return by_id(request, Adjudication.objects.filter(item__study=study_of(request, id)), paging)


@router.put("/studies/{int:id}/items/{int:item}/decision", response={204: None})
def decide_item(request: ProjectRequest, id: int, item: int, body: DecisionIn) -> None:
    """Overrule the consensus."""
    found = get_object_or_404(study_of(request, id).items, pk=item)
    decide(found, body.values, by=request.user, note=body.note)


def _workers(study: Study, ids: list[int]) -> list[dict[str, Any]]:
    rows: dict[int, Any] = {row["id"]: row for row in Worker.objects.filter(pk__in=ids).values()}
    totals = profiles.totals_of(study, ids).values()
    standings = study.standings.filter(worker__in=ids)
    for more in [*totals, *standings.values("worker", "is_left_out", "is_barred", "note")]:
        rows[more["worker"]].update(more)
    tallies = check_tallies(study, ids)
    return [rows[pk] | {"checks": tallies[pk]} for pk in ids]
