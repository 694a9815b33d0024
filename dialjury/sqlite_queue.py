"""Kombu's SQLAlchemy transport, made fit for a site that runs for months on SQLite."""

from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy
from kombu.utils.json import loads

_WAITING = (
    "SELECT m.id, m.payload FROM kombu_message m JOIN kombu_queue q ON q.id = m.queue_id"
    " WHERE q.name = ? ORDER BY m.id LIMIT 1"
)


class Channel(sqlalchemy.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        # Kombu keeps delivered rows for ever and takes the write lock for every poll. A plain
        # read is cheap enough to poll often, and deleting the row is what claims it.
        connection = self.session.get_bind().raw_connection()
        try:
            for pk, payload in connection.execute(_WAITING, [queue]).fetchall():
                claimed = connection.execute("DELETE FROM kombu_message WHERE id = ?", [pk])
                connection.commit()
                if claimed.rowcount:
                    return loads(payload)
        finally:
            connection.close()
        raise Empty


class Transport(sqlalchemy.Transport):
    Channel = Channel
    polling_interval = 0.1
