"""Approve and reject. A decision and its money are rows first; `sync` tells the marketplace."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Answer
from dialjury.errors import InputError
from hits.allocation import take_place
from hits.batches import add_places
from hits.marketplaces import channel_of
from hits.models import Assignment, Batch, Hit, LedgerEntry

Status = Assignment.Status
CHUNK = 500  # Short transactions, so that a bulk decision never stalls the workers.
MAX_FEEDBACK = 1024


def approve(
    batch: Batch, assignments: QuerySet[Assignment], *, reviewer: User | None = None
) -> int:
    """Approve those of `assignments` that await review, and return their number."""
    return _decide(batch, assignments, Status.APPROVED, reviewer, "")


def reject(
    batch: Batch, assignments: QuerySet[Assignment], *, reason: str, reviewer: User | None = None
) -> int:
    """Reject those that await review: no pay, their answers stop counting, their places reopen."""
    reason = re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f]", "", reason).strip()
    if not reason:
        raise InputError("Give a reason for the rejection: the worker is owed one.")
    if len(reason) > MAX_FEEDBACK:
        raise InputError(f"The reason has {len(reason):,} characters; {MAX_FEEDBACK:,} fit.")
    return _decide(batch, assignments, Status.REJECTED, reviewer, reason)


def approve_overdue(batch: Batch) -> int:
    """Approve link work that nobody reviewed in time, as a marketplace does by itself."""
    due = timezone.now() - timedelta(seconds=batch.auto_approval_seconds)
    return approve(batch, batch.assignments.filter(submitted_at__lte=due))


@transaction.atomic
def confirm_decision(batch: Batch, assignment_id: int, remote_status: str) -> None:
    """Record the marketplace's final word, which stands even where ours was another."""
    assignment = Assignment.objects.select_for_update().get(pk=assignment_id)
    if assignment.remote_status == remote_status:
        return
    now = timezone.now()
    was_reopened = assignment.remote_status == Status.REJECTED
    if assignment.status != remote_status:
        assignment.status, assignment.reviewed_at = remote_status, now
        assignment.reviewed_by, assignment.feedback = None, ""
    assignment.remote_status = remote_status
    assignment.save()
    if remote_status == Status.APPROVED:
        _owe_rewards(batch, [assignment])
        rewards = assignment.ledger.filter(kind=LedgerEntry.Kind.REWARD)
        rewards.update(status=LedgerEntry.Status.PAID, paid_at=now)
        # A rejection that was overturned there: its place has gone to someone else.
        if was_reopened:
            Assignment.objects.filter(pk=assignment_id).update(has_place=False)
            _mark_answers(batch, [assignment], is_surplus=True)
        _mark_answers(batch, [assignment], state=Answer.State.CONFIRMED)
    else:
        assignment.ledger.update(status=LedgerEntry.Status.CANCELLED)
        _mark_answers(batch, [assignment], state=Answer.State.REJECTED)
        _reopen(batch, [assignment])
        # The marketplace has yet to hear of the new place.
        Batch.objects.filter(pk=batch.pk).update(resume_at=now)


def _decide(
    batch: Batch,
    assignments: QuerySet[Assignment],
    status: Assignment.Status,
    reviewer: User | None,
    feedback: str,
) -> int:
    waiting = Assignment.objects.filter(batch=batch, status=Status.SUBMITTED)
    ids = list((assignments & waiting).values_list("pk", flat=True))
    n_decided = 0
    for start in range(0, len(ids), CHUNK):
        with transaction.atomic():
            # Read again under the lock, so that a double click or a second reviewer pays once.
            rows = Assignment.objects.filter(pk__in=ids[start : start + CHUNK]).defer("replies")
            chunk = [a for a in rows.select_for_update() if a.status == Status.SUBMITTED]
            Assignment.objects.filter(pk__in=[a.pk for a in chunk]).update(
                status=status, reviewed_at=timezone.now(), reviewed_by=reviewer, feedback=feedback
            )
            if status == Status.APPROVED:
                _owe_rewards(batch, chunk)
            else:
                _mark_answers(batch, chunk, state=Answer.State.REJECTED)
                if batch.is_link:
                    _reopen(batch, chunk)
        n_decided += len(chunk)
    return n_decided


def _owe_rewards(batch: Batch, assignments: list[Assignment]) -> None:
    if batch.is_link and not batch.reward:
        return
    channel = channel_of(batch)
    hits = Hit.objects.filter(pk__in=[a.hit_id for a in assignments])
    places = dict(hits.values_list("pk", "places"))
    entries = [
        LedgerEntry(
            batch=batch,
            assignment=assignment,
            amount=batch.reward,
            fee=channel.fee(batch.reward, places=places[assignment.hit_id]),
            currency=batch.currency,
        )
        for assignment in assignments
    ]
    LedgerEntry.objects.bulk_create(entries, ignore_conflicts=True)


def _mark_answers(batch: Batch, assignments: Iterable[Assignment], **marks: object) -> None:
    item_ids: dict[int, list[int]] = defaultdict(list)
    for assignment in assignments:
        if assignment.has_answers:
            item_ids[assignment.worker_id] += assignment.item_ids
    n_changed = sum(
        Answer.objects.collected(worker_id, ids).exclude(**marks).update(**marks)
        for worker_id, ids in item_ids.items()
    )
    if n_changed:
        batch.study.touch()


def _reopen(batch: Batch, assignments: list[Assignment]) -> None:
    """Offer a new place for each rejected one: a marketplace never reopens the old."""
    for assignment in assignments:
        # Work without answers used up a place there, though it never took one here.
        if assignment.has_place or (assignment.remote_id and take_place(assignment.hit_id)):
            add_places(batch, Hit.objects.filter(pk=assignment.hit_id), 1)
