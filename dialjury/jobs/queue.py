"""Starting, cancelling and reviving jobs.

A job's function is `f(progress, **arguments) -> dict` and must be safe to repeat. If its result
has a `url`, the job's page leads there; a `summary` is shown to the person.
"""

import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from dialjury.accounts.models import Project
from dialjury.errors import InputError
from dialjury.jobs import running
from dialjury.jobs.models import Job
from dialjury.jobs.running import Progress

__all__ = ["Progress", "cancel", "enqueue", "job_for", "resend_stale", "retry", "run_now"]

STALE_AFTER = timedelta(seconds=settings.JOB_STALE_SECONDS)
MAX_ATTEMPTS = 5
# A page that reloads when its job ends must not start a failing job again and again.
REST_AFTER_FAILURE = timedelta(minutes=10)


@transaction.atomic
def enqueue(
    function: str,
    *,
    project: Project,
    title: str,
    arguments: dict[str, Any] | None = None,
    queue: str = "default",
    key: str = "",
    delay_seconds: float = 0,
) -> Job:
    """Have a Celery worker run a function. A job that waits under the same key stands for it."""
    run_after = timezone.now() + timedelta(seconds=delay_seconds)
    job = project.jobs.filter(key=key, status=Job.Status.QUEUED).first() if key else None
    if job is None:
        job = project.jobs.create(
            function=function,
            title=title,
            arguments=arguments or {},
            queue=queue,
            key=key,
            run_after=run_after,
        )
    elif run_after < job.run_after:
        Job.objects.filter(pk=job.pk).update(run_after=run_after)
    if not delay_seconds:
        _send(job)
    return job


def run_now(
    function: str,
    *,
    project: Project,
    title: str,
    arguments: dict[str, Any] | None = None,
    key: str = "",
) -> dict[str, Any]:
    """Run a job in this process, for a command, and return its result."""
    job = project.jobs.create(
        function=function,
        title=title,
        arguments=arguments or {},
        queue="",  # No Celery worker takes it over: its files may be the command's own.
        key=key,
        heartbeat_at=timezone.now(),
    )
    while (claimed := running.claim(job.pk)) is None:
        if not Job.objects.filter(pk=job.pk, status=Job.Status.QUEUED).exists():
            raise InputError("The job was cancelled.")
        Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now())
        _release_dead()
        time.sleep(0.5)
    return running.run(claimed, echo=True)


def cancel(job: Job) -> None:
    """A running job stops at its next report of progress."""
    active = Job.objects.filter(pk=job.pk, status__in=Job.ACTIVE)
    active.update(status=Job.Status.CANCELLED, message="", finished_at=timezone.now())


@transaction.atomic
def retry(job: Job) -> None:
    if not job.queue:
        raise InputError("This job came from a command. Run the command again.")
    ended = Job.objects.filter(pk=job.pk, status__in=[Job.Status.FAILED, Job.Status.CANCELLED])
    if ended.update(status=Job.Status.QUEUED, message="", finished_at=None):
        _send(job)


def resend_stale() -> None:
    """Send the jobs that have come due, or whose message or Celery worker was lost."""
    _release_dead()
    now = timezone.now()
    unsent = Q(heartbeat_at=None) | Q(heartbeat_at__lt=now - STALE_AFTER)
    due = Job.objects.filter(unsent, status=Job.Status.QUEUED, run_after__lte=now)
    for job in due.exclude(queue=""):
        _send(job)


def _release_dead() -> None:
    now = timezone.now()
    silent = Job.objects.filter(status__in=Job.ACTIVE, heartbeat_at__lt=now - STALE_AFTER)
    if not silent.exists():
        return
    dead = silent.filter(status=Job.Status.RUNNING)
    hopeless = silent.filter(queue="") | dead.filter(n_attempts__gte=MAX_ATTEMPTS)
    message = "The process that ran this job stopped."
    hopeless.update(status=Job.Status.FAILED, message=message, finished_at=now)
    dead.update(status=Job.Status.QUEUED, heartbeat_at=None)


def _send(job: Job) -> None:
    def ring() -> None:
        from dialjury.jobs.tasks import run_job  # Celery is slow to import; few commands need it.

        run_job.apply_async([job.pk], queue=job.queue, retry=False)

    Job.objects.filter(pk=job.pk, status=Job.Status.QUEUED).update(heartbeat_at=timezone.now())
    transaction.on_commit(ring, robust=True)


def job_for(function: str, *, project: Project, key: str, **job: Any) -> Job:
    """Enqueue it, unless one with this key is under way or has just failed."""
    last = project.jobs.filter(key=key).order_by("pk").last()
    if last and last.status != Job.Status.DONE:
        ended_at = last.finished_at or timezone.now()
        if timezone.now() - ended_at < REST_AFTER_FAILURE:
            return last
    return enqueue(function, project=project, key=key, **job)
