"""What a batch has promised, and how much more its budget allows.

A place is paid for when it is offered, not when it is taken. So work in progress always counts,
no crowd can outrun the budget, and a worker's cycle never has to look at money.
"""

from datetime import timedelta
from decimal import Decimal

from django.db.models import Sum
from django.utils import timezone

from hits.channels.base import CENT
from hits.marketplaces.clients import channel_of
from hits.models import Assignment, Batch, LedgerEntry

Status = Assignment.Status


def lock(batch: Batch) -> None:
    """Wait for whoever else is spending, and read the batch again. Needs a transaction."""
    # Not the key, which every new assignment locks.
    batch.refresh_from_db(from_queryset=Batch.objects.select_for_update(no_key=True))


def place_cost(batch: Batch, *, places: int) -> Decimal:
    """The reward and fee of one place in a HIT of this size."""
    return batch.reward + channel_of(batch).fee(batch.reward, places=places)


def committed(batch: Batch) -> Decimal:
    """Places that are or can still be taken, and all that is paid besides, with fees."""
    sizes = batch.hits.values_list("places").annotate(
        Sum("places"), Sum("void_places"), Sum("free_places")
    )
    n_takers = _late_takers(batch)
    total = Decimal(0)
    for size, offered, void, free in sizes.order_by("-places"):
        idle = 0 if n_takers is None else max(0, free - n_takers)
        total += place_cost(batch, places=size) * (offered - void - idle)
    unpromised = [LedgerEntry.Status.HELD, LedgerEntry.Status.CANCELLED]
    extras = batch.ledger.filter(is_extra=True).exclude(status__in=unpromised)
    sums = extras.aggregate(amount=Sum("amount", default=0), fee=Sum("fee", default=0))
    return (total + sums["amount"] + sums["fee"]).quantize(CENT)


def room_in(batch: Batch) -> Decimal:
    """What may still be promised. Hold the batch's lock to act on it."""
    return Decimal("Infinity") if batch.budget is None else batch.budget - committed(batch)


def _late_takers(batch: Batch) -> int | None:
    """How many could still take a free place of a closed batch; None if anyone could."""
    unseen_for = timedelta(seconds=0 if batch.is_link else batch.lease_seconds)
    if batch.expires_at + unseen_for > timezone.now():
        return None
    late = batch.assignments.filter(status__in=[*Assignment.UNFINISHED, Status.SAVED])
    empty = batch.assignments.filter(status=Status.SUBMITTED).exclude(remote_id="")
    return late.filter(has_place=False).count() + empty.filter(has_place=False).count()
