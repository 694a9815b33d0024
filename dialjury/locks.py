"""Locks that hold for every process of a site, on any machine, and end with their process."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import DatabaseError, connection
from filelock import FileLock, Timeout

POLL_SECONDS = 0.05


@contextmanager
def locked(name: str, waiting: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Waits its turn, calling `waiting` meanwhile, which may give up by raising."""
    while True:
        with attempt(name) as is_held:
            if is_held:
                yield
                return
        waiting()
        time.sleep(POLL_SECONDS)


@contextmanager
def attempt(name: str) -> Iterator[bool]:
    """Takes the lock if it is free, and says whether it was."""
    digest = hashlib.sha256(name.encode()).digest()[:8]
    # SQLite's processes share a machine. PostgreSQL's share only the database.
    with (_in_postgresql if connection.vendor == "postgresql" else _in_a_file)(digest) as is_held:
        yield is_held


@contextmanager
def _in_postgresql(digest: bytes) -> Iterator[bool]:
    number = int.from_bytes(digest, signed=True)
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s)", [number])
        (is_held,) = cursor.fetchone()
    try:
        yield is_held
    finally:
        if is_held:
            with (
                suppress(DatabaseError),
                connection.cursor() as cursor,
            ):  # It ends with the session.
                cursor.execute("SELECT pg_advisory_unlock(%s)", [number])


@contextmanager
def _in_a_file(digest: bytes) -> Iterator[bool]:
    lock = FileLock(settings.HOME / "locks" / f"{digest.hex()}.lock")
    with suppress(Timeout):
        lock.acquire(blocking=False)
    try:
        yield lock.is_locked
    finally:
        lock.release()
