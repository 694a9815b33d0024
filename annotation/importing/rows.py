"""Reading and writing many rows at a time, and holding them on disk until they can be written."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO, Any, TypeVar

import orjson
from django.db import connection, models

from annotation.formats.storable import storable_json

T = TypeVar("T")

_N_IN_GROUP = 200


def chunks(values: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk


def to_json(value: object) -> str:
    return storable_json(value).decode()


def raw_rows(rows: models.QuerySet[Any, Any]) -> Iterator[tuple[Any, ...]]:
    """A `values_list` as the database gives it. Django's converters take longer than the query."""
    batches: Any = rows.query.get_compiler(connection=connection).execute_sql(
        chunked_fetch=True, chunk_size=10_000
    )
    return chain.from_iterable(batches)


def insert_rows(
    model: type[models.Model], names: Sequence[str], rows: Sequence[tuple[Any, ...]], **same: Any
) -> None:
    """Insert rows of database-ready values; the other fields take `same`, or their defaults.

    `bulk_create` spends several times as long on model instances as the database does on rows.
    """
    fields = {field.name: field for field in model._meta.fields if not field.primary_key}
    others = [field for name, field in fields.items() if name not in names]
    template = model(**same)
    tail = tuple(f.get_db_prep_save(f.pre_save(template, True), connection) for f in others)
    quote = connection.ops.quote_name
    columns = [quote(str(field.column)) for field in (*(fields[n] for n in names), *others)]
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(columns)})"
    n_grouped = len(rows) - len(rows) % _N_IN_GROUP if connection.vendor == "sqlite" else 0
    with connection.cursor() as cursor:
        if n_grouped:
            # SQLite pays per statement and per bound value, so a group shares both.
            group = ", ".join([_marks(len(names))] * _N_IN_GROUP)
            shared = ", %s" * len(tail)
            cursor.executemany(
                f"{insert} SELECT *{shared} FROM (VALUES {group})",
                [
                    (*tail, *chain.from_iterable(rows[start : start + _N_IN_GROUP]))
                    for start in range(0, n_grouped, _N_IN_GROUP)
                ],
            )
        rest = [row + tail for row in rows[n_grouped:]]
        cursor.executemany(f"{insert} VALUES {_marks(len(columns))}", rest)


def _marks(n_values: int) -> str:
    return f"({', '.join(['%s'] * n_values)})"


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """An import makes millions of small containers and no cycles, which need no frequent checks."""
    before = gc.get_threshold()
    gc.set_threshold(200_000, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)


class Spool:
    """JSON values by number, in a temporary file, so that memory does not grow with an import."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        return ((number, self.get(number)) for number in self._offsets)

    def get(self, number: int) -> Any:
        if number not in self._offsets:
            return None
        self._file.seek(self._offsets[number])
        return orjson.loads(self._file.readline())

    def put(self, number: int, text: str) -> None:
        self._offsets[number] = self._file.seek(0, 2)
        self._file.write(text.encode() + b"\n")
