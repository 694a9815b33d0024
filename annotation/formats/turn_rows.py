"""A table with a turn per row, or with a user's turn and its reply."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any

from annotation.formats import cells
from annotation.formats.columns import Columns
from annotation.formats.dates import iso_time
from annotation.formats.mapping import unknown_speakers
from annotation.formats.reader import Found
from annotation.formats.shapes import Json, assembled
from dialjury.errors import InputError

Times = list[datetime | None]
Field = tuple[tuple[str, ...], Sequence[Any]]  # A path such as ("labels", "anger"), and each row's.

_BLANK = (None, "")


def dialogs_of_turns(columns: Columns) -> Iterator[Found]:
    table = columns.table
    times = cells.moments(columns) if "time" in columns else []
    numbers = _turn_numbers(columns)
    groups = _groups(columns, times, numbers)
    sides = _sides(columns)
    of_dialogs, of_turns = _fields(columns, groups)
    texts, replies = columns.cells("text" if sides else "user_text"), columns.cells("system_text")
    speakers = columns.cells("speaker")
    for key, rows in groups.items():
        place = table.place(rows[0])
        for order in (numbers, times):
            if order and all(order[row] is not None for row in rows):
                rows.sort(key=order.__getitem__)  # type: ignore[arg-type]
                break
        began = min(filter(None, (times[row] for row in rows)), default=None) if times else None
        entries = []
        for row in rows:
            side = sides[speakers[row]] if sides else "user"
            entry: Json = {"speaker": side, "text": texts[row], "kind": speakers[row]}
            if began and (moment := times[row]) and "start" not in columns:
                entry["start"] = (moment - began).total_seconds()
            for path, values in of_turns:
                _put(entry, path, values[row])
            if replied := entry.pop("values", None):
                entry["answers"] = [{"values": replied}]
            entries += [entry] if sides else _exchange(entry, replies[row], columns)
        if not any(entry.get("start") for entry in entries) and "start" not in columns:
            for entry in entries:  # Every row has the dialog's time, not its own.
                entry.pop("start", None)
        dialog = {"id": key} | assembled(entries)
        if began:
            dialog["started_at"] = iso_time(began)
        for path, values in of_dialogs:
            _put(dialog, path, next((v for row in rows if (v := values[row]) not in _BLANK), None))
        yield place, dialog


def _put(record: Json, path: tuple[str, ...], value: Any) -> None:
    if value not in _BLANK:
        (record.setdefault(path[0], {}) if len(path) > 1 else record)[path[-1]] = value


def _exchange(asked: Json, reply: str, columns: Columns) -> list[Json]:
    """In the order of their columns. Thumbs and miscommunication are about the system's turn."""
    answered: Json = {"speaker": "system", "text": reply}
    _put(answered, ("feedback",), asked.pop("feedback", None))
    label = asked.get("labels", {}).pop("miscommunication", None)
    _put(answered, ("labels", "miscommunication"), label)
    pair = [turn for turn in (asked, answered) if turn["text"] or turn.keys() & {"audio", "labels"}]
    is_system_first = (columns.position("system_text") or 0) < (columns.position("user_text") or 0)
    return pair[::-1] if is_system_first else pair


def _sides(columns: Columns) -> dict[str, str]:
    """By each speaker's name. Empty for a table of exchanges."""
    if "speaker" not in columns or "text" not in columns:
        return {}
    names = columns.cells("speaker")
    sides = {name: columns.mapping.side_of(name) or "" for name in dict.fromkeys(names)}
    if "" in sides:
        raise InputError(f"{columns.table.place(names.index(''))} has no speaker.")
    if unknown := [name for name, side in sides.items() if side in ("", "text")]:
        place = columns.table.place(names.index(unknown[0]))
        raise unknown_speakers(place, unknown, **columns.preview())
    return sides


def _turn_numbers(columns: Columns) -> list[Any]:
    position = columns.position("turn")
    if position is None:
        return []
    numbers = cells.typed(columns, position)
    if any(isinstance(number, str) for number in numbers):  # Names, which give no order.
        columns.roles[position] = "meta"
        return []
    return numbers


