"""How far batches have got, and what they have cost."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count, Sum

from hits.models import Assignment, Batch, LedgerEntry
from hits.models.assignments import UNCOUNTED

Status = Assignment.Status


@dataclass(frozen=True)
class Tally:
    batch: Batch
    by_status: Counter[str]
    n_uncounted: int

    @property
    def n_done(self) -> int:
        """Assignments whose answers count."""
        return self.by_status[Status.SUBMITTED] + self.by_status[Status.APPROVED] - self.n_uncounted

    @property
    def is_complete(self) -> bool:
        return self.n_done >= self.batch.n_places

    @property
    def state(self) -> tuple[str, str]:
        """A word for the batch's state, and its badge's class."""
        if not self.batch.is_ready:
            return "Setting up", ""
        if self.is_complete:
            return "Complete", "success"
        if self.batch.error:
            return "Interrupted", "error"
        if not self.batch.is_open:
            return "Closed", ""
        if self.batch.n_unfunded and self.n_done >= self.batch.n_places - self.batch.n_unfunded:
            return "Budget spent", "warning"
        return ("Paused", "warning") if self.batch.is_paused else ("Open", "info")


def tallies_of(batches: Sequence[Batch]) -> list[Tally]:
    assignments = Assignment.objects.filter(batch__in=batches)
    by_status: dict[int, Counter[str]] = defaultdict(Counter)
    for batch_id, status, n in assignments.values_list("batch", "status").annotate(n=Count("*")):
        by_status[batch_id][status] = n
    uncounted = assignments.filter(UNCOUNTED).exclude(status=Status.REJECTED)
    n_uncounted = dict(uncounted.values_list("batch").annotate(n=Count("*")))
    return [Tally(batch, by_status[batch.pk], n_uncounted.get(batch.pk, 0)) for batch in batches]


def spending_of(batch: Batch) -> dict[str, Decimal]:
    """Rewards and bonuses with their fees, by the ledger's status."""
    sums = batch.ledger.values_list("status").annotate(Sum("amount"), Sum("fee"))
    nothing = dict.fromkeys(LedgerEntry.Status.values, Decimal(0))
    totals = nothing | {status: round(amount + fee, 2) for status, amount, fee in sums}
    return totals | {"unconfirmed": totals["sent"] + totals["unclear"]}
