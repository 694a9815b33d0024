"""A dialog table's cells as values: times, flags, labels and the rest."""

import re
from collections.abc import Iterable
from datetime import datetime
from hashlib import sha256
from typing import Any

from annotation.formats.columns import Columns
from annotation.formats.dates import AmbiguousDate, moment_in, proven_order
from annotation.formats.mapping import date_question
from annotation.formats.numbers import MISSING, is_number, whole
from annotation.formats.tables import column_key
from dialjury.errors import InputError

DIALOG_LABELS = {"satisfaction": "satisfaction", "tasksuccess": "task_success", "gender": "gender"}
TURN_LABELS = {
    "turnsatisfaction": "turn_satisfaction",
    "miscommunication": "miscommunication",
    "anger": "anger",
    "asrerror": "asr_error",
}
_SECONDS = re.compile(r"\d{1,4}([.,]\d+)?")
_FLAGS = {
    **dict.fromkeys(["1", "true", "yes", "y", "up", "👍"], True),
    **dict.fromkeys(["0", "-1", "false", "no", "n", "down", "👎"], False),
}


def label_name(columns: Columns, position: int) -> str | None:
    """The name of the label that a column holds, if it is a target's or is mapped as one."""
    name = columns.name(position)
    usual = (DIALOG_LABELS | TURN_LABELS).get(column_key(name))
    role = columns.roles.get(position)
    return usual or name if role == "label" else None if role else usual


def typed(columns: Columns, position: int) -> list[Any]:
    """Numbers if the whole column has them, or else text. None stands for a blank."""
    cells = columns.cells_at(position)
    if all(cell.lower() in MISSING or is_number(cell) for cell in set(cells)):
        found = columns.table.numbers(columns.name(position))
        return [None if number is None else whole(number) for number in found]
    return [None if cell.lower() in MISSING else cell for cell in cells]


def numbers(columns: Columns, role: str) -> list[float | None]:
    position = columns.position(role)
    assert position is not None
    return columns.table.numbers(columns.name(position))


def flags(columns: Columns, role: str) -> list[bool | None]:
    cells = columns.cells(role)
    for cell in dict.fromkeys(cells):
        if cell.lower() not in _FLAGS and cell.lower() not in MISSING:
            place = columns.table.place(cells.index(cell))
            raise InputError(f"{place}: {role} should be true or false, but is “{cell[:60]}”.")
    return [_FLAGS.get(cell.lower()) for cell in cells]


def moments(columns: Columns) -> list[datetime | None]:
    """The time column, with the date from a column of its own where it has none."""
    cells = columns.cells("time")
    if (day := columns.table.find("date")) in columns.unassigned and _are_clock_times(cells):
        columns.roles[day] = "day"
        pairs = zip(columns.cells_at(day), cells, strict=True)
        cells = [f"{date.removesuffix('T00:00:00')} {time}".strip() for date, time in pairs]
    texts = [text for text in dict.fromkeys(cells) if text.lower() not in MISSING]
    order = columns.mapping.date_order or proven_order(texts)
    found = {}
    for text in texts:
        try:
            found[text] = moment_in(text, order)
        except ValueError as error:
            place = columns.table.place(cells.index(text))
            if isinstance(error, AmbiguousDate):
                raise date_question(place, text, **columns.preview()) from None
            raise InputError(f"{place}: “{text[:60]}” {error}.") from None
    return [found.get(text) for text in cells]


def drop_undated_time(columns: Columns) -> None:
    """A column that is only named `time` may hold a clock's time or seconds. That is metadata."""
    position = columns.position("time")
    if position is None or "time" in columns.mapping.columns.values():
        return
    cells = [cell for cell in columns.cells_at(position)[:200] if cell]
    is_clock = _are_clock_times(cells) and columns.table.find("date") is None
    if is_clock or all(map(_SECONDS.fullmatch, cells)):
        columns.roles[position] = "meta"


def digest_of(*parts: Iterable[object]) -> str:
    """Names what a table says, however it was saved."""
    digest = sha256()
    for part in parts:
        digest.update("\0".join(map(str, part)).encode())
    return digest.hexdigest()[:12]


def _are_clock_times(cells: list[str]) -> bool:
    return all(":" in cell[:3] for cell in cells if cell)
