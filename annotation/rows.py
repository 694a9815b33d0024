"""Reading and writing many rows at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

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
