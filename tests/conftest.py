import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
from django.contrib.auth.models import User
from django.core.cache import cache
from django.test import Client
from hypothesis import settings as hypothesis_settings

from dialjury.accounts.models import Membership, Role
from dialjury.accounts.projects import first_owner, project_named
from dialjury.errors import InputError
from dialjury.jobs import running
from dialjury.jobs.models import Job
from tests.sites import Site

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"db", "transactional_db", "live_server"} & set(item.fixturenames):
            item.add_marker("database")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    return _fail_if_skipped(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    return _fail_if_skipped(report)


def _fail_if_skipped(report):
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped in a full run: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the public corpora in ../shared")
    return folder


@pytest.fixture(autouse=True)
def _fresh_rate_limits():
    cache.clear()


@pytest.fixture
def postgres_url():
    """An empty database on the server that TEST_POSTGRES_URL names."""
    server = os.environ.get("TEST_POSTGRES_URL") or pytest.skip("needs TEST_POSTGRES_URL")
    name = f"dialjury_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield f"{server.rpartition('/')[0]}/{name}"
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def project(db):
    return project_named("default")


@pytest.fixture
def owner(project):
    return first_owner()


@pytest.fixture
def client_of(project):
    """A signed-in client with a role in `project`, or with None an outsider's."""

    def signed_in(role=Role.OWNER):
        user, is_new = User.objects.get_or_create(username=f"member-{role}")
        if role and is_new:
            Membership.objects.create(project=project, user=user, role=role)
        client = Client()
        client.force_login(user)
        return client

    return signed_in


@pytest.fixture
def run_jobs(db):
    """Run the jobs that are due in this process, as a Celery worker would."""

    def run_all():
        ran = []
        queued = Job.objects.filter(status=Job.Status.QUEUED).order_by("pk")
        while job := next(filter(None, (running.claim(job.pk) for job in queued.all())), None):
            with suppress(InputError):
                running.run(job)
            ran.append(job.pk)
        return list(Job.objects.filter(pk__in=ran).order_by("pk"))

    return run_all


@pytest.fixture
def fresh_site(tmp_path):
    """An empty DIALJURY_HOME for commands; `.serve()` starts it."""
    site = Site(tmp_path / "home")
    yield site
    site.stop()


@pytest.fixture
def site(fresh_site):
    return fresh_site.serve()


@pytest.fixture
def browser(monkeypatch):
    from tests.browsers import chromium

    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        pytest.skip("needs Chromium on PATH")
    # Playwright runs an event loop in this thread, which Django would take for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with chromium(path) as launched:
        yield launched


@pytest.fixture
def page(browser):
    return browser.new_context(viewport={"width": 1280, "height": 800}).new_page()
