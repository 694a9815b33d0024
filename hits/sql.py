"""Plain SQL for the statements of the worker's cycle, where building a query with the ORM costs
over ten times as much as running it. Columns and conversions still come from the models.

A `where` is always a literal in our code; values go in as parameters.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import JSONField, Model
from django.db.models.base import ModelState

M = TypeVar("M", bound=Model)
PLAIN = {str, int, bool, float, type(None)}


def select(
    model: type[M], where: str, params: Sequence[Any], *, only: str = "", lock: bool = False
) -> list[M]:
    """Instances with every field loaded, or with `only` those named, between spaces."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, names, conversions = _reader(model, only)
    suffix = " FOR UPDATE" if lock and connection.features.has_select_for_update else ""
    with connection.cursor() as cursor:
        cursor.execute(f"{sql} WHERE {where}{suffix}", params)
        rows = [list(row) for row in cursor.fetchall()]
    for row in rows:
        for position, column, convert in conversions:
            row[position] = convert(row[position], column, connection)
    return [_instance(model, names, row) for row in rows]


def by_id(model: type[M], pk: int, *, only: str = "", lock: bool = False) -> M:
    """A row that is known to exist."""
    (found,) = select(model, "id = %s", [pk], only=only, lock=lock)
    return found


def insert(instance: M) -> M:
    fields = [field for field in _fields(type(instance)) if not field.primary_key]
    columns, marks = ", ".join(f'"{field.column}"' for field in fields), placeholders(fields)
    sql = f"INSERT INTO {instance._meta.db_table} ({columns}) VALUES ({marks}) RETURNING id"
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, _values(instance, fields))
        ((instance.pk,),) = cursor.fetchall()
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    return instance


def save(instance: Model, *names: str) -> None:
    fields = [field for field in _fields(type(instance)) if field.name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    sql = f"UPDATE {instance._meta.db_table} SET {changes} WHERE id = %s"
    execute(sql, [*_values(instance, fields), instance.pk])


def execute(sql: str, params: Sequence[Any]) -> int:
    """Returns the number of rows changed."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.rowcount


def one_commit() -> AbstractContextManager[None]:
    """Join several transactions on SQLite, where each commit waits for the disk while it holds
    the only write lock. With row locks, joining them would gain little and could deadlock.
    """
    is_sqlite = connections[DEFAULT_DB_ALIAS].vendor == "sqlite"
    return transaction.atomic() if is_sqlite else nullcontext()


def placeholders(values: Sequence[Any]) -> str:
    return ", ".join(["%s"] * len(values))


def _fields(model: type[Model]) -> Sequence[Any]:
    return model._meta.concrete_fields


def _values(instance: Model, fields: Sequence[Any]) -> list[Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    values = ((field, field.pre_save(instance, True)) for field in fields)
    return [
        value
        if type(value) in PLAIN and not isinstance(field, JSONField)
        else field.get_db_prep_save(value, connection)
        for field, value in values
    ]


def _instance(model: type[M], names: list[str], row: list[Any]) -> M:
    """As `from_db` makes it, but without signals or a descriptor's call for every field."""
    instance = model.__new__(model)
    instance._state = ModelState()
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    vars(instance).update(zip(names, row, strict=True))
    return instance


@cache
def _reader(
    model: type[Model], only: str
) -> tuple[str, list[str], list[tuple[int, Any, Callable[..., Any]]]]:
    connection, table = connections[DEFAULT_DB_ALIAS], model._meta.db_table
    fields = [f for f in _fields(model) if not only or f.primary_key or f.name in only.split()]
    conversions = [
        (position, column, convert)
        for position, column in enumerate(field.get_col(table) for field in fields)
        for convert in connection.ops.get_db_converters(column)
        + column.get_db_converters(connection)
    ]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return f"SELECT {columns} FROM {table}", [field.attname for field in fields], conversions
