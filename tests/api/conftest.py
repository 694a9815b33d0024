import pytest

from tests.api.clients import Api


@pytest.fixture
def api(project):
    return Api(project)
