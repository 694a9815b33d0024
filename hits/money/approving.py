"""Approving all that awaits review, as a job."""

from datetime import UTC, datetime
from typing import Any

from django.contrib.auth.models import User

from dialjury.jobs.models import Job
from dialjury.jobs.queue import Progress, enqueue
from hits.marketplaces.sync import sync_batch
from hits.models import Batch
from hits.money.review import approve


def start_approving(batch: Batch, *, until_ms: int, reviewer: User) -> Job:
    return enqueue(
        f"{__name__}.approve_all",
        project=batch.study.project,
        title=f"Approve the work in batch {batch.pk}",
        arguments={"batch_id": batch.pk, "until_ms": until_ms, "reviewer_id": reviewer.pk},
    )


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
