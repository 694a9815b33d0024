"""What erasing and deleting share: rows in chunks, jobs with their files, and freed space."""

import time
from typing import Any

from django.core.files.storage import default_storage
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from annotation import uploads
from dialjury.accounts.models import Project
from dialjury.jobs.models import Job
from dialjury.jobs.queue import STALE_AFTER, Progress

ROWS_PER_COMMIT = 2000


def delete_rows(rows: QuerySet[Any], progress: Progress) -> None:
    """In commits too short to stall workers."""
    while pks := list(rows.values_list("pk", flat=True)[:ROWS_PER_COMMIT]):
        progress(0, 0, f"Deleting {rows.model._meta.verbose_name_plural}")
        rows.model._base_manager.filter(pk__in=pks).only("pk").delete()


def other_jobs(project: Project) -> QuerySet[Job]:
    """All but erasures and deletions, which stay as the record that they took place."""
    return project.jobs.exclude(function__startswith="hits.removal.")


def wait_for(jobs: QuerySet[Job], progress: Progress) -> None:
    """Let those that are running now finish, since they may yet store what they have read."""
    running = jobs.filter(status=Job.Status.RUNNING)
    begun = running.filter(pk__in=list(running.values_list("pk", flat=True)))
    while job := begun.filter(heartbeat_at__gt=timezone.now() - STALE_AFTER).first():
        progress(0, 0, f"Waiting for “{job.title}”")
        time.sleep(0.5)


def discard_jobs(jobs: QuerySet[Job]) -> None:
    """Delete those that have ended, with their exports and uploads. One that waits for its turn
    loses its upload too, and will say so.
    """
    idle = jobs.exclude(status=Job.Status.RUNNING)
    for stored in idle.filter(arguments__has_key="stored").values_list("arguments", flat=True):
        uploads.delete(stored["stored"])
    for made in idle.filter(result__has_key="file").values_list("result", flat=True):
        default_storage.delete(made["file"])
    idle.exclude(status=Job.Status.QUEUED).delete()


def flush_freed_space() -> None:
    """SQLite zeroes what is deleted, but its write-ahead log still holds the older pages."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        # Waiting for a long reader would keep the writers out, so it only tries.
        with connection.cursor() as cursor:
            (patience,) = cursor.execute("PRAGMA busy_timeout").fetchone()
            cursor.execute("PRAGMA busy_timeout=1000")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            cursor.execute(f"PRAGMA busy_timeout={patience}")
