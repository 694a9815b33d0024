"""What workers earn: their hourly pay, bonuses and top-ups."""

from dataclasses import dataclass
from decimal import ROUND_UP, Decimal
from statistics import median

from django.db import transaction
from django.db.models import Count, Max, Sum

from dialjury.errors import InputError
from hits import audit
from hits.batches.budget import lock, room_in
from hits.channels.base import CENT
from hits.marketplaces.clients import channel_of
from hits.models import Assignment, Batch, LedgerEntry
from hits.money.review import clean_reason
from hits.work.identities import keys_for

Status = Assignment.Status
Entry, Kind = LedgerEntry.Status, LedgerEntry.Kind
TIMED_PER_STATUS = 1000
MAX_BONUS = Decimal(1000)


@dataclass(frozen=True)
class HourlyPay:
    """At the median time, so that an idle tab or a rushed HIT sways nobody's pay."""

    n_timed: int
    median_seconds: float
    hourly: Decimal
    top_ups: list[LedgerEntry]  # Not saved: what each worker lacks of the target.

    @property
    def top_up_total(self) -> Decimal:
        return sum((entry.amount + entry.fee for entry in self.top_ups), Decimal(0))


def hourly_pay(batch: Batch) -> HourlyPay | None:
    """From the latest finished work that was not rejected. None until some has been timed."""
    times = [
        sum(reply["seconds"] for reply in replies)
        for status in (Status.SUBMITTED, Status.APPROVED)
        for replies in batch.assignments.filter(status=status, has_answers=True)
        .order_by("-submitted_at")
        .values_list("replies", flat=True)[:TIMED_PER_STATUS]
    ]
    if not times or not (seconds := median(times)):
        return None
    timed = Decimal(f"{seconds:.2f}")
    topped_up = batch.ledger.filter(is_extra=True, kind=Kind.TOP_UP).exclude(status=Entry.CANCELLED)
    given = dict(topped_up.values_list("assignment__worker").annotate(Sum("amount")))
    lack = batch.hourly_target * timed / 3600 - batch.reward
    top_ups, n_approved = [], 0
    if lack > 0 or given:
        approved = batch.assignments.filter(status=Status.APPROVED, has_answers=True)
        for worker, n, last in approved.values_list("worker").annotate(Count("pk"), Max("pk")):
            n_approved += n
            due = (lack * n).quantize(CENT, ROUND_UP) - given.get(worker, Decimal(0)).quantize(CENT)
            if due > 0:
                top_ups.append(_entry(batch, last, Kind.TOP_UP, due, _top_up_reason(batch)))
    each = batch.reward + sum(given.values(), Decimal(0)) / max(n_approved, 1)
    return HourlyPay(len(times), seconds, (each * 3600 / timed).quantize(CENT), top_ups)


@transaction.atomic
def top_up(
    batch: Batch, *, confirmed_total: Decimal, raise_budget: bool = False, by: audit.Actor
) -> int:
    """Bring all approved work up to the target rate. Returns how many workers get something."""
    lock(batch)
    pay = hourly_pay(batch)
    if pay is None or not pay.top_ups:
        raise InputError("Nobody's approved work is below the target rate.")
    if pay.top_up_total != confirmed_total:
        raise InputError(
            f"The top-up now comes to {pay.top_up_total:,.2f} {batch.currency}. Confirm it again."
        )
    if raise_budget and batch.budget is not None and (room := room_in(batch)) < confirmed_total:
        batch.budget += confirmed_total - room
        batch.save(update_fields=["budget"])
        audit.record(batch, by, "raised the budget", f"{batch.budget:,.2f} {batch.currency}")
    _grant(batch, pay.top_ups, by)
    return len(pay.top_ups)


@transaction.atomic
def grant_bonus(
    batch: Batch, *, worker: str, amount: Decimal, reason: str, key: str, by: audit.Actor
) -> LedgerEntry:
    """A second call with the same `key` returns the first one's entry."""
    lock(batch)
    if existing := LedgerEntry.objects.filter(key=key).first():
        if existing.batch_id != batch.pk or existing.amount != amount:
            raise InputError("This form has already granted a bonus. Reload it to grant another.")
        return existing
    if not CENT <= amount <= MAX_BONUS or amount != amount.quantize(CENT):
        raise InputError(f"A bonus is a whole number of cents, from {CENT} to {MAX_BONUS:,}.")
    submitted = batch.assignments.filter(submitted_at__isnull=False).order_by("pk")
    latest = (submitted.filter(worker__key=key).last() for key in keys_for(worker.strip()))
    assignment = next(filter(None, latest), None)
    if assignment is None:
        raise InputError(f"“{worker}” has submitted nothing in this batch.")
    entry = _entry(batch, assignment.pk, Kind.BONUS, amount, clean_reason(reason, "the bonus"))
    entry.key = key
    _grant(batch, [entry], by)
    return entry


def _entry(batch: Batch, assignment_id: int, kind: str, amount: Decimal, why: str) -> LedgerEntry:
    return LedgerEntry(
        batch=batch,
        assignment_id=assignment_id,
        kind=kind,
        amount=amount,
        fee=channel_of(batch).bonus_fee(amount),
        currency=batch.currency,
        reason=why,
        is_extra=True,
        is_bonus=not batch.is_link,
    )


def _top_up_reason(batch: Batch) -> str:
    return f"This brings your pay up to {batch.hourly_target:.2f} {batch.currency} an hour."


def _grant(batch: Batch, entries: list[LedgerEntry], by: audit.Actor) -> None:
    total = sum(entry.amount + entry.fee for entry in entries)
    if total > (room := room_in(batch)):
        raise InputError(
            f"That costs {total:,.2f} {batch.currency} with fees, but only {max(room, 0):,.2f} "
            "of the budget is left. Raise the budget first."
        )
    LedgerEntry.objects.bulk_create(entries)
    for entry in entries:
        action = f"granted a {entry.get_kind_display().lower()}"
        detail = f"{entry.amount:.2f} {batch.currency}: {entry.reason}"
        audit.record(batch, by, action, detail, assignment_ids=[entry.assignment_id])
