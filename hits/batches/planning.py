"""Check and price a batch before it is saved. Nothing here uses the network."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import ROUND_UP, Decimal
from math import ceil
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import F, Sum
from django.utils import timezone

from annotation.models import Study
from dialjury.errors import InputError
from hits.batches.budget import place_cost
from hits.channels.base import CENT
from hits.channels.prolific import shortest_limit_minutes
from hits.marketplaces.clients import channel_of, prolific_account, terms_of
from hits.models import Batch

MTURK_REWARD_PER_ITEM = Decimal("0.10")
PROLIFIC_ITEMS_PER_HIT = 10
# Prolific's recommended rates. In another currency the requester sets one.
HOURLY_TARGETS = {"GBP": Decimal(9), "USD": Decimal(12)}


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
    item_ids: Sequence[int] | None = None,
    raters: int = 3,
    max_raters: int | None = None,
    items_per_hit: int | None = None,
    overlap_items: int | None = None,
    overlap_raters: int = 16,
    max_per_worker: int | None = None,
    reward: Decimal | None = None,
    budget: Decimal | None = None,
    hourly_target: Decimal | None = None,
    title: str | None = None,
    description: str | None = None,
    keywords: str = "",
    minutes: int | None = None,
    expected_minutes: int | None = None,
    days: int = 30,
    approve_after_days: int = 3,
    invite_only: bool | None = False,
    id_parameter: str | None = None,
    completion_code: str | None = None,
    completion_url: str | None = None,
    qualifications: Mapping[str, Any] | None = None,
    quality: Mapping[str, Any] | None = None,
    created_by: User | None = None,
) -> Batch:
    """A checked batch that is not saved, for `cost_of` to price.

    It has all the study's items, or those of `item_ids`.
    """
    if study.corpus_id is None:
        raise InputError(f"The study “{study.name}” has answers but no dialogs to show.")
    n_items = ratable_items(study).count() if item_ids is None else len(_chosen(study, item_ids))
    if not n_items:
        raise InputError(f"The study “{study.name}” has no items to rate.")
    if overlap_items and overlap_raters <= raters:
        raise InputError(f"The overlap needs more raters than the {raters} that every item gets.")
    if max_raters and not 2 <= raters < max_raters:
        raise InputError("To add raters where they disagree, start with 2 or more, below the most.")
    batch = Batch(
        study=study,
        channel=channel,
        # Never the study's or the corpus's name, which may give away the system.
        title=title or study.questionnaire.title[:128],
        description=description or "Read conversations with a computer system and judge them.",
        keywords=keywords,
        qualifications=dict(qualifications or {}),
        quality=dict(quality or {}),
        auto_approval_seconds=approve_after_days * 86_400,
        raters=raters,
        max_raters=max_raters or 0,
        n_items=n_items,
        overlap_items=min(overlap_items or 0, n_items),
        overlap_raters=overlap_raters if overlap_items else 0,
        max_per_worker=max_per_worker,
        is_invite_only=bool(invite_only),
        id_parameter=id_parameter or "",
        completion_code=completion_code or "",
        completion_url=completion_url or "",
        budget=budget,
        created_by=created_by,
        expires_at=timezone.now() + timedelta(days=days),
    )
    _check_link_options(batch)
    batch.currency = settings.CURRENCY if batch.is_link else "USD"
    if batch.is_prolific:
        account = prolific_account(study.project_id)
        batch.currency, batch.fee_rate = account.currency, account.fee_rate
        batch.completion_code = secrets.token_hex(4).upper()
        batch.max_per_worker = max_per_worker or 1
    default_size = PROLIFIC_ITEMS_PER_HIT if batch.is_prolific else 1
    size = batch.items_per_hit = min(items_per_hit or default_size, n_items)
    batch.n_hits = sum(n_hits for n_hits, _ in _sizes(batch))
    batch.n_places = sum(n_hits * places for n_hits, places in _sizes(batch))

    batch.hourly_target = hourly_target or HOURLY_TARGETS.get(batch.currency, Decimal(12))
    items_per_minute = 1 if study.questionnaire.unit == "dialog" else 4
    batch.expected_minutes = expected_minutes or ceil(size / items_per_minute)
    limit = max(30, shortest_limit_minutes(batch.expected_minutes)) if batch.is_prolific else 30
    batch.lease_seconds = 60 * (minutes or limit)
    batch.reward = _usual_reward(batch) if reward is None else reward
    channel_of(batch).check(terms_of(batch))
    if budget is None and (batch.is_prolific or max_raters) and (cost := cost_of(batch)).total:
        batch.budget = cost.total + cost.per_rater * max(0, batch.max_raters - raters)
    cheapest = place_cost(batch, places=batch.overlap_raters or raters)
    if batch.budget is not None and batch.budget < cheapest:
        raise InputError(f"The budget does not cover one assignment, which costs {cheapest}.")
    return batch


def cost_of(batch: Batch) -> Cost:
    """Of all that is asked for, whatever the budget.

    An estimate: marketplaces do not say how they round their fees.
    """
    channel = channel_of(batch)
    if batch.is_ready and batch.is_mturk:
        sizes = batch.hits.values_list(F("places") + F("unfunded"))
        counts = list(sizes.annotate(n=Sum(F("places") + F("unfunded") - F("void_places"))))
    elif batch.is_ready:
        counts = [(batch.raters, batch.n_places)]
    else:
        counts = [(places, n_hits * places) for n_hits, places in _sizes(batch)]
    return Cost(
        batch.n_places,
        batch.reward * batch.n_places,
        sum((channel.fee(batch.reward, places=size) * n for size, n in counts), Decimal(0)),
        place_cost(batch, places=batch.raters) * batch.n_hits,
    )


def ratable_items(study: Study) -> Any:
    return study.items.filter(gold__isnull=True)


def _chosen(study: Study, item_ids: Sequence[int]) -> set[int]:
    chosen = set(item_ids)
    if not chosen <= set(ratable_items(study).values_list("pk", flat=True)):
        raise InputError(f"Some of the chosen items are not for rating in “{study.name}”.")
    return chosen


def _sizes(batch: Batch) -> list[tuple[int, int]]:
    """How many HITs a new batch has with how many places."""
    rest = batch.n_items - batch.overlap_items
    parts = [(batch.overlap_items, batch.overlap_raters), (rest, batch.raters)]
    return [(ceil(n_items / batch.items_per_hit), places) for n_items, places in parts]


def _usual_reward(batch: Batch) -> Decimal:
    if batch.is_prolific:
        return (batch.hourly_target * batch.expected_minutes / 60).quantize(CENT, ROUND_UP)
    return MTURK_REWARD_PER_ITEM * batch.items_per_hit if batch.is_mturk else Decimal("0.00")


def _check_link_options(batch: Batch) -> None:
    for_panel = batch.id_parameter or batch.completion_code or batch.completion_url
    if not batch.is_link and (batch.is_invite_only or for_panel):
        raise InputError("Invitations and a panel's id, code and address belong to a link.")
    if batch.is_invite_only and batch.id_parameter:
        raise InputError("Choose either personal invitations or a panel's id, not both.")
