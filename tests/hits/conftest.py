from datetime import timedelta

import pytest
from django.utils import timezone

from hits.marketplaces import marketplace_of
from hits.models import Batch
from tests.hits.crowds import make_study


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
def later(monkeypatch):
    def move_clock(**amount):
        before = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: before() + timedelta(**amount))

    return move_clock
