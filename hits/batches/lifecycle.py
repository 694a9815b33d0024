"""Create, extend and close batches. Nothing here uses the network."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from random import Random
from typing import Any

from django.db import transaction
from django.db.models import F, Sum
from django.utils import timezone

from annotation.models import Study
from annotation.rows import chunks, insert_rows, to_json
from dialjury.errors import InputError
from hits import audit
from hits.batches.budget import committed, lock
from hits.batches.places import fund, note_change
from hits.batches.planning import cost_of, plan_batch, ratable_items
from hits.models import Batch, Hit

HITS_PER_COMMIT = 5000
# A larger study's HITs are stored by a job.
MAX_ITEMS_IN_REQUEST = 5000


def create_batch(
    study: Study,
    *,
    key: str | None = None,
    seed: int = 0,
    confirmed_total: Decimal | None = None,
    defer: bool = False,
    **options: Any,
) -> Batch:
    """Save a batch with its HITs; `options` are those of `plan_batch`.

    A link batch is open at once, and a marketplace's waits for `publish_batch`, to which `defer`
    leaves the HITs too. A second call with the same `key` returns the first one's batch, so a
    double click publishes once. On Prolific, `confirmed_total` must be the batch's budget.
    """
    if abs(seed) >= 2**63:
        raise InputError("A seed can have at most 18 digits.")
    batch = plan_batch(study, **options)
    item_ids = options.get("item_ids")
    if batch.is_prolific and confirmed_total != batch.budget:
        raise InputError(
            f"This spends up to {batch.budget} {batch.currency} of real money. Confirm that total."
        )
    with transaction.atomic():
        Study.objects.select_for_update(no_key=True).only("pk").get(pk=study.pk)
        if key and (existing := study.batches.filter(key=key).first()):
            return existing
        batch.key, batch.seed = key or batch.key, seed
        batch.save()
        terms = f"{batch.n_places:,} assignments at {batch.reward:.2f} {batch.currency}"
        audit.record(batch, batch.created_by or audit.COMMAND, "published", terms + _cap(batch))
        if item_ids:  # The choice is stored nowhere else, so nothing could resume with it.
            store_hits(batch, item_ids)
    if not (defer or batch.is_ready):
        store_hits(batch)
    return batch


def store_hits(batch: Batch, item_ids: Sequence[int] | None = None) -> None:
    """Bundle the items, in commits too short to stall workers. It resumes where it stopped."""
    if item_ids is None:
        ids = list(ratable_items(batch.study).order_by("pk").values_list("pk", flat=True))
    else:
        ids = sorted(set(item_ids))
    # Shuffled, so that a half-finished batch is a fair sample.
    Random(batch.seed).shuffle(ids)
    split = batch.overlap_items
    parts = [(ids[:split], batch.overlap_raters), (ids[split:], batch.raters)]
    is_covered = batch.budget is None or cost_of(batch).total <= batch.budget
    rows = [
        (to_json(bundle), n, *((n, n, 0) if is_covered else (0, 0, n)))
        for part, n in parts
        for bundle in chunks(part, batch.items_per_hit)
    ]
    names = ["item_ids", "raters", "places", "free_places", "unfunded"]
    while not batch.is_ready:
        with transaction.atomic():
            lock(batch)
            if batch.is_ready:
                return
            done = batch.hits.count()
            insert_rows(Hit, names, rows[done : done + HITS_PER_COMMIT], batch=batch)
            if done + HITS_PER_COMMIT >= len(rows):
                batch.is_ready, batch.n_items, batch.n_hits = True, len(ids), len(rows)
                batch.n_places = sum(row[1] for row in rows)
                batch.n_unfunded = batch.hits.aggregate(n=Sum("unfunded", default=0))["n"]
                batch.save()
                fund(batch)


@transaction.atomic
def extend_batch(
    batch: Batch,
    *,
    raters: int | None = None,
    days: int | None = None,
    budget: Decimal | None = None,
    by: audit.Actor = None,
) -> None:
    """Raise the raters per item to `raters`, stay open for `days` from now, or set the budget."""
    lock(batch)
    before = (batch.raters, batch.expires_at, batch.budget)
    raters = raters or batch.raters
    if not batch.is_ready:
        raise InputError("The batch is still being set up. Try again in a moment.")
    if raters < batch.raters:
        raise InputError(f"The batch already asks {batch.raters} raters; it cannot ask fewer.")
    if batch.is_prolific and not batch.is_open and (days or raters > batch.raters):
        raise InputError("A stopped Prolific study cannot start again. Publish a new batch.")
    if raters > batch.raters:
        if not (days or batch.is_open):
            raise InputError("The batch is closed. Say for how many days to open it again.")
        short = batch.hits.filter(raters__gt=0, raters__lt=raters)
        n_more = short.aggregate(n=Sum(raters - F("raters"), default=0))["n"]
        short.update(unfunded=F("unfunded") + raters - F("raters"), raters=raters)
        batch.n_places, batch.n_unfunded = batch.n_places + n_more, batch.n_unfunded + n_more
    batch.raters = raters
    batch.expires_at = timezone.now() + timedelta(days=days) if days else batch.expires_at
    batch.budget = batch.budget if budget is None else budget
    if batch.budget is not None and batch.budget < (promised := committed(batch)):
        raise InputError(
            f"The budget must be at least {promised:,.2f} {batch.currency}, which work and open "
            "places already take. Closing the batch gives up the places."
        )
    batch.save()
    fund(batch)
    if before != (batch.raters, batch.expires_at, batch.budget):
        terms = f"{raters} raters, until {batch.expires_at:%Y-%m-%d}"
        audit.record(batch, by, "changed the terms", terms + _cap(batch))
        note_change(batch)


@transaction.atomic
def close_batch(batch: Batch, *, by: audit.Actor = None) -> None:
    """Stop new arrivals. Whoever is at work can finish."""
    lock(batch)
    if batch.is_open:
        batch.expires_at = timezone.now()
        batch.save(update_fields=["expires_at"])
        audit.record(batch, by, "closed the batch")
        fund(batch)
        note_change(batch)


@transaction.atomic
def pause_batch(batch: Batch, *, is_paused: bool = True) -> None:
    if not batch.is_prolific:
        raise InputError("Only a Prolific study pauses. Close this batch, and reopen it later.")
    batch.is_paused = is_paused
    batch.save(update_fields=["is_paused"])
    note_change(batch)


def _cap(batch: Batch) -> str:
    return "" if batch.budget is None else f", budget {batch.budget:,.2f} {batch.currency}"
