"""Send decisions to a marketplace, and learn from it who submitted and who was paid."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from dialjury.jobs.models import Job
from dialjury.jobs.queue import Progress, enqueue
from hits.batches.budget import lock
from hits.channels.base import ChannelError, HitGone, Marketplace, Submission, Unavailable
from hits.marketplaces.clients import marketplace_of, mturk, prolific_of
from hits.marketplaces.prolific.publishing import is_outdated
from hits.marketplaces.prolific.submissions import read_submissions, send_return_requests
from hits.marketplaces.publishing import start_publishing
from hits.models import Assignment, Batch, Hit
from hits.money.payments import advance_bonus, bonuses_due
from hits.money.review import approve_overdue, confirm_decision
from hits.quality.doubts import approve_clean, assess
from hits.work.allocation import expire_leases
from hits.work.answering import submit, worker_named

Status = Assignment.Status
Step = Callable[[], None]
# How long after a lease's end a marketplace may still come to list the work.
LAG = timedelta(hours=1)
# Besides those with news, each round looks at a few other HITs, for work that never came here.
OTHERS_PER_ROUND = 10
OTHERS_EVERY = timedelta(minutes=5)
MAX_PER_ROUND = 100
LIVELY_AFTER_CLOSING = timedelta(days=1)
PROLIFIC_EVERY = timedelta(seconds=30)
# A marketplace has been seen to refuse an approval for seven minutes after the submit.
RETRY_MINUTES = (1, 2, 4, 8)


def sync_all(*, only_lively: bool = False) -> None:
    """One scheduled round, of bounded size, over every batch or over the lively ones."""
    batches = Batch.objects.filter(is_ready=True).select_related("study__project")
    for batch in _lively(batches) if only_lively else batches:
        expire_leases(batch)
        assess(batch)
        approve_clean(batch)
        if not batch.is_mturk:
            approve_overdue(batch)
        if batch.is_mturk:
            _sync(batch, _reading(batch, _hits_in_turn(batch)), Progress(), is_round=True)
        elif batch.is_prolific:
            _sync(batch, _reading(batch) if _has_news(batch) else [], Progress(), is_round=True)
            if not batch.error and batch.remote_state and is_outdated(batch):
                start_publishing(batch)
    for batch in Batch.objects.filter(resume_at__lte=timezone.now()):
        start_publishing(batch)


def _lively(batches: QuerySet[Batch]) -> QuerySet[Batch]:
    """Finished batches pile up over the years, and must not cost an idle site anything."""
    waiting = Assignment.objects.filter(
        batch=OuterRef("pk"), status__in=[Status.ACCEPTED, Status.SUBMITTED]
    )
    is_recent = Q(expires_at__gt=timezone.now() - LIVELY_AFTER_CLOSING)
    return batches.filter(Q(Exists(waiting)) | is_recent & ~Q(channel=Batch.Channel.LINK))


def start_sync(batch: Batch, *, everything: bool = False) -> Job:
    return enqueue(
        f"{__name__}.sync_batch",
        project=batch.study.project,
        title=f"Sync batch {batch.pk} of {batch.study.name}",
        arguments={"batch_id": batch.pk, "everything": everything},
        key=f"sync-{batch.pk}-{everything}",
    )


def sync_batch(progress: Progress, *, batch_id: int, everything: bool = True) -> dict[str, Any]:
    """Send every unsent decision, and read every HIT, or only those where news is expected."""
    batch = Batch.objects.select_related("study__project").get(pk=batch_id)
    if not batch.is_link:
        hits = _live_hits(batch) if everything else _hits_with_news(batch)
        _sync(batch, _reading(batch, list(hits)), progress)
    if batch.sync_error:
        raise ChannelError(batch.sync_error)
    return {"url": reverse("batch", args=[batch.study.project.slug, batch.pk])}


def unsent_decisions(batch: Batch) -> QuerySet[Assignment]:
    decided = [Status.APPROVED, Status.REJECTED]
    return batch.assignments.filter(status__in=decided, remote_status=Status.SUBMITTED, problem="")


def _live_hits(batch: Batch) -> QuerySet[Hit]:
    return batch.hits.filter(is_gone=False).exclude(remote_id="")


def _hits_with_news(batch: Batch) -> QuerySet[Hit]:
    now = timezone.now()
    approved_by_now = now - timedelta(seconds=batch.auto_approval_seconds)
    saved = batch.assignments.filter(status=Status.SAVED, expires_at__gt=now - LAG)
    # Also where our decision was refused, since the marketplace will approve that by itself.
    due = batch.assignments.filter(
        remote_status=Status.SUBMITTED, submitted_at__lte=approved_by_now
    )
    hits = Hit.objects.filter(pk__in=saved.values("hit_id").union(due.values("hit_id")))
    return hits.filter(is_gone=False).exclude(remote_id="")


def _hits_in_turn(batch: Batch) -> list[Hit]:
    last_chance = batch.expires_at + timedelta(seconds=batch.lease_seconds) + LAG
    stale = min(timezone.now() - OTHERS_EVERY, last_chance)
    others = _live_hits(batch).filter(synced_at__lt=stale, free_places__gt=0)
    hits = list(_hits_with_news(batch).order_by("synced_at")[:MAX_PER_ROUND])
    return hits + [h for h in others.order_by("synced_at")[:OTHERS_PER_ROUND] if h not in hits]


def _has_news(batch: Batch) -> bool:
    """Whether a Prolific study's submissions are worth reading in this round."""
    now = timezone.now()
    saved = batch.assignments.filter(status=Status.SAVED, problem="")
    if not batch.synced_at or saved.filter(expires_at__gt=now).exists():
        return True
    if batch.synced_at < batch.expires_at + timedelta(seconds=batch.lease_seconds) + LAG:
        return batch.synced_at <= now - PROLIFIC_EVERY
    undecided = batch.assignments.filter(remote_status=Status.SUBMITTED)
    return batch.synced_at <= now - OTHERS_EVERY and (undecided.exists() or saved.exists())


