import json
import sqlite3
from types import SimpleNamespace

import pytest
from django.test import Client

from dialjury import limits
from dialjury.disk import is_disk_full


@pytest.fixture(autouse=True)
def _one_window(monkeypatch):
    monkeypatch.setattr(limits, "time", SimpleNamespace(time=lambda: 30))


def test_guessing_a_password_is_stopped_for_that_account_and_address(db, client):
    def guess(username, **extra):
        return client.post("/sign-in/", {"username": username, "password": "x"}, **extra)

    assert {guess("owner").status_code for _ in range(10)} == {200}
    refused = guess(" ＯWNER", HTTP_X_FORWARDED_FOR="192.0.2.1")
    assert (refused.status_code, refused["Retry-After"]) == (429, "870")
    assert guess("colleague").status_code == 200
    assert guess("owner", REMOTE_ADDR="192.0.2.2").status_code == 200


def test_arrivals_are_limited_by_the_address_that_the_proxy_saw(db, settings, monkeypatch):
    settings.IS_BEHIND_PROXY = True
    monkeypatch.setattr(limits, "ARRIVALS_PER_ADDRESS", limits.Limit(2, 60))

    def arrive(forwarded_for):
        return Client().get("/work/unknown/", HTTP_X_FORWARDED_FOR=forwarded_for).status_code

    assert [arrive(f"10.0.0.{n}, 192.0.2.1") for n in range(3)] == [404, 404, 429]
    assert arrive("192.0.2.2") == 404


def test_health_needs_no_account(db, client):
    assert client.get("/health/").json() == {"database": "ok", "jobs": "ok"}


def test_a_full_database_is_told_from_other_faults():
    database = sqlite3.connect(":memory:")
    database.executescript("PRAGMA max_page_count = 2; CREATE TABLE t (x)")
    with pytest.raises(sqlite3.OperationalError) as full:
        database.execute("INSERT INTO t VALUES (zeroblob(100000))")
    with pytest.raises(sqlite3.OperationalError) as other:
        database.execute("SELECT y FROM t")
    assert is_disk_full(full.value) and not is_disk_full(other.value)


def test_behind_https_the_deploy_check_is_clean_and_logs_are_json(fresh_site, tmp_path):
    fresh_site.environment |= {
        "DIALJURY_URL": "https://jury.example.org",
        "DIALJURY_LOG_FORMAT": "json",
        "DIALJURY_LOG_LEVEL": "info",
    }
    assert "no issues" in fresh_site.command("check", "--deploy", "--fail-level=WARNING").stdout
    (tmp_path / "one.jsonl").write_text('{"turns": [{"speaker": "user", "text": "hi"}]}')
    log = fresh_site.command("import_corpus", tmp_path / "one.jsonl", "--corpus=one").stderr
    assert [json.loads(line)["status"] for line in log.splitlines() if "{" in line] == ["done"]
