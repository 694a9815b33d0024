"""Kombu's SQLAlchemy transport, made fit for a site that runs for months on SQLite."""

import sqlite3
from functools import cached_property
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy
from kombu.utils.json import dumps, loads

from dialjury.locks import locked

_WAITING = (
    "SELECT m.id, m.payload FROM kombu_message m JOIN kombu_queue q ON q.id = m.queue_id"
    " WHERE q.name = ? ORDER BY m.id LIMIT 1"
)
_ADD = (
    "INSERT INTO kombu_message (visible, version, payload, queue_id)"
    " SELECT 1, 1, ?, id FROM kombu_queue WHERE name = ?"
)


class Channel(sqlalchemy.Channel):
    @cached_property
    def _database(self) -> sqlite3.Connection:
        """Through SQLAlchemy, polls and scheduled messages would be most of an idle site's load."""
        path = self.session.get_bind().url.database
        return sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)

    # Kombu makes its tables and queues under a lock that only threads share.
    def _open(self) -> Any:
        with locked("queue tables"):
            return super()._open()

    def _get_or_create(self, queue: str) -> Any:
        with locked("queue names"):
            return super()._get_or_create(queue)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        # Kombu keeps delivered rows for ever and takes the write lock for every poll. A plain
        # read is cheap enough to poll often, and deleting the row is what claims it.
        for pk, payload in self._database.execute(_WAITING, [queue]).fetchall():
            if self._database.execute("DELETE FROM kombu_message WHERE id = ?", [pk]).rowcount:
                return loads(payload)
        raise Empty

    # Its two base classes name the second parameter differently.
    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        if not self._database.execute(_ADD, [dumps(payload), queue]).rowcount:
            super()._put(queue, payload, **kwargs)  # It makes the queue.


class Transport(sqlalchemy.Transport):
    Channel = Channel
    polling_interval = 0.15
