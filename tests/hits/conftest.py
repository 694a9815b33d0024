from datetime import timedelta

import pytest
from django.utils import timezone

from hits.marketplaces.clients import marketplace_of
from hits.marketplaces.prolific.accounts import connect
from hits.models import Batch
from tests.hits.crowds import make_study
from tests.hits.prolific_stand_in import TOKEN, WORKSPACE, StandIn


@pytest.fixture
def study(project):
    return make_study(project)


@pytest.fixture
def market(live_server, settings, monkeypatch):
    """The built-in sandbox, reached by boto3 over HTTP. Retries do not wait."""
    settings.SITE_URL = live_server.url
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    return marketplace_of(Batch(channel="mturk"))


@pytest.fixture
def stand_in():
    with StandIn() as server:
        yield server


@pytest.fixture
def prolific(stand_in, project, settings, monkeypatch):
    """The stand-in for Prolific, with the project connected to it. Retries do not wait."""
    settings.PROLIFIC_API_URL, settings.PROLIFIC_SITE_URL = stand_in.api_url, stand_in.url
    settings.SITE_URL = "http://testserver"
    monkeypatch.setattr("hits.channels.prolific.BACKOFF_SECONDS", (0, 0, 0))
    connect(project, token=TOKEN, workspace_id=WORKSPACE)
    return stand_in


@pytest.fixture
def later(monkeypatch):
    def move_clock(**amount):
        before = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: before() + timedelta(**amount))

    return move_clock
