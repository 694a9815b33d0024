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
from hits import audit
from hits.batches.budget import lock
from hits.batches.places import ask_again, fund, replace_places
from hits.channels.prolific import CATEGORIES, MIN_REJECTION_LENGTH
from hits.marketplaces.clients import channel_of
from hits.models import Assignment, Batch, Hit, LedgerEntry
from hits.work.allocation import free_place, release, take_place

Status = Assignment.Status
Entry = LedgerEntry.Status
CHUNK = 500  # Short transactions, so that a bulk decision never stalls the workers.
MAX_FEEDBACK = 1024
LAPSED = "The ratings are finished, but Prolific lists the submission as returned or timed out."


def approve(
    batch: Batch, assignments: QuerySet[Assignment], *, reviewer: User | None = None
) -> int:
    """Approve those of `assignments` that await review, and return their number.

    With no reviewer, work that gave no answers or has an open question is left for a person.
    """
    if reviewer is None:
        assignments = assignments.filter(problem="", return_request="", has_answers=True)
    return _decide(batch, assignments, Status.APPROVED, reviewer)


def reject(
    batch: Batch,
    assignments: QuerySet[Assignment],
    *,
    reason: str,
    category: str = "",
    reviewer: User | None = None,
) -> int:
    """Reject those that await review: no pay, their answers stop counting, their places reopen.

    `category` is one of Prolific's.
    """
    reason, category = clean_reason(reason, "the rejection"), category or "OTHER"
    if batch.is_prolific and len(reason) < MIN_REJECTION_LENGTH:
        raise InputError(
            f"Prolific asks for a reason of at least {MIN_REJECTION_LENGTH} characters; "
            f"this one has {len(reason)}."
        )
    if category not in CATEGORIES:
        raise InputError("Choose one of Prolific's grounds for the rejection.")
    return _decide(batch, assignments, Status.REJECTED, reviewer, reason, category)


@transaction.atomic
def ask_to_return(
    batch: Batch, assignments: QuerySet[Assignment], *, reason: str, reviewer: User | None = None
) -> int:
    """Ask Prolific's participants to take their work back. Until they do, it awaits review."""
    if not batch.is_prolific:
        raise InputError("Only Prolific's participants can be asked to return their work.")
    reason = clean_reason(reason, "the return")
    lock(batch)
    waiting = assignments.filter(batch=batch, status=Status.SUBMITTED, return_request="")
    ids = list(waiting.values_list("pk", flat=True))
    Assignment.objects.filter(pk__in=ids).update(
        return_request=Assignment.Return.UNSENT, feedback=reason
    )
    audit.record(batch, reviewer, "asked to return", reason, assignment_ids=ids)
    return len(ids)


def approve_overdue(batch: Batch) -> int:
    """Approve work that nobody reviewed in time, as MTurk does by itself."""
    due = timezone.now() - timedelta(seconds=batch.auto_approval_seconds)
    return approve(batch, batch.assignments.filter(submitted_at__lte=due))


def clean_reason(reason: str, what: str) -> str:
    reason = re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f]", "", reason).strip()
    if not reason:
        raise InputError(f"Give a reason for {what}: the worker is owed one.")
    if len(reason) > MAX_FEEDBACK:
        raise InputError(f"The reason has {len(reason):,} characters; {MAX_FEEDBACK:,} fit.")
    return reason


@transaction.atomic
def confirm_decision(batch: Batch, assignment_id: int, remote_status: str) -> None:
    """Record the marketplace's word, which stands even where ours was another."""
    lock(batch)
    assignment = Assignment.objects.select_for_update().get(pk=assignment_id)
    before = assignment.remote_status
    if before == remote_status and assignment.status != Status.SAVED:
        return
    assignment.remote_status, assignment.problem = remote_status, ""
    if remote_status == "lapsed":
        _lapse(batch, assignment)
    elif remote_status == "unclear":
        assignment.problem = "The marketplace lists this in an unusual state. Look at it there."
    else:
        if assignment.status != remote_status:
            assignment.status, assignment.reviewed_at = remote_status, timezone.now()
            assignment.reviewed_by, assignment.feedback = None, ""
            audit.record(batch, audit.MARKETPLACE, remote_status, assignment_ids=[assignment_id])
        if remote_status == Status.APPROVED:
            _confirm_approval(batch, assignment, was_rejected=before == Status.REJECTED)
        else:
            _confirm_rejection(batch, assignment)
    assignment.save()
    if batch.is_prolific and remote_status != Status.APPROVED:
        # A place that comes free there can set a full study recruiting again, though closed here.
        idle = Batch.objects.filter(pk=batch.pk, remote_state__in=["paused", "stopped"])
        idle.update(remote_state="unknown")


