"""Bring a marketplace in line with a batch: create, grow, extend and expire its HITs.

Each HIT records what the marketplace is known to hold, so the job resumes wherever it stopped.
"""

from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from dialjury.jobs.models import Job
from dialjury.jobs.queue import Progress, enqueue
from dialjury.site import site_url
from hits.batches.budget import place_cost
from hits.batches.lifecycle import store_hits
from hits.channels.base import ChannelError, HitGone, HitSpec, Unavailable
from hits.channels.mturk import MTurk
from hits.marketplaces.clients import mturk, terms_of
from hits.marketplaces.prolific.publishing import publish_study
from hits.models import Batch, Hit

CHUNK = 20
REMOTE_FIELDS = ["remote_id", "remote_places", "remote_expires_at", "synced_at", "is_gone"]
RETRY_AFTER = timedelta(minutes=1)


@transaction.atomic  # Until the job exists, `resume_at` is the only record of what is due.
def start_publishing(batch: Batch) -> Job | None:
    """Queue `publish_batch`, unless there is nothing that it could do."""
    if batch.is_link and batch.is_ready:
        return None
    Batch.objects.filter(pk=batch.pk).update(error="", resume_at=None)
    return enqueue(**publishing_job(batch))


def publishing_job(batch: Batch) -> dict[str, Any]:
    """For `enqueue` or `run_now`."""
    return {
        "function": f"{__name__}.publish_batch",
        "project": batch.study.project,
        "title": f"Publish batch {batch.pk} of {batch.study.name}",
        "arguments": {"batch_id": batch.pk},
        "key": f"publish-{batch.pk}",
    }


def publish_batch(progress: Progress, *, batch_id: int) -> dict[str, Any]:
    batch = Batch.objects.select_related("study__project").get(pk=batch_id)
    if not batch.is_ready:
        store_hits(batch)
    if not batch.is_link:
        try:
            # Cleared first, so that a change made meanwhile asks for another run.
            Batch.objects.filter(pk=batch_id).update(resume_at=None)
            if batch.is_prolific:
                publish_study(batch)
            else:
                _publish(batch, mturk(), progress)
        except ChannelError as error:
            resume_at = timezone.now() + RETRY_AFTER if isinstance(error, Unavailable) else None
            Batch.objects.filter(pk=batch_id).update(error=str(error), resume_at=resume_at)
            raise
        Batch.objects.filter(pk=batch_id).update(error="")
    return {"url": reverse("batch", args=[batch.study.project.slug, batch.pk])}


def outdated_hits(batch: Batch) -> QuerySet[Hit]:
    """The HITs that the marketplace does not yet hold as it should."""
    wrong_expiry = ~Q(remote_expires_at=batch.expires_at)
    if batch.is_open:
        # A full HIT's expiry can wait until it gets a new place.
        outdated = Q(remote_places__lt=F("places")) | wrong_expiry & Q(free_places__gt=0)
    else:
        outdated = Q(is_sent=True) & wrong_expiry
    return batch.hits.filter(outdated, is_gone=False)


def _publish(batch: Batch, marketplace: MTurk, progress: Progress) -> None:
    _find_lost_hits(batch, marketplace)
    if batch.is_open:
        _check_funds(batch, marketplace)
    done, total = 0, outdated_hits(batch).count()
    # Round and round until none is left, since the batch may be closed or extended meanwhile.
    cursor = 0
    while True:
        batch.refresh_from_db(fields=["expires_at"])
        hits = list(outdated_hits(batch).filter(pk__gt=cursor).order_by("pk")[:CHUNK])
        if not hits and not cursor:
            return
        cursor = hits[-1].pk if hits else 0
        Hit.objects.filter(pk__in=[hit.pk for hit in hits]).update(is_sent=True)
        try:
            for hit in hits:
                progress(done, max(total, done), "Sending HITs to the marketplace")
                try:
                    _send(batch, hit, marketplace)
                except HitGone:
                    hit.is_gone = True
                done += 1
        finally:
            # One commit for the chunk. If the process is killed first, `is_sent` finds its HITs.
            with transaction.atomic():
                for hit in hits:
                    hit.save(update_fields=REMOTE_FIELDS)


def _send(batch: Batch, hit: Hit, marketplace: MTurk) -> None:
    if hit.remote_id:
        if batch.is_open and hit.remote_places < hit.places:
            marketplace.set_places(hit.remote_id, hit.places)
            hit.remote_places = hit.places
        if hit.remote_expires_at != batch.expires_at:
            marketplace.set_expiry(hit.remote_id, _expiry(batch))
    elif batch.is_open and hit.places:
        url = site_url() + reverse("work_hit", args=[batch.key, hit.pk])
        spec = HitSpec(hit.key, url, hit.places, batch.expires_at)
        hit.remote_id, hit.remote_places = marketplace.publish(terms_of(batch), spec), hit.places
    hit.remote_expires_at = batch.expires_at
    if hit.remote_id and not hit.synced_at:
        hit.synced_at = timezone.now()


def _expiry(batch: Batch) -> datetime:
    # A day back ends a HIT whatever the clocks say. A fixed time would work only once.
    return batch.expires_at if batch.is_open else batch.expires_at - timedelta(days=1)


def _find_lost_hits(batch: Batch, marketplace: MTurk) -> None:
    """Adopt HITs whose reply never came: a request token guards them for one day only."""
    unclear = {hit.key: hit.pk for hit in batch.hits.filter(is_sent=True, remote_id="")}
    if unclear:
        for key, remote_id in marketplace.published():
            if key in unclear:
                Hit.objects.filter(pk=unclear[key]).update(
                    remote_id=remote_id, remote_expires_at=None
                )


def _check_funds(batch: Batch, marketplace: MTurk) -> None:
    sizes = batch.hits.filter(remote_id="").values_list("places").annotate(n=Count("pk"))
    needed = sum(place_cost(batch, places=places) * places * n_hits for places, n_hits in sizes)
    if needed and needed > (balance := marketplace.balance()):
        raise ChannelError(
            f"Publishing needs {needed:,.2f} {batch.currency} with fees, but the marketplace "
            f"account holds {balance:,.2f}. Add funds and resume, or publish a smaller batch."
        )
