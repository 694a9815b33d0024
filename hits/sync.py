"""Send decisions to a marketplace, and learn from it who submitted and who was paid."""

from datetime import UTC, datetime, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from dialjury.jobs.models import Job
from dialjury.jobs.queue import Progress, enqueue
from hits.allocation import expire_leases
from hits.answering import submit, worker_named
from hits.channels.base import ChannelError, HitGone, Marketplace, Submission, Unavailable
from hits.marketplaces import marketplace_of
from hits.models import Assignment, Batch, Hit
from hits.publishing import start_publishing
from hits.quality.hooks import review_round
from hits.review import approve, approve_overdue, confirm_decision

Status = Assignment.Status
# How long after a lease's end a marketplace may still come to list the work.
LAG = timedelta(hours=1)
# Besides those with news, each round looks at a few other HITs, for work that never came here.
OTHERS_PER_ROUND = 10
OTHERS_EVERY = timedelta(minutes=5)
MAX_PER_ROUND = 100


def sync_all() -> None:
    """One scheduled round, of bounded size, over every batch with something left to happen."""
    now = timezone.now()
    for batch in Batch.objects.select_related("study__project"):
        expire_leases(batch)
        review_round(batch)
        if batch.is_link:
            approve_overdue(batch)
            continue
        last_chance = batch.expires_at + timedelta(seconds=batch.lease_seconds) + LAG
        stale = min(now - OTHERS_EVERY, last_chance)
        others = _live_hits(batch).filter(synced_at__lt=stale, free_places__gt=0)
        hits = list(_hits_with_news(batch).order_by("synced_at")[:MAX_PER_ROUND])
        hits += [hit for hit in others.order_by("synced_at")[:OTHERS_PER_ROUND] if hit not in hits]
        _sync(batch, hits, Progress(), max_decisions=MAX_PER_ROUND)
    for batch in Batch.objects.filter(resume_at__lte=timezone.now()):
        start_publishing(batch)


def start_sync(batch: Batch, *, everything: bool = False) -> Job:
    return enqueue(
        "hits.sync.sync_batch",
        project=batch.study.project,
        title=f"Sync batch {batch.pk} of {batch.study.name}",
        arguments={"batch_id": batch.pk, "everything": everything},
        key=f"sync-{batch.pk}-{everything}",
    )


def sync_batch(progress: Progress, *, batch_id: int, everything: bool = True) -> dict[str, Any]:
    """Send every unsent decision, and read every HIT, or only those where news is expected."""
    batch = Batch.objects.select_related("study__project").get(pk=batch_id)
    _sync(batch, list(_live_hits(batch) if everything else _hits_with_news(batch)), progress)
    if batch.sync_error:
        raise ChannelError(batch.sync_error)
    return {"url": reverse("batch", args=[batch.study.project.slug, batch.pk])}


def approve_all(
    progress: Progress, *, batch_id: int, until_ms: int, reviewer_id: int
) -> dict[str, Any]:
    """Approve what had come in when the reviewer looked, and nothing that they could not see.

    An assignment without ratings is left for them to decide by itself.
    """
    batch = Batch.objects.get(pk=batch_id)
    until = datetime.fromtimestamp(until_ms / 1000, UTC)
    seen = batch.assignments.filter(submitted_at__lte=until, has_answers=True)
    n_approved = approve(batch, seen, reviewer=User.objects.filter(pk=reviewer_id).first())
    result = sync_batch(progress, batch_id=batch_id, everything=False)
    return result | {"summary": f"Approved {n_approved:,} assignment{'s' * (n_approved != 1)}."}


def unsent_decisions(batch: Batch) -> QuerySet[Assignment]:
    decided = [Status.APPROVED, Status.REJECTED]
    return batch.assignments.filter(
        status__in=decided, remote_status=Status.SUBMITTED, hit__is_gone=False
    )


def _live_hits(batch: Batch) -> QuerySet[Hit]:
    return batch.hits.filter(is_gone=False).exclude(remote_id="")


def _hits_with_news(batch: Batch) -> QuerySet[Hit]:
    now = timezone.now()
    approved_by_now = now - timedelta(seconds=batch.auto_approval_seconds)
    saved = batch.assignments.filter(status=Status.SAVED, expires_at__gt=now - LAG)
    due = batch.assignments.filter(status=Status.SUBMITTED, submitted_at__lte=approved_by_now)
    hits = Hit.objects.filter(pk__in=saved.values("hit_id").union(due.values("hit_id")))
    return hits.filter(is_gone=False).exclude(remote_id="")


def _sync(
    batch: Batch, hits: list[Hit], progress: Progress, *, max_decisions: int | None = None
) -> None:
    marketplace = marketplace_of(batch)
    if marketplace is None:
        return
    decisions = list(unsent_decisions(batch)[:max_decisions])
    steps: list[Hit | Assignment] = [*hits, *decisions]
    errors = []
    for done, step in enumerate(steps):
        progress(done, len(steps), "Syncing with the marketplace")
        try:
            if isinstance(step, Hit):
                _read_hit(batch, step, marketplace)
            else:
                _send_decision(batch, step, marketplace)
        except ChannelError as error:
            # One refusal must not hold up the rest, but a dead marketplace is not worth more calls.
            errors.append(str(error))
            if isinstance(error, Unavailable):
                break
    if steps:
        batch.synced_at, batch.sync_error = timezone.now(), errors[0] if errors else ""
        batch.save(update_fields=["synced_at", "sync_error"])
    else:
        batch.sync_error = ""


def _send_decision(batch: Batch, assignment: Assignment, marketplace: Marketplace) -> None:
    status = marketplace.decide(
        assignment.remote_id,
        approve=assignment.status == Status.APPROVED,
        feedback=assignment.feedback,
    )
    confirm_decision(batch, assignment.pk, status)


def _read_hit(batch: Batch, hit: Hit, marketplace: Marketplace) -> None:
    try:
        submissions = marketplace.submissions(hit.remote_id)
    except HitGone:
        Hit.objects.filter(pk=hit.pk).update(is_gone=True)
        return
    known = set(hit.assignments.values_list("remote_id", "remote_status"))
    for submission in sorted(submissions, key=lambda found: found.submitted_at):
        if (submission.remote_id, submission.status) not in known:
            _record(batch, hit, submission)
    Hit.objects.filter(pk=hit.pk).update(synced_at=timezone.now())


@transaction.atomic
def _record(batch: Batch, hit: Hit, submission: Submission) -> None:
    assignment, _ = Assignment.objects.select_for_update().get_or_create(
        hit=hit,
        worker=worker_named(batch, submission.worker),
        remote_id=submission.remote_id,
        defaults={"batch": batch, "item_ids": hit.item_ids, "expires_at": submission.submitted_at},
    )
    assignment.batch = batch
    if not assignment.remote_status:
        Assignment.objects.filter(pk=assignment.pk).update(remote_status=Status.SUBMITTED)
        submit(assignment, at=submission.submitted_at)
    if submission.status != Status.SUBMITTED:
        confirm_decision(batch, assignment.pk, submission.status)