def _reading(batch: Batch, hits: list[Hit] | None = None) -> list[Step]:
    if batch.is_mturk:
        return [partial(_read_hit, batch, hit) for hit in hits or []]
    return [lambda: read_submissions(batch, prolific_of(batch))] if batch.remote_id else []


def _sending(batch: Batch, marketplace: Marketplace, *, is_round: bool) -> list[Step]:
    limit = MAX_PER_ROUND if is_round else None
    decisions = unsent_decisions(batch)
    if is_round:
        decisions = decisions.filter(Q(retry_at=None) | Q(retry_at__lte=timezone.now()))
    steps: list[Step] = [partial(_send_decision, batch, a, marketplace) for a in decisions[:limit]]
    unsent = batch.assignments.filter(status=Status.SUBMITTED, return_request="unsent")
    if batch.is_prolific and unsent.exists():
        steps.append(partial(send_return_requests, batch, prolific_of(batch)))
    # An unclear bonus may yet turn up, but is not worth a call in every round.
    is_quiet = not batch.synced_at or batch.synced_at <= timezone.now() - PROLIFIC_EVERY
    bonuses = bonuses_due(batch, with_unclear=is_quiet or not is_round)[:limit]
    return steps + [partial(advance_bonus, batch, entry, marketplace) for entry in bonuses]


def _sync(batch: Batch, reading: list[Step], progress: Progress, *, is_round: bool = False) -> None:
    errors, steps = [], []
    try:
        marketplace = marketplace_of(batch)
        assert marketplace, "A link has nothing to sync."
        steps = reading + _sending(batch, marketplace, is_round=is_round)
    except ChannelError as error:
        errors.append(str(error))
    for done, step in enumerate(steps):
        progress(done, len(steps), "Syncing with the marketplace")
        try:
            step()
        except ChannelError as error:
            # One refusal must not hold up the rest, but a dead marketplace is not worth more calls.
            errors.append(str(error))
            if isinstance(error, Unavailable):
                break
    batch.sync_error = errors[0] if errors else ""
    if steps or errors:
        if reading or batch.is_mturk:
            batch.synced_at = timezone.now()
        batch.save(update_fields=["synced_at", "sync_error"])


def _send_decision(batch: Batch, assignment: Assignment, marketplace: Marketplace) -> None:
    try:
        status = marketplace.decide(
            assignment.remote_id,
            approve=assignment.status == Status.APPROVED,
            feedback=assignment.feedback,
            category=assignment.category,
        )
    except Unavailable:
        raise
    except ChannelError as error:
        unsent, n = unsent_decisions(batch).filter(pk=assignment.pk), assignment.n_refusals
        if n < len(RETRY_MINUTES):
            retry_at = timezone.now() + timedelta(minutes=RETRY_MINUTES[n])
            unsent.update(n_refusals=n + 1, retry_at=retry_at)
        else:
            unsent.update(problem=f"The marketplace keeps refusing the decision. {error}")
        raise
    confirm_decision(batch, assignment.pk, status)


def _read_hit(batch: Batch, hit: Hit) -> None:
    try:
        submissions = mturk().submissions(hit.remote_id)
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
    lock(batch)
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


def tell_marketplace(batch: Batch) -> None:
    if not batch.is_link:
        start_sync(batch)
