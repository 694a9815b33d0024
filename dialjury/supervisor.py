"""Runs the embedded site's processes, and starts again any that dies."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from dialjury.errors import InputError

GRACE_SECONDS = 3
# A failure this early is the setup's, and would only repeat. A later one may pass, as a full disk
# does, and must not take the pages from workers who are answering.
STARTING_SECONDS = 30
REST_SECONDS = 5
PARTS = ("web", "worker", "training", "schedule")
_PR_SET_PDEATHSIG = 1
# With a heap for each thread, and Arrow's own besides, every heap keeps its largest job's memory.
_ONE_HEAP = {"MALLOC_ARENA_MAX": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}

logger = logging.getLogger(__name__)


def site_processes(host: str, port: int, parts: Iterable[str]) -> dict[str, list[str]]:
    python = [sys.executable, "-P", "-m"]  # -P: a stray `hits.py` in this folder is not ours.
    celery = [*python, "celery", "--quiet", "--app=dialjury.celery"]
    worker = [*celery, "worker", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    commands = {
        "web": [
            *(*python, "granian", "dialjury.wsgi:application", "--interface=wsgi"),
            *(f"--host={host}", f"--port={port}", "--workers=2", "--blocking-threads=4"),
            *("--backpressure=512", "--respawn-failed-workers", "--workers-kill-timeout=2"),
            "--log-level=error",
        ],
        "worker": [*worker, "--queues=default", "--pool=threads", "--concurrency=4"],
        # Training has a process of its own, so that it never delays a payment or an import.
        "training": [*worker, "--queues=training", "--pool=solo"],
        "schedule": [*celery, "beat"],
    }
    return {part: commands[part] for part in parts}


def _start(command: list[str]) -> subprocess.Popen[bytes]:
    def end_with_parent() -> None:
        # Otherwise a `serve` that is killed outright leaves its port taken.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)

    return subprocess.Popen(
        command,
        env={**_ONE_HEAP, **os.environ},
        process_group=0,
        preexec_fn=end_with_parent if sys.platform == "linux" else None,
    )


def _end_group(process: subprocess.Popen[bytes]) -> None:
    """A killed web server's own workers would otherwise live on, and keep its port."""
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies.
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Supervisor:
    def __init__(self, commands: dict[str, list[str]]) -> None:
        self.commands = commands
        self.processes = {name: _start(command) for name, command in commands.items()}
        self.stopping = threading.Event()
        self._started_at = time.monotonic()

    def watch(self) -> None:
        while not self.stopping.wait(1):
            self.revive()

    def revive(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is not None and not self.stopping.is_set():
                if process.returncode > 0:  # It failed; it was not killed.
                    if time.monotonic() - self._started_at < STARTING_SECONDS:
                        raise InputError(f"The {name} process failed; its own message is above.")
                    if self.stopping.wait(REST_SECONDS):
                        return
                logger.warning("The %s process stopped; starting it again", name)
                _end_group(process)
                self.processes[name] = _start(self.commands[name])

    def stop(self) -> None:
        for process in self.processes.values():
            process.terminate()
        for process in self.processes.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(GRACE_SECONDS)
            _end_group(process)  # A job that it held is resent at the next start.


@contextmanager
def supervised(commands: dict[str, list[str]]) -> Iterator[Supervisor]:
    supervisor = Supervisor(commands)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: supervisor.stopping.set())
    try:
        yield supervisor
    finally:
        supervisor.stop()
