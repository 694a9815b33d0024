import pytest

from dialjury import supervisor
from dialjury.errors import InputError


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Its worker has failed, and would not fail a second time."""
    monkeypatch.setattr(supervisor, "REST_SECONDS", 0)
    fails_once = ["sh", "-c", '[ -d "$0" ] && exec sleep 600; mkdir "$0"; exit 1', tmp_path / "ran"]
    site = supervisor.Supervisor({"web": ["sleep", "600"], "worker": fails_once})
    site.processes["worker"].wait()
    yield site
    site.stop()


def test_a_failure_at_the_start_is_the_sites_failure(site):
    with pytest.raises(InputError, match="The worker process failed"):
        site.revive()


def test_a_later_failure_starts_that_process_again_and_spares_the_rest(site, monkeypatch):
    monkeypatch.setattr(supervisor, "STARTING_SECONDS", 0)
    web = site.processes["web"]
    site.revive()
    assert site.processes["web"] is web
    assert [process.poll() for process in site.processes.values()] == [None, None]
