"""Redis is down when a job ends, which is when its message is acknowledged."""

import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager

import pytest

from benchmarks.faults import visitors
from benchmarks.faults.__main__ import free_port
from benchmarks.faults.visitors import wait_until
from tests.sites import Site

HELD_JOB = """
import time
from pathlib import Path

def run(progress, gate):
    while not Path(gate).exists():
        time.sleep(0.05)
"""
ENQUEUE = """
from dialjury.jobs.queue import enqueue
project = Project.objects.get()
enqueue("held.run", project=project, title="Held", queue="training", arguments={{"gate": "{}"}})
"""


@contextmanager
def redis_at(port, folder):
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")
def test_the_training_worker_takes_jobs_again_afterwards(tmp_path, monkeypatch, request):
    monkeypatch.setattr(visitors, "PATIENCE_SECONDS", 60)
    (tmp_path / "held.py").write_text(HELD_JOB)
    port, gate = free_port(), tmp_path / "gate"
    site = Site(
        tmp_path / "home",
        REDIS_URL=f"redis://127.0.0.1:{port}",
        PYTHONPATH=str(tmp_path),
        DIALJURY_JOB_STALE_SECONDS="9",
    )
    request.addfinalizer(site.stop)

    def enqueue():
        done = site.command("shell", "-c", ENQUEUE.format(gate))
        assert done.returncode == 0, done.stderr

    def wait_for(*statuses):
        with closing(sqlite3.connect(site.home / "dialjury.sqlite3")) as database:
            query = "SELECT status FROM jobs_job ORDER BY id"
            wait_until(lambda: tuple(row[0] for row in database.execute(query)) == statuses)

    gate.touch()
    with redis_at(port, tmp_path):
        site.serve()
        enqueue()
        wait_for("done")
    gate.unlink()
    with redis_at(port, tmp_path):  # Having connected again, the worker takes one message at most.
        enqueue()
        wait_for("done", "running")
    gate.touch()
    wait_for("done", "done")
    time.sleep(0.3)  # For the acknowledgement, which follows.
    with redis_at(port, tmp_path):
        enqueue()
        wait_for("done", "done", "done")
