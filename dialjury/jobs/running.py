"""Running a job: claiming its row, reporting progress and recording how it ended."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from dialjury.disk import DISK_FULL, is_disk_full
from dialjury.errors import InputError
from dialjury.jobs.models import Job

REPORT_SECONDS = 0.3

logger = logging.getLogger(__name__)


class Cancelled(InputError):
    """The job was cancelled, or was given up for dead and started elsewhere."""


class Progress:
    """Called by a job as it works. With no job it does nothing, for direct calls."""

    def __init__(self, job: Job | None = None, *, echo: bool = False) -> None:
        self.job = job
        self._echo = echo
        self._reported_at = time.monotonic()
        self._message = ""

    def __call__(self, done: int, total: int = 0, message: str = "") -> None:
        if self.job is None or time.monotonic() - self._reported_at < REPORT_SECONDS:
            return
        self._reported_at = time.monotonic()
        if self._echo and message != self._message:
            print(message, file=sys.stderr)
        self._message = message
        if not _update(self.job, n_done=done, n_total=total, message=message):
            raise Cancelled("The job was cancelled.")


def claim(job_id: int) -> Job | None:
    due = Job.objects.filter(pk=job_id, status=Job.Status.QUEUED, run_after__lte=timezone.now())
    try:
        with transaction.atomic():
            claimed = due.update(
                status=Job.Status.RUNNING,
                n_attempts=F("n_attempts") + 1,
                heartbeat_at=timezone.now(),
            )
            return Job.objects.get(pk=job_id) if claimed else None
    except IntegrityError:  # Another job with its key is running; this one is sent again later.
        Job.objects.filter(pk=job_id, status=Job.Status.QUEUED).update(heartbeat_at=None)
        return None


def run(job: Job, *, echo: bool = False) -> dict[str, Any]:
    """Run a claimed job. A failure is recorded on the row, then raised."""
    try:
        with _heartbeat(job):
            result = import_string(job.function)(Progress(job, echo=echo), **job.arguments) or {}
    except KeyboardInterrupt:
        _finish(job, Job.Status.CANCELLED)
        raise
    except InputError as error:
        _finish(job, Job.Status.FAILED, message=str(error))
        raise
    except Exception as error:
        ours = f"Something went wrong on our side ({type(error).__name__}); the log has more."
        _finish(job, Job.Status.FAILED, message=DISK_FULL if is_disk_full(error) else ours)
        raise
    _finish(job, Job.Status.DONE, result=result)
    return result


def _finish(job: Job, status: Job.Status, *, message: str = "", **fields: Any) -> None:
    about = {"job": job.pk, "function": job.function, "status": status, "attempt": job.n_attempts}
    logger.info("Job %s ended as %s", job.pk, status, extra=about)
    _update(job, status=status, message=message, finished_at=timezone.now(), **fields)


def _update(job: Job, **fields: Any) -> bool:
    """Only the attempt that holds the job may write to it."""
    held = Job.objects.filter(pk=job.pk, status=Job.Status.RUNNING, n_attempts=job.n_attempts)
    return bool(held.update(heartbeat_at=timezone.now(), **fields))


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(settings.JOB_HEARTBEAT_SECONDS):
            try:
                _update(job)
            except DatabaseError:
                logger.warning("Job %s missed a heartbeat", job.pk)
        connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
