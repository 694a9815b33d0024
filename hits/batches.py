"""Plan, price, create, extend and close batches. Nothing here uses the network."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from math import ceil
from random import Random
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation.importing.rows import chunks, insert_rows, to_json
from annotation.models import Study
from dialjury.errors import InputError
from hits.marketplaces import channel_of, terms_of
from hits.models import Batch, Hit

MARKETPLACE_REWARD_PER_ITEM = Decimal("0.10")


@dataclass(frozen=True)
class Cost:
    n_assignments: int
    rewards: Decimal
    fees: Decimal
    per_rater: Decimal

    @property
    def total(self) -> Decimal:
        return self.rewards + self.fees


def plan_batch(
    study: Study,
    *,
    channel: str,
    raters: int = 3,
    items_per_hit: int = 1,
    reward: Decimal | None = None,
    title: str | None = None,
    description: str | None = None,
    keywords: str = "",
    minutes: int = 30,
    days: int = 30,
    approve_after_days: int = 3,
    qualifications: Mapping[str, Any] | None = None,
    quality: Mapping[str, Any] | None = None,
    created_by: User | None = None,
) -> Batch:
    """A checked batch that is not saved, for `cost_of` to price."""
    if study.corpus_id is None:
        raise InputError(f"The study “{study.name}” has answers but no dialogs to show.")
    n_items = study.items.filter(gold__isnull=True).count()
    if not n_items:
        raise InputError(f"The study “{study.name}” has no items to rate.")
    items_per_hit = min(items_per_hit, n_items)
    is_link = channel == Batch.Channel.LINK
    if reward is None:
        reward = Decimal("0.00") if is_link else MARKETPLACE_REWARD_PER_ITEM * items_per_hit
    batch = Batch(
        study=study,
        channel=channel,
        # Never the study's or the corpus's name, which may give away the system.
        title=title or study.questionnaire.title[:128],
        description=description or "Read conversations with a computer system and judge them.",
        keywords=keywords,
        qualifications=dict(qualifications or {}),
        quality=dict(quality or {}),
        reward=reward,
        currency=settings.CURRENCY if is_link else "USD",
        lease_seconds=minutes * 60,
        auto_approval_seconds=approve_after_days * 86_400,
        items_per_hit=items_per_hit,
        raters=raters,
        n_items=n_items,
        n_hits=ceil(n_items / items_per_hit),
        created_by=created_by,
        expires_at=timezone.now() + timedelta(days=days),
    )
    channel_of(batch).check(terms_of(batch))
    return batch


def cost_of(batch: Batch) -> Cost:
    """An estimate: marketplaces do not say how they round their fees."""
    fee = channel_of(batch).fee(batch.reward, places=batch.raters)
    return Cost(
        batch.n_places,
        batch.reward * batch.n_places,
        fee * batch.n_places,
        (batch.reward + fee) * batch.n_hits,
    )


def create_batch(study: Study, *, key: str | None = None, seed: int = 0, **options: Any) -> Batch:
    """Save a batch with its HITs; `options` are those of `plan_batch`.

    A link batch is open at once, and a marketplace's waits for `publish_batch`. A second call
    with the same `key` returns the first one's batch, so a double click publishes once.
    """
    batch = plan_batch(study, **options)
    # Shuffled, so that a half-finished batch is a fair sample.
    item_ids = list(
        study.items.filter(gold__isnull=True).order_by("pk").values_list("pk", flat=True)
    )
    Random(seed).shuffle(item_ids)
    bundles = [(to_json(ids),) for ids in chunks(item_ids, batch.items_per_hit)]
    with transaction.atomic():
        Study.objects.select_for_update().only("pk").get(pk=study.pk)
        if key and (existing := study.batches.filter(key=key).first()):
            return existing
        batch.key = key or batch.key
        batch.save()
        insert_rows(
            Hit, ["item_ids"], bundles, batch=batch, places=batch.raters, free_places=batch.raters
        )
    return batch


@transaction.atomic
def extend_batch(batch: Batch, *, raters: int | None = None, days: int | None = None) -> None:
    """Raise the raters per item to `raters`, and keep the batch open for `days` from now."""
    current = Batch.objects.select_for_update().get(pk=batch.pk)
    raters = raters or current.raters
    if raters < current.raters:
        raise InputError(f"The batch already asks {current.raters} raters; it cannot ask fewer.")
    if raters > current.raters:
        if not (days or current.is_open):
            raise InputError("The batch is closed. Say for how many days to open it again.")
        # A clone is younger than every original, which were all made together.
        last = batch.hits.order_by("pk")[batch.n_hits - 1].pk
        add_places(batch, batch.hits.filter(pk__lte=last), raters - current.raters)
    batch.raters = raters
    batch.expires_at = timezone.now() + timedelta(days=days) if days else current.expires_at
    batch.save(update_fields=["raters", "expires_at"])


def close_batch(batch: Batch) -> None:
    """Stop new arrivals. Whoever is at work can finish."""
    now = timezone.now()
    Batch.objects.filter(pk=batch.pk, expires_at__gt=now).update(expires_at=now)
    batch.refresh_from_db(fields=["expires_at"])


def add_places(batch: Batch, hits: QuerySet[Hit], n_places: int) -> None:
    """Offer the items of `hits` to more workers, in a clone wherever a HIT cannot grow."""
    channel = channel_of(batch)
    sizes = hits.order_by().values_list("places", flat=True).distinct()
    growable = [size for size in sizes if channel.can_grow(size, to=size + n_places)]
    stuck = hits.exclude(places__in=growable, is_gone=False).order_by("pk")
    clones = [(to_json(ids),) for ids in stuck.values_list("item_ids", flat=True)]
    hits.filter(places__in=growable, is_gone=False).update(
        places=F("places") + n_places, free_places=F("free_places") + n_places
    )
    insert_rows(Hit, ["item_ids"], clones, batch=batch, places=n_places, free_places=n_places)
