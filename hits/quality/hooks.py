"""Where allocation and arrival call on quality control."""

import math
from random import Random

from django.core import signing

from hits.models import Batch, Check, Sighting
from hits.quality.checks import unseen_checks
from hits.quality.entry import next_step
from hits.quality.options import options_of

ENTRY = "hits.entry"


def items_for(batch: Batch, worker_id: int, item_ids: list[int]) -> list[int]:
    """A HIT's items, with gold and attention checks slipped in as negative ids."""
    # Seeded, so that returning a HIT and taking it again is no way to avoid checks. Workers see
    # no item's id.
    rng = Random(f"{worker_id} {item_ids}")
    n_checks = math.floor(len(item_ids) * options_of(batch).check_percent / 100 + rng.random())
    unseen = unseen_checks(batch.study_id, worker_id, Check.HIDDEN) if n_checks else []
    shown = list(item_ids)
    for check in rng.sample(unseen, min(n_checks, len(unseen))):
        if Sighting.objects.get_or_create(shown=check, worker_id=worker_id)[1]:
            shown.insert(rng.randint(0, len(shown)), -check.pk)
    return shown


def longest_hit(batch: Batch) -> int:
    return batch.items_per_hit + math.ceil(
        batch.items_per_hit * options_of(batch).check_percent / 100
    )


def gate(batch: Batch, worker_id: int, onward: str) -> str | None:
    """Where a worker must go before any lease, if anywhere. That page leads on to `onward`."""
    if next_step(batch, worker_id) is None:
        return None
    token = signing.Signer(salt=ENTRY, sep=".").sign_object([batch.pk, worker_id, onward])
    return f"/work/{batch.key}/begin/{token}/"