def _groups(columns: Columns, times: Times, numbers: list[Any]) -> dict[str, list[int]]:
    """Each dialog's rows, by its id."""
    if "dialog" in columns:
        return _by_id(columns)
    name = columns.table.name
    if columns.mapping.gap_minutes is not None:
        runs = _cut_at_gaps(columns, times, columns.mapping.gap_minutes)
    elif times:
        raise columns.question(
            f"{name} has no column of dialog ids.",
            'Name one with --column "NAME=dialog", or cut the log wherever a caller is silent '
            "for longer than --gap MINUTES.",
        )
    elif "caller" in columns or any(not cells.label_name(columns, p) for p in columns.unassigned):
        raise columns.question(
            f"{name} has no column of dialog ids.",
            'Name one with --column "NAME=dialog". If the file is one dialog, give its other '
            'columns a role, such as --column "NAME=meta".',
        )
    else:
        runs = [[]]
        for row in range(len(columns.table)):
            if row and numbers and (numbers[row] or 0) < (numbers[row - 1] or 0):
                runs.append([])
            runs[-1].append(row)
    # Not from the caller's id, which exports hide.
    digest = cells.digest_of(columns.cells("text"), columns.cells("user_text"), times)
    return {f"{digest}-{number}": rows for number, rows in enumerate(runs, 1)}


def _by_id(columns: Columns) -> dict[str, list[int]]:
    ids = columns.cells("dialog")
    if "" in ids:
        given = [key for key in ids if key]
        # A sheet may give each id once, on its dialog's first row.
        if not ids[0] or len(set(given)) < len(given):
            raise InputError(f"{columns.table.place(ids.index(''))} has no dialog id.")
    groups: dict[str, list[int]] = {}
    key = ""
    for row, cell in enumerate(ids):
        key = cell or key
        groups.setdefault(key, []).append(row)
    return groups


def _cut_at_gaps(columns: Columns, times: Times, minutes: float) -> list[list[int]]:
    table, callers = columns.table, columns.cells("caller")
    if not times:
        raise columns.question(
            f"{table.name} needs a column with the date and time to be cut at gaps.",
            'Name it with --column "NAME=time".',
        )
    if "caller" not in columns and columns.unassigned:
        raise columns.question(
            f"{table.name} is cut per caller, but we found no column of callers.",
            'Name it with --column "NAME=caller". If there is only one caller, give the other '
            'columns a role, such as --column "NAME=meta".',
        )
    by_caller: dict[str, list[tuple[datetime, int]]] = {}
    for row, (caller, moment) in enumerate(zip(callers, times, strict=True)):
        if moment is None or (not caller and "caller" in columns):
            lacking = "caller" if moment else "time"
            raise InputError(f"{table.place(row)} has no {lacking}, so its dialog is unknown.")
        by_caller.setdefault(caller, []).append((moment, row))
    runs = []
    for timed in map(sorted, by_caller.values()):
        runs.append([timed[0][1]])
        for (before, _), (moment, row) in pairwise(timed):
            if (moment - before).total_seconds() > 60 * minutes:
                runs.append([])
            runs[-1].append(row)
    return sorted(runs, key=lambda rows: (times[rows[0]], rows[0]))


def _fields(columns: Columns, groups: dict[str, list[int]]) -> tuple[list[Field], list[Field]]:
    """Those of dialogs and those of turns. A column that varies within a dialog is its turns'."""
    of_dialogs: list[Field] = []
    of_turns: list[Field] = []

    def varying(values: Sequence[Any]) -> list[int] | None:
        each = groups.values()
        return next((rows for rows in each if len({values[r] for r in rows} - {*_BLANK}) > 1), None)

    for position, name in enumerate(columns.table.columns):
        role = columns.roles.get(position, "meta" if name else "")
        values: Sequence[Any] = columns.cells_at(position)
        if label := cells.label_name(columns, position):
            values = cells.typed(columns, position)
            is_of_turns = label in cells.TURN_LABELS.values() or varying(values)
            (of_turns if is_of_turns else of_dialogs).append((("labels", label), values))
        elif role == "rating":
            of_turns.append((("values", name), cells.typed(columns, position)))
        elif role in ("system", "caller", "goal"):
            if rows := varying(values):
                raise columns.question(
                    f"{columns.table.place(rows[0])}: this dialog has more than one “{name}”.",
                    f'If that is not its {role}, say so with --column "{name}=meta".',
                )
            of_dialogs.append(((role,), values))
        elif role in ("start", "end", "confidence"):
            of_turns.append(((role,), cells.numbers(columns, role)))
        elif role in ("barge_in", "feedback"):
            of_turns.append(((role,), cells.flags(columns, role)))
        elif role == "transcript":
            of_turns.append(((role,), values))
        elif role in ("audio", "meta"):
            is_sparse = role == "audio" and "" in values
            path = ("audio",) if role == "audio" else ("meta", name)
            (of_turns if is_sparse or varying(values) else of_dialogs).append((path, values))
    return of_dialogs, of_turns
