"""What a link's workers are owed, and noting that the requester has paid them."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, QuerySet, Sum
from django.urls import reverse
from django.utils import timezone

from dialjury.errors import InputError
from dialjury.jobs.models import Job
from dialjury.jobs.queue import Progress, enqueue
from hits import audit
from hits.batches.budget import lock
from hits.channels.base import CENT
from hits.models import Batch, LedgerEntry

Entry, Kind = LedgerEntry.Status, LedgerEntry.Kind
MAX_SETTLED_AT_ONCE = 20_000


@dataclass(frozen=True)
class Debt:
    worker: str
    n_assignments: int
    rewards: Decimal
    bonuses: Decimal

    @property
    def total(self) -> Decimal:
        return self.rewards + self.bonuses


def debts_of(batch: Batch, *, until: int | None) -> list[Debt]:
    """Who is owed what, in the ledger up to the entry `until`."""
    sums = _owed(batch, until).values_list("assignment__worker", "kind")
    keys = dict(batch.study.project.workers.values_list("pk", "key"))
    found: dict[int, dict[str, tuple[int, Decimal]]] = defaultdict(dict)
    for worker, kind, n, amount in sums.annotate(Count("pk"), Sum("amount")):
        found[worker][kind] = n, amount.quantize(CENT)
    nothing = Decimal("0.00")
    return [
        Debt(
            keys[worker],
            *kinds.get(Kind.REWARD, (0, nothing)),
            sum((amount for kind, (_, amount) in kinds.items() if kind != Kind.REWARD), nothing),
        )
        for worker, kinds in sorted(found.items(), key=lambda pair: keys[pair[0]])
    ]


def start_settling(batch: Batch, *, until: int, confirmed_total: Decimal, by: User) -> Job | None:
    """Settle now, or return the job that settles a long ledger."""
    if not _owed(batch, until)[MAX_SETTLED_AT_ONCE:].exists():
        settle(batch, until=until, confirmed_total=confirmed_total, by=by)
        return None
    total = str(confirmed_total)
    return enqueue(
        f"{__name__}.settle_job",
        project=batch.study.project,
        title=f"Settle batch {batch.pk}",
        arguments={"batch_id": batch.pk, "until": until, "total": total, "by": by.username},
    )


def settle_job(
    progress: Progress, *, batch_id: int, until: int, total: str, by: str
) -> dict[str, Any]:
    batch = Batch.objects.get(pk=batch_id)
    if _owed(batch, until).exists():  # Otherwise an earlier attempt has done it.
        settle(batch, until=until, confirmed_total=Decimal(total), by=by)
    page = reverse("money", args=[batch.study.project.slug, batch.pk])
    return {"summary": f"Marked {Decimal(total):,.2f} {batch.currency} as settled.", "url": page}


@transaction.atomic
def settle(batch: Batch, *, until: int, confirmed_total: Decimal, by: audit.Actor) -> None:
    """Note that the requester has paid a link's workers, so that no later list repeats them."""
    if not batch.is_link:
        raise InputError("The marketplace pays these workers, and confirms it.")
    lock(batch)
    owed = _owed(batch, until)
    total = owed.aggregate(total=Sum("amount", default=0))["total"].quantize(CENT)
    if total != confirmed_total or not total:
        raise InputError("What is owed has changed since that page was drawn. Look at it again.")
    owed.update(status=Entry.SETTLED, paid_at=timezone.now())
    audit.record(batch, by, "settled", f"{total:,.2f} {batch.currency}, up to entry {until}")


def _owed(batch: Batch, until: int | None) -> QuerySet[LedgerEntry]:
    owed = batch.ledger.filter(status=Entry.OWED)
    return owed if until is None else owed.filter(pk__lte=until)
