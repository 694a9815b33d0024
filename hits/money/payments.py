"""Send bonuses exactly once, and let a person settle what a marketplace leaves unclear."""

from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from dialjury.errors import InputError
from hits import audit
from hits.batches.budget import lock
from hits.batches.places import fund
from hits.channels.base import Bonus, ChannelError, Marketplace, Throttled, Unavailable
from hits.models import Assignment, Batch, LedgerEntry
from hits.money.review import owe_rewards
from hits.work.answering import submit

Status = Assignment.Status
Entry = LedgerEntry.Status
# Prolific pays "within minutes".
CONFIRM_WITHIN = timedelta(minutes=30)
UNSETTLED = [Entry.OWED, Entry.SENT, Entry.UNCLEAR]


def bonuses_due(batch: Batch, *, with_unclear: bool = True) -> list[LedgerEntry]:
    """One at a time for an assignment: Prolific lists amounts, and nothing that tells two apart."""
    entries = batch.ledger.filter(is_bonus=True, status__in=UNSETTLED).order_by("pk")
    due: dict[int, LedgerEntry] = {}
    for entry in entries.select_related("assignment__worker"):
        first = due.setdefault(entry.assignment_id, entry)
        if entry.sent_at and not first.sent_at:
            due[entry.assignment_id] = entry
    chosen = [entry for entry in due.values() if with_unclear or entry.status != Entry.UNCLEAR]
    return sorted(chosen, key=lambda entry: entry.status != Entry.OWED)


def advance_bonus(batch: Batch, entry: LedgerEntry, marketplace: Marketplace) -> None:
    """Take a bonus one step towards paid. It may be killed anywhere, or run twice at once."""
    if entry.sent_at and _is_confirmed(batch, entry, marketplace):
        return
    overdue = timezone.now() - CONFIRM_WITHIN
    if entry.status == Entry.OWED or (entry.status == Entry.SENT and marketplace.ignores_repeats):
        _send(batch, entry, marketplace)
    elif entry.status == Entry.SENT and entry.sent_at and entry.sent_at <= overdue:
        problem = "It may have been sent, but the marketplace does not show it. Look there."
        _move(entry, Entry.UNCLEAR, problem=problem)


def open_questions(batch: Batch) -> tuple[QuerySet[Assignment], QuerySet[LedgerEntry]]:
    """The work and the payments that wait for a person."""
    return (
        batch.assignments.exclude(problem="").select_related("worker"),
        batch.ledger.filter(status=Entry.UNCLEAR).select_related("assignment__worker"),
    )


@transaction.atomic
def resolve_payment(batch: Batch, entry_id: int, *, send_again: bool, by: audit.Actor) -> None:
    """Send an unclear bonus again, or cancel it. It is looked for once more before it goes."""
    lock(batch)
    entry = batch.ledger.filter(pk=entry_id, status=Entry.UNCLEAR).first()
    if entry is None or not _move(entry, Entry.OWED if send_again else Entry.CANCELLED, problem=""):
        raise InputError("That payment no longer needs a decision.")
    action = "had a payment sent again" if send_again else "cancelled a payment"
    audit.record(batch, by, action, _words(entry), assignment_ids=[entry.assignment_id])
    fund(batch)


@transaction.atomic
def resolve_work(batch: Batch, assignment_id: int, *, choice: str, by: audit.Actor) -> None:
    """`choice` is "retry" (the decision), "bonus" (pay the reward as one) or "dismiss"."""
    lock(batch)
    found = batch.assignments.filter(pk=assignment_id).exclude(problem="")
    assignment = found.select_for_update().first()
    if assignment is None:
        raise InputError("That work no longer needs a decision.")
    assignment.batch = batch
    is_lapsed = assignment.remote_status == "lapsed"
    rewards = assignment.ledger.filter(kind=LedgerEntry.Kind.REWARD, status=Entry.OWED)
    if choice == "retry" and assignment.is_decision_unsent:
        action, assignment.n_refusals, assignment.retry_at = "had a decision sent again", 0, None
    elif choice == "bonus" and is_lapsed:
        action = "approved, to be paid as a bonus"
        if assignment.status == Status.SAVED:
            submit(assignment, at=timezone.now())
        assignment.status, assignment.reviewed_at = Status.APPROVED, timezone.now()
        owe_rewards(batch, [assignment], as_bonus=True)
        rewards.update(is_bonus=True)
    elif choice == "dismiss":
        action = "dismissed a problem"
        if is_lapsed or assignment.is_decision_unsent:
            rewards.update(status=Entry.CANCELLED)
        if assignment.is_decision_unsent:
            assignment.remote_status = "unclear"
        if assignment.status == Status.SAVED:
            assignment.status = Status.RETURNED
    else:
        raise InputError("That choice does not fit this work. Reload the page.")
    audit.record(batch, by, action, assignment.problem, assignment_ids=[assignment.pk])
    assignment.problem = ""
    assignment.save()


def _send(batch: Batch, entry: LedgerEntry, marketplace: Marketplace) -> None:
    sent_before = entry.sent_at
    try:
        ready = marketplace.prepare_bonus(_bonus(batch, entry))
        # Committed before the money moves. Of two processes, only one gets past this.
        claim: dict[str, Decimal] = {"fee": ready.fee, "paid_before": ready.paid_before}
        if not _move(entry, Entry.SENT, sent_at=timezone.now(), **claim):
            return
        try:
            marketplace.send_bonus(_bonus(batch, entry), ready.ticket)
        except Throttled:
            _move(entry, Entry.OWED, sent_at=sent_before)
            raise
    except Unavailable:
        raise
    except ChannelError as error:
        # A repeat after a lost reply is refused too, so only the books tell.
        if not (entry.sent_at and _is_confirmed(batch, entry, marketplace)):
            _move(entry, Entry.UNCLEAR, problem=str(error))
        return
    with suppress(ChannelError):
        _is_confirmed(batch, entry, marketplace)


def _is_confirmed(batch: Batch, entry: LedgerEntry, marketplace: Marketplace) -> bool:
    try:
        if not marketplace.has_paid(_bonus(batch, entry)):
            return False
    except Unavailable:
        raise
    except ChannelError as error:
        _move(entry, Entry.UNCLEAR, problem=str(error))
        return False
    with transaction.atomic():
        if _move(entry, Entry.PAID, paid_at=timezone.now(), problem=""):
            ids = [entry.assignment_id]
            audit.record(batch, audit.MARKETPLACE, "paid", _words(entry), assignment_ids=ids)
    return True


def _move(entry: LedgerEntry, status: LedgerEntry.Status, **fields: Any) -> bool:
    """Change an entry, unless someone else has since it was read."""
    unchanged = LedgerEntry.objects.filter(pk=entry.pk, status=entry.status, sent_at=entry.sent_at)
    if not unchanged.update(status=status, **fields):
        return False
    for name, value in {"status": status, **fields}.items():
        setattr(entry, name, value)
    return True


def _bonus(batch: Batch, entry: LedgerEntry) -> Bonus:
    return Bonus(
        key=entry.key,
        study_id=batch.remote_id,
        assignment_id=entry.assignment.remote_id,
        worker=entry.assignment.worker.key,
        amount=entry.amount,
        reason=entry.reason,
        paid_before=entry.paid_before,
    )


def _words(entry: LedgerEntry) -> str:
    return f"{entry.amount:.2f} {entry.currency}, a {entry.get_kind_display().lower()}"
