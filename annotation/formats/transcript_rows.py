"""A table with a whole transcript per row. A dialog has several rows where each is a rater's."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from annotation.formats import cells
from annotation.formats.columns import Columns
from annotation.formats.dates import iso_time
from annotation.formats.numbers import MISSING, is_number, readings
from annotation.formats.reader import Found
from annotation.formats.shapes import Json, filled, present
from annotation.formats.transcripts import dialog_in, sides_in
from dialjury.errors import InputError

_NAME_ENDING = re.compile(r"( ?\(\d+\))?(\.\w+)?$")  # Browsers number a second download.


def dialogs_of_transcripts(columns: Columns) -> Iterator[Found]:
    table, texts = columns.table, columns.cells("conversation")
    lines = (line for text in dict.fromkeys(texts) for line in text.split("\n"))
    sides = sides_in(lines, columns.mapping, table.name, **columns.preview())
    times = cells.moments(columns) if "time" in columns else [None] * len(table)
    scales = [p for p in columns.unassigned if _is_a_scale(columns.cells_at(p))]
    groups, are_forms = _groups(columns, scales)
    rated = [p for p, role in columns.roles.items() if role == "rating"]
    rated += scales if are_forms else []
    replies = {columns.name(p): cells.typed(columns, p) for p in sorted(rated)}
    labels, meta = {}, {}
    for position, name in enumerate(table.columns):
        if position not in rated and (label := cells.label_name(columns, position)):
            labels[label] = cells.typed(columns, position)
        elif name and position not in rated and columns.roles.get(position, "meta") == "meta":
            meta[name] = columns.cells_at(position)
    plain = {role: columns.cells(role) for role in ("system", "caller", "goal", "audio")}
    workers = columns.cells("worker")
    if are_forms and "dialog" not in columns and "system" not in columns:  # A file per system.
        plain["system"] = [_NAME_ENDING.sub("", table.name.rpartition("/")[2], 1)] * len(table)
    # What differs between a dialog's forms, such as a comment, is about the form.
    of_forms = {
        name: meta.pop(name)
        for name, values in list(meta.items())
        if rated and any(len({values[row] for row in rows}) > 1 for rows in groups.values())
    }
    for key, rows in groups.items():
        first = rows[0]
        for row in rows[1:]:
            if any(v[row] != v[first] for v in (texts, *plain.values(), *labels.values())):
                raise InputError(
                    f"{table.place(row)} has the id “{key}” of line {table.lines[first]}, but "
                    "another transcript, label, caller or system. Give each dialog its own id."
                )
        dialog = dialog_in(texts[first].split("\n"), sides)
        if not dialog["turns"]:
            raise InputError(f"{table.place(first)} has no turns, such as “User: hello”.")
        answers = [
            present(values=values, worker=workers[row] or None, meta=_at(of_forms, row))
            for row in rows
            if (values := _at(replies, row))
        ]
        moment = times[first]
        dialog |= (_at(plain, first) or {}) | present(
            id=key,
            started_at=iso_time(moment) if moment else None,
            labels=_at(labels, first),
            meta=filled(dialog.get("meta", {}) | (_at(meta, first) or {})),
            answers=answers or None,
        )
        yield table.place(first), dialog


def _at(fields: dict[str, list[Any]], row: int) -> Json | None:
    return filled({name: values[row] for name, values in fields.items()})


def _is_a_scale(column: list[str]) -> bool:
    """A stray word among the points does not stop it from being one."""
    counts = Counter(cell for cell in column if cell.lower() not in MISSING)
    points = (cell for cell in counts if any(0 <= n <= 10 for n in readings(cell).values()))
    numbers = (cell for cell in counts if is_number(cell))
    n_points = sum(counts[cell] for cell in points)
    return n_points == sum(counts[cell] for cell in numbers) > 0.8 * counts.total()


def _groups(columns: Columns, scales: list[int]) -> tuple[dict[str, list[int]], bool]:
    """Each dialog's rows by its id, and whether the rows are raters' forms."""
    has_ids, texts = "dialog" in columns, columns.cells("conversation")
    keys: list[Any] = columns.cells("dialog")
    if has_ids and "" in keys:
        raise InputError(f"{columns.table.place(keys.index(''))} has no dialog id.")
    if not has_ids:
        keys = list(zip(texts, columns.cells("system"), columns.cells("caller"), strict=True))
    # Two short calls may well have the same words, and each its own label.
    may_be_forms = has_ids or any(not cells.label_name(columns, p) for p in scales)
    are_forms = "worker" in columns or "rating" in columns
    are_forms |= bool(scales) and may_be_forms and len(set(keys)) < len(keys)
    groups: dict[Any, list[int]] = {}
    for row, key in enumerate(keys):
        groups.setdefault(key if has_ids or are_forms else row, []).append(row)
    if has_ids:
        return groups, are_forms
    digest = cells.digest_of(keys[rows[0]] for rows in groups.values())
    return {f"{digest}-{n}": rows for n, rows in enumerate(groups.values(), 1)}, are_forms
