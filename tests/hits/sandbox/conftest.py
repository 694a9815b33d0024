import html
import re
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import boto3
import pytest
from botocore.config import Config
from django.test import Client
from django.utils import timezone

from tests.hits.sandbox.helpers import DAY, TERMS, question


@pytest.fixture(scope="session")
def boto_session():
    return boto3.Session("unused", "unused", region_name="us-east-1")


@pytest.fixture
def connect(boto_session, live_server, settings):
    def client(path="/sandbox/api/", access_key=None, secret_key=None, **config):
        return boto_session.client(
            "mturk",
            endpoint_url=live_server.url + path,
            aws_access_key_id=access_key or settings.SANDBOX_ACCESS_KEY,
            aws_secret_access_key=secret_key or settings.SANDBOX_SECRET_KEY,
            config=Config(retries={"total_max_attempts": 1}, proxies={}, **config),
        )

    return client


@pytest.fixture
def mturk(connect):
    return connect()


@pytest.fixture
def publish(mturk):
    def create(**changes):
        defaults = {**TERMS, "LifetimeInSeconds": DAY, "Question": question()}
        return mturk.create_hit(**defaults | changes)["HIT"]["HITId"]

    return create


@pytest.fixture
def balance(mturk):
    """What is available and what is on hold."""

    def read():
        reply = mturk.get_account_balance()
        return reply["AvailableBalance"], reply["OnHoldBalance"]

    return read


@pytest.fixture
def wait(monkeypatch):
    """Move the marketplace's clock on."""

    def skip(seconds):
        before = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: before() + timedelta(seconds=seconds))

    return skip


class Person:
    """Uses the worker site, and never sends a cookie."""

    def __init__(self, worker_id, key):
        self.worker_id, self.query = worker_id, {"key": key, "worker": worker_id}

    def get(self, path="", **query):
        return Client().get(f"/sandbox/{path}", self.query | query)

    def post(self, path, data=None):
        client = Client(enforce_csrf_checks=True)
        reply = client.post(f"/sandbox/{path}", data, query_params=self.query)
        return Client().get(reply.url) if reply.status_code == 302 else reply

    def frame(self, page):
        """The parameters that a page gives to the question in its frame, if it has one."""
        source = re.search(r'<iframe [^>]*src="([^"]+)"', page.text)
        return dict(parse_qsl(urlsplit(html.unescape(source[1])).query)) if source else {}

    def accept(self, hit_id):
        return self.frame(self.post(f"hits/{hit_id}/accept/")).get("assignmentId")

    def submit(self, assignment_id, **fields):
        form = {"assignmentId": assignment_id, "workerId": self.worker_id, **fields}
        return Client(enforce_csrf_checks=True).post("/sandbox/mturk/externalSubmit", form)

    def do(self, hit_id, **fields):
        assignment_id = self.accept(hit_id)
        assert self.submit(assignment_id, **fields).status_code == 200
        return assignment_id


@pytest.fixture
def person(settings, transactional_db):
    return lambda worker_id="ALICE": Person(worker_id, settings.SANDBOX_WORKER_KEY)
