"""Reading and reviewing submitted work, paying bonuses and writing to workers."""

from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal

from django.utils import timezone
from pydantic import Field

from hits.sandbox import market
from hits.sandbox.errors import ParameterError, RequestError
from hits.sandbox.models import Assignment, Bonus, Message, Status
from hits.sandbox.operations.hits import describe_hit, find_hit
from hits.sandbox.operations.protocol import (
    Id,
    Money,
    Reply,
    Text,
    Token,
    WorkerCode,
    operation,
    page,
    present,
    use_token,
)

DECIDED = [Status.APPROVED, Status.REJECTED]
LISTED = [Status.SUBMITTED, *DECIDED]
OVERRIDE_WINDOW = timedelta(days=30)
BONUS_WINDOW = timedelta(days=183)

Feedback = Annotated[Text, Field(max_length=1024)]
Letter = Annotated[Text, Field(min_length=1, max_length=4096)]


@operation("ListAssignmentsForHIT")
def list_assignments(
    *,
    HITId: Id,
    AssignmentStatuses: list[Literal["Submitted", "Approved", "Rejected"]] | None = None,
    **paging: Any,
) -> Reply:
    assignments = find_hit(HITId).assignments.filter(status__in=AssignmentStatuses or LISTED)
    return page("Assignments", assignments, _describe_assignment, paging)


@operation("GetAssignment")
def get_assignment(*, AssignmentId: Id) -> Reply:
    assignment = _find_submitted(AssignmentId)
    return {"Assignment": _describe_assignment(assignment), "HIT": describe_hit(assignment.hit)}


@operation("ApproveAssignment")
def approve_assignment(
    *, AssignmentId: Id, RequesterFeedback: Feedback = "", OverrideRejection: bool = False
) -> None:
    assignment = _find_submitted(AssignmentId)
    if not (OverrideRejection and assignment.status == Status.REJECTED):
        _require_undecided(assignment)
    elif _is_older(assignment, OVERRIDE_WINDOW):
        message = "A rejection can be overridden only within 30 days of the submission."
        raise RequestError("InvalidAssignmentState", message)
    assignment.approved_at, assignment.rejected_at = timezone.now(), None
    _decide(assignment, Status.APPROVED, RequesterFeedback)


@operation("RejectAssignment")
def reject_assignment(
    *, AssignmentId: Id, RequesterFeedback: Annotated[Feedback, Field(min_length=1)]
) -> None:
    assignment = _find_submitted(AssignmentId)
    _require_undecided(assignment)
    assignment.rejected_at = timezone.now()
    _decide(assignment, Status.REJECTED, RequesterFeedback)


@operation("SendBonus")
def send_bonus(
    *,
    WorkerId: WorkerCode,
    AssignmentId: Id,
    BonusAmount: Money,
    Reason: Letter,
    UniqueRequestToken: Token = None,
) -> None:
    amount = Decimal(BonusAmount)
    if not amount:
        raise ParameterError("BonusAmount", "A bonus is at least 0.01")
    use_token("bonus", UniqueRequestToken)
    assignment = _find_submitted(AssignmentId, even_disposed=True)
    if assignment.worker_id != WorkerId:
        message = f"Assignment {AssignmentId} does not exist for the worker {WorkerId}."
        raise RequestError("AssignmentDoesNotExist", message)
    if _is_older(assignment, BONUS_WINDOW):
        message = "A bonus can be paid only within six months of the submission."
        raise RequestError("InvalidAssignmentState", message)
    market.charge(spent=market.with_fee(amount))
    assignment.bonuses.create(amount=amount, reason=Reason, granted_at=timezone.now())


@operation("ListBonusPayments")
def list_bonus_payments(
    *, HITId: Id | None = None, AssignmentId: Id | None = None, **paging: Any
) -> Reply:
    bonuses = Bonus.objects.select_related("assignment")
    if HITId and not AssignmentId:
        bonuses = bonuses.filter(assignment__hit=find_hit(HITId, even_disposed=True))
    elif AssignmentId and not HITId:
        bonuses = bonuses.filter(assignment=_find_submitted(AssignmentId, even_disposed=True))
    else:
        raise ParameterError("HITId", "Give either HITId or AssignmentId")
    return page("BonusPayments", bonuses, _describe_bonus, paging)


@operation("NotifyWorkers")
def notify_workers(
    *,
    Subject: Annotated[Text, Field(min_length=1, max_length=200)],
    MessageText: Letter,
    WorkerIds: Annotated[list[WorkerCode], Field(min_length=1, max_length=100)],
) -> Reply:
    decided = Assignment.objects.filter(worker_id__in=WorkerIds, status__in=DECIDED)
    known = set(decided.values_list("worker_id", flat=True).distinct())
    Message.objects.bulk_create(
        Message(worker_id=worker_id, subject=Subject, text=MessageText, sent_at=timezone.now())
        for worker_id in known
    )
    failure = {
        "NotifyWorkersFailureCode": "HardFailure",
        "NotifyWorkersFailureMessage": "You have not approved or rejected this worker's work.",
    }
    failures = [{**failure, "WorkerId": each} for each in WorkerIds if each not in known]
    return {"NotifyWorkersFailureStatuses": failures}


def _find_submitted(code: str, *, even_disposed: bool = False) -> Assignment:
    assignment = Assignment.objects.select_related("hit__hit_type").filter(code=code).first()
    if assignment is None or (assignment.hit.status == "Disposed" and not even_disposed):
        raise RequestError("AssignmentDoesNotExist", f"Assignment {code} does not exist.")
    if assignment.status not in LISTED:
        # MTurk has no status for work that is not submitted yet, and says so in this odd way.
        message = "This operation can be called with a status of: null"
        raise RequestError("InvalidAssignmentState", message)
    return assignment


def _require_undecided(assignment: Assignment) -> None:
    if assignment.status != Status.SUBMITTED:
        message = "This operation can be called with a status of: Submitted"
        raise RequestError("InvalidAssignmentState", message)


def _is_older(assignment: Assignment, age: timedelta) -> bool:
    return assignment.submitted_at is not None and timezone.now() - assignment.submitted_at > age


def _decide(assignment: Assignment, status: Status, feedback: str) -> None:
    assignment.status, assignment.feedback, assignment.due_at = status, feedback, None
    assignment.save()
    market.settle(assignment.hit)


def _describe_assignment(assignment: Assignment) -> Reply:
    return present(
        AssignmentId=assignment.code,
        WorkerId=assignment.worker_id,
        HITId=assignment.hit.code,
        AssignmentStatus=assignment.status,
        AutoApprovalTime=assignment.auto_approval_at,
        AcceptTime=assignment.accepted_at,
        SubmitTime=assignment.submitted_at,
        ApprovalTime=assignment.approved_at,
        RejectionTime=assignment.rejected_at,
        Deadline=assignment.deadline,
        Answer=assignment.answer,
        RequesterFeedback=assignment.feedback,
    )


def _describe_bonus(bonus: Bonus) -> Reply:
    return {
        "WorkerId": bonus.assignment.worker_id,
        "AssignmentId": bonus.assignment.code,
        "BonusAmount": bonus.amount,
        "Reason": bonus.reason,
        "GrantTime": bonus.granted_at,
    }
