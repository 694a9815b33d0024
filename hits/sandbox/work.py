"""What a worker does: find, accept, return and submit HITs."""

from datetime import timedelta

from django.db.models import QuerySet
from django.http import QueryDict
from django.utils import timezone

from dialjury.errors import InputError
from hits.sandbox import market
from hits.sandbox.documents import write_answers
from hits.sandbox.models import Assignment, Hit, HitType, Status, Worker
from hits.sandbox.requirements import access_to, scores_of

PREVIEW_ID = "ASSIGNMENT_ID_NOT_AVAILABLE"


def open_to(worker: Worker) -> QuerySet[Hit]:
    """The HITs with a free place on which this worker has none, oldest first."""
    taken = Assignment.objects.filter(worker_id=worker.pk).values("hit")
    return Hit.objects.filter(is_open=True).exclude(pk__in=taken).order_by("pk")


def accept(hit_type: HitType, worker: Worker, *, preferred: Hit | None = None) -> Assignment:
    """Take a place on the preferred HIT or, if it has filled meanwhile, on another of its type."""
    with market.changing():
        mine = Assignment.objects.filter(worker_id=worker.pk, hit__hit_type=hit_type)
        held = mine.filter(hit=preferred) if preferred else mine.filter(status=Status.ACCEPTED)
        if repeated := held.first():
            return repeated
        access = access_to(hit_type, scores_of(worker))
        if not access.may_accept:
            raise InputError("You do not have the qualifications for this HIT.")
        hits = open_to(worker).filter(hit_type=hit_type)
        hit = (hits.filter(pk=preferred.pk).first() if preferred else None) or hits.first()
        if hit is None:
            raise InputError("There are no more of these HITs for you.")
        assignment = hit.assignments.filter(status=Status.VACANT).first() or Assignment(hit=hit)
        assignment.status, assignment.worker_id = Status.ACCEPTED, worker.pk
        assignment.accepted_at = timezone.now()
        assignment.due_at = assignment.accepted_at + timedelta(seconds=hit_type.duration_seconds)
        assignment.save()
        market.settle(hit)
        return assignment


def give_back(hit: Hit, worker: Worker) -> None:
    with market.changing():
        held = Assignment.objects.filter(hit=hit, worker_id=worker.pk, status=Status.ACCEPTED)
        if held.update(**market.VACATED):
            hit.refresh_from_db()
            market.settle(hit)


def submit(form: QueryDict) -> Assignment:
    """Store a question's form as its assignment's answer. A repeat changes nothing."""
    code = form.get("assignmentId", "")
    fields = [
        (name, "|".join(values))
        for name, values in form.lists()
        if name not in ("assignmentId", "hitId")
    ]
    if code == PREVIEW_ID:
        raise InputError("This is a preview. Accept the HIT before you submit it.")
    if not code.isalnum() or not fields:
        raise InputError("The HIT's form must send assignmentId and at least one more field.")
    with market.changing():
        assignment = Assignment.objects.select_related("hit__hit_type").filter(code=code).first()
        # Ids pass from worker to worker and there is no cookie, so only the form can tell us
        # that it comes from someone whose place has gone to another.
        if (
            assignment is None
            or assignment.status == Status.VACANT
            or form.get("workerId", assignment.worker_id) != assignment.worker_id
        ):
            raise InputError("This HIT is not yours any more: you returned it, or time ran out.")
        if assignment.status == Status.ACCEPTED:
            assignment.status, assignment.answer = Status.SUBMITTED, write_answers(fields)
            assignment.submitted_at = timezone.now()
            assignment.due_at = assignment.auto_approval_at
            assignment.save()
            market.settle(assignment.hit)
        return assignment
