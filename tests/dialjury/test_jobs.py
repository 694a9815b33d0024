from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from dialjury.accounts.models import Role
from dialjury.errors import InputError
from dialjury.jobs import queue, running
from dialjury.jobs.models import Job


def add(progress, *, a, b):
    return {"sum": a + b, "url": "/elsewhere/"}


def refuse(progress):
    raise InputError("Line 3 has no text.")


def crash(progress):
    raise KeyError("a caller's words")


def start(project, function=add, **options):
    arguments = {"a": 1, "b": 2} if function is add else {}
    name = f"{__name__}.{function.__name__}"
    return queue.enqueue(name, project=project, title="Test", arguments=arguments, **options)


def fall_silent(job):
    Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now() - timedelta(minutes=5))


def test_a_job_is_claimed_once(project):
    job = start(project)
    assert running.run(running.claim(job.pk))["sum"] == 3
    assert running.claim(job.pk) is None


def test_bad_input_is_shown_and_a_crash_is_not(project, run_jobs):
    start(project, refuse)
    assert [(job.status, job.message) for job in run_jobs()] == [("failed", "Line 3 has no text.")]
    job = start(project, crash)
    with pytest.raises(KeyError):
        run_jobs()
    job.refresh_from_db()
    assert job.status == "failed" and "caller" not in job.message


def test_jobs_with_one_key_wait_as_one_and_never_overlap(project):
    first = start(project, key="k")
    assert start(project, key="k") == first
    held = running.claim(first.pk)
    second = start(project, key="k")
    assert second != first and running.claim(second.pk) is None
    running.run(held)
    assert running.claim(second.pk) == second


def test_a_delayed_job_waits_unless_asked_for_again_now(project):
    job = start(project, key="k", delay_seconds=60)
    assert running.claim(job.pk) is None
    start(project, key="k")
    assert running.claim(job.pk) == job


def test_a_dead_job_runs_again_and_its_ghost_cannot_write(project):
    job = start(project)
    ghost = running.claim(job.pk)
    fall_silent(job)
    queue.resend_stale()
    assert running.claim(job.pk).n_attempts == 2
    running.run(ghost)
    job.refresh_from_db()
    assert job.status == "running"


def test_a_job_that_keeps_killing_its_process_fails_visibly(project):
    job = start(project)
    for _ in range(queue.MAX_ATTEMPTS):
        assert running.claim(job.pk)
        fall_silent(job)
        queue.resend_stale()
    job.refresh_from_db()
    assert job.status == "failed" and "stopped" in job.message


def test_cancelling_stops_a_job_at_its_next_report(project, monkeypatch):
    monkeypatch.setattr(running, "REPORT_SECONDS", 0)
    job = running.claim(start(project).pk)
    progress = running.Progress(job)
    progress(1, 2)
    queue.cancel(job)
    with pytest.raises(running.Cancelled):
        progress(2, 2)


def test_the_page_leads_on_to_the_result(project, client_of, run_jobs):
    url = reverse("job", args=[project.slug, start(project).pk])
    assert b"<progress" in client_of().get(url).content
    run_jobs()
    assert client_of().get(url).url == "/elsewhere/"


def test_researchers_steer_only_training(project, client_of):
    def steer(job):
        return client_of(Role.RESEARCHER).post(reverse("steer_job", args=[project.slug, job.pk]))

    assert steer(start(project)).status_code == 403
    steer(start(project, queue="training"))
    assert [job.status for job in Job.objects.order_by("pk")] == ["queued", "cancelled"]
