from contextlib import suppress

from django.conf import settings

from dialjury.celery import app
from dialjury.errors import InputError
from dialjury.jobs import queue, running, sharing
from dialjury.jobs.schedule import every


@app.task
def run_job(job_id: int) -> None:
    if job := running.claim(job_id):
        with suppress(InputError):  # Its message is on the job, for the person who started it.
            running.run(job)


@app.task
def help_with(work: str) -> None:
    sharing.do_open_parts(work)


@every(seconds=3600)
def delete_abandoned_parts() -> None:
    sharing.delete_abandoned_parts()


@every(seconds=settings.JOB_HEARTBEAT_SECONDS)
def resend_stale_jobs() -> None:
    queue.resend_stale()