def owe_rewards(batch: Batch, assignments: list[Assignment], *, as_bonus: bool = False) -> None:
    """The caller holds the batch's lock. Surplus work waits until the budget has room for it."""
    if batch.is_link and not batch.reward:
        return
    channel = channel_of(batch)
    hits = Hit.objects.filter(pk__in=[a.hit_id for a in assignments])
    places = dict(hits.values_list("pk", "places"))
    entries = []
    for assignment in assignments:
        # What a marketplace pays on approval has used up a place there, whatever it holds here.
        is_extra = not assignment.has_place and (batch.is_link or as_bonus)
        entries.append(
            LedgerEntry(
                batch=batch,
                assignment=assignment,
                status=Entry.HELD if is_extra else Entry.OWED,
                amount=batch.reward,
                fee=channel.fee(batch.reward, places=places[assignment.hit_id]),
                currency=batch.currency,
                is_extra=is_extra,
                is_bonus=as_bonus,
            )
        )
    LedgerEntry.objects.bulk_create(entries, ignore_conflicts=True)
    if any(entry.is_extra for entry in entries):
        fund(batch)


def _confirm_approval(batch: Batch, assignment: Assignment, *, was_rejected: bool) -> None:
    if was_rejected:  # Overturned there: its place has gone to someone else.
        assignment.has_place = False
    owe_rewards(batch, [assignment])
    reward = assignment.ledger.select_for_update().get(kind=LedgerEntry.Kind.REWARD)
    if reward.is_bonus and reward.sent_at:
        assignment.problem = "This was approved on Prolific after its reward was sent as a bonus."
        reward.kind = LedgerEntry.Kind.BONUS
        reward.save()
        owe_rewards(batch, [assignment])
        reward = assignment.ledger.get(kind=LedgerEntry.Kind.REWARD)
        reward.is_extra = True
    elif not assignment.has_place:
        hit_id = None if was_rejected else _use_up_place(batch, assignment)
        reward.is_extra = hit_id is None
        if hit_id:
            ask_again(batch, hit_id)
    reward.status, reward.paid_at, reward.is_bonus = Entry.PAID, timezone.now(), False
    reward.save()
    if not assignment.has_place:
        fund(batch)
    paid = f"{reward.amount:.2f} {reward.currency}, the reward"
    audit.record(batch, audit.MARKETPLACE, "paid", paid, assignment_ids=[assignment.pk])
    _mark_answers(
        batch, [assignment], state=Answer.State.CONFIRMED, is_surplus=not assignment.has_place
    )


def _confirm_rejection(batch: Batch, assignment: Assignment) -> None:
    assignment.ledger.filter(kind=LedgerEntry.Kind.REWARD).update(status=Entry.CANCELLED)
    # On MTurk, work without answers used up a place, though it never took one here.
    if assignment.has_place or (batch.is_mturk and take_place(assignment.hit_id)):
        replace_places(batch, [assignment.hit_id])
    _mark_answers(batch, [assignment], state=Answer.State.REJECTED)


def _lapse(batch: Batch, assignment: Assignment) -> None:
    """Prolific gives the place to someone else, so the items must be free for them."""
    if assignment.status == Status.APPROVED:
        assignment.problem = LAPSED + " It cannot be approved there."
        return
    if assignment.status == Status.REJECTED:
        _confirm_rejection(batch, assignment)
        return
    if release(assignment):
        assignment.status = Status.RETURNED
    elif assignment.has_place:
        free_place(assignment.hit_id)
    assignment.has_place = False
    if assignment.status == Status.SAVED:
        assignment.problem = LAPSED
    elif assignment.status == Status.SUBMITTED:
        assignment.status, assignment.submitted_at = Status.RETURNED, None
        _mark_answers(batch, [assignment], state=Answer.State.REJECTED)


def _use_up_place(batch: Batch, assignment: Assignment) -> int | None:
    """Take the place that paid work without answers has filled on the marketplace."""
    free = batch.hits.filter(free_places__gt=0).order_by("-pk").values_list("pk", flat=True)
    hit_ids = [assignment.hit_id, *(free[:5] if batch.is_prolific else [])]
    return next(filter(take_place, hit_ids), None)


def _decide(
    batch: Batch,
    assignments: QuerySet[Assignment],
    status: Assignment.Status,
    reviewer: User | None,
    feedback: str = "",
    category: str = "",
) -> int:
    waiting = Assignment.objects.filter(batch=batch, status=Status.SUBMITTED)
    ids = list((assignments & waiting).values_list("pk", flat=True))
    n_decided = 0
    for start in range(0, len(ids), CHUNK):
        with transaction.atomic():
            lock(batch)
            # Read again under the lock, so that a double click or a second reviewer pays once.
            rows = Assignment.objects.filter(pk__in=ids[start : start + CHUNK]).defer("replies")
            chunk = [a for a in rows.select_for_update() if a.status == Status.SUBMITTED]
            decided = [assignment.pk for assignment in chunk]
            Assignment.objects.filter(pk__in=decided).update(
                status=status,
                reviewed_at=timezone.now(),
                reviewed_by=reviewer,
                feedback=feedback,
                category=category,
            )
            audit.record(batch, reviewer, status.value, feedback, assignment_ids=decided)
            if status == Status.APPROVED:
                owe_rewards(batch, chunk)
            else:
                if batch.is_link:
                    replace_places(batch, sorted(a.hit_id for a in chunk if a.has_place))
                _mark_answers(batch, chunk, state=Answer.State.REJECTED)
        n_decided += len(chunk)
    return n_decided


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
