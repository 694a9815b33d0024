"""Short runs of the trials in `benchmarks.faults`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from benchmarks.faults.visitors import wait_until


def trial(*arguments):
    command = [sys.executable, "-m", "benchmarks.faults", *arguments]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.stdout, done.stderr[-3000:]
    result = json.loads(done.stdout)
    assert result["faults"] == []
    return result


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")
def test_a_kill_during_each_activity_loses_and_doubles_nothing():
    result = trial("kills", "--kills=5")
    assert result["answers_acknowledged"] >= 5
    assert (result["hits_published"], result["payments"], result["models"]) == (15, 6, 1)


def test_workers_keep_answering_during_an_import_an_export_and_training():
    phases = trial("busy", "--dialogs=2000")["during"]
    assert sum(phase["answers"] for phase in phases.values()) > 0


def test_damaged_files_are_read_or_clearly_refused():
    readers = trial("fuzz", "--cases=80")["readers"]
    assert all(0 < counts["read"] < counts["cases"] for counts in readers.values())


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_killed_web_server_leaves_no_orphans_and_comes_back(fresh_site):
    def children(pid):
        return [int(p) for p in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]

    def is_alive(pid):
        try:
            return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return False

    def answers():
        try:
            return httpx.get(f"{site.url}/health/").is_success
        except httpx.TransportError:
            return False

    site = fresh_site.serve("--only", "web")
    wait_until(answers, poll_seconds=0.2)
    (server,) = children(site.process.pid)
    workers = children(server)
    assert workers
    os.kill(server, 9)
    wait_until(lambda: not any(map(is_alive, workers)))
    wait_until(answers, poll_seconds=0.2)
