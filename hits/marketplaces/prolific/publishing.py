"""Bring a Prolific study in line with its batch. Every step is safe to repeat."""

from datetime import timedelta

from django.db.models import F, Sum
from django.urls import reverse
from django.utils import timezone

from hits.batches.budget import place_cost
from hits.channels.base import ChannelError
from hits.channels.prolific import Prolific, State
from hits.marketplaces.clients import prolific_of, terms_of
from hits.models import Batch


def wanted_state(batch: Batch) -> State:
    if not batch.is_open:
        # Prolific promises that people can finish through a pause, but not through a stop.
        last_end = batch.expires_at + timedelta(seconds=batch.lease_seconds)
        return "stopped" if last_end <= timezone.now() else "paused"
    # Or it would go on recruiting people for whom there is nothing to do.
    has_work = batch.hits.filter(free_places__gt=0).exists()
    return "active" if has_work and not batch.is_paused else "paused"


def wanted_places(batch: Batch) -> int:
    """Prolific reopens a rejected or returned place by itself."""
    return batch.hits.aggregate(n=Sum(F("places") - F("void_places"), default=0))["n"]


def is_outdated(batch: Batch) -> bool:
    if not (batch.is_open or batch.is_sent):
        return False
    is_short = batch.is_open and batch.remote_places < wanted_places(batch)
    return is_short or batch.remote_state != wanted_state(batch)


def publish_study(batch: Batch) -> None:
    prolific = prolific_of(batch)
    while is_outdated(batch):
        state, places = wanted_state(batch), wanted_places(batch)
        if batch.is_sent and not batch.remote_id:
            batch.remote_id = prolific.find_study(batch.key) or ""
            batch.save(update_fields=["remote_id"])
        if batch.is_open and batch.remote_places < places:
            _offer(batch, prolific, places)
        if batch.remote_id:
            prolific.set_state(batch.remote_id, state)
        batch.remote_state = state
        batch.save(update_fields=["remote_state"])
        batch.refresh_from_db()


def _offer(batch: Batch, prolific: Prolific, places: int) -> None:
    n_new = places - batch.remote_places
    cost, confirmed = prolific.total_cost(batch.reward, places=n_new), place_cost(batch, places=1)
    if cost > confirmed * n_new:
        raise ChannelError(
            f"Prolific now asks {cost:,.2f} {batch.currency}, more than the "
            f"{confirmed * n_new:,.2f} that was confirmed. Close this batch, connect Prolific "
            "again to read its fee, and publish a new one."
        )
    if batch.remote_id:
        prolific.set_places(batch.remote_id, places)
    else:
        prolific.check_address()
        if cost > (balance := prolific.balance()):
            raise ChannelError(
                f"Publishing needs {cost:,.2f} {batch.currency} with fees, but the Prolific "
                f"workspace holds {balance:,.2f}. Add funds and resume, or publish a smaller batch."
            )
        batch.is_sent = True
        batch.save(update_fields=["is_sent"])
        batch.remote_id = prolific.create_study(
            terms_of(batch),
            key=batch.key,
            url=prolific.site_url + reverse("work_prolific", args=[batch.key]),
            places=places,
            code=batch.completion_code,
        )
    # More places restart a full study, so its state is to be set again.
    batch.remote_places, batch.remote_state = places, ""
    batch.save(update_fields=["remote_id", "remote_places", "remote_state"])
