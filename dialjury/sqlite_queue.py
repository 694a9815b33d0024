"""Kombu's SQLAlchemy transport, made fit for a site that runs for months on SQLite."""

import logging
import sqlite3
import time
from functools import cached_property
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy
from kombu.utils.json import dumps, loads

from dialjury.locks import locked

REST_SECONDS = 2

_WAITING = (
    "SELECT m.id, m.payload FROM kombu_message m JOIN kombu_queue q ON q.id = m.queue_id"
    " WHERE q.name = ? ORDER BY m.id LIMIT 1"
)
_TAKE = "DELETE FROM kombu_message WHERE id = ?"
_ADD = (
    "INSERT INTO kombu_message (visible, version, payload, queue_id)"
    " SELECT 1, 1, ?, id FROM kombu_queue WHERE name = ?"
)

logger = logging.getLogger(__name__)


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
        try:
            for pk, payload in self._database.execute(_WAITING, [queue]).fetchall():
                if self._database.execute(_TAKE, [pk]).rowcount:
                    return loads(payload)
        except sqlite3.OperationalError as error:  # A full disk, say. Celery would end on it.
            logger.warning("Messages wait in the queue: %s", error)
            time.sleep(REST_SECONDS)
        raise Empty

    # Its two base classes name the second parameter differently.
    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        if not self._database.execute(_ADD, [dumps(payload), queue]).rowcount:
            super()._put(queue, payload, **kwargs)  # It makes the queue.


class Transport(sqlalchemy.Transport):
    Channel = Channel
    polling_interval = 0.15
