"""Answers that come as a table of item, worker and label."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from annotation.formats.numbers import MISSING, number_in
from annotation.formats.tables import Table, read_table
from dialjury.errors import InputError
from scoring.stats.ratings import Level, Ratings, make_ratings

COLUMNS = {
    "item": ("item", "item_id", "task", "task_id"),
    "worker": ("worker", "worker_id", "rater", "annotator"),
    "label": ("label", "answer", "rating"),
}
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0{1,2}")


def read_ratings(
    path: Path, *, level: Level, levels: Sequence[str] = (), off_scale: Sequence[str] = ()
) -> Ratings:
    """A blank label is no answer, and a blank worker is unknown.

    `levels` declares the scale, lowest first. `off_scale` labels are counted and set aside.
    """
    table = read_table(path, expected=[name for names in COLUMNS.values() for name in names])
    items, workers, cells = (table.column(*names) for names in COLUMNS.values())
    if "" in items:
        raise InputError(f"{table.place(items.index(''))}: the item is blank.")
    spelling = _spellings(cells, [*levels, *off_scale])
    rated = [cell for cell, text in spelling.items() if text not in off_scale]
    words = {spelling[cell] for cell in rated if not _is_number(cell)} - set(levels)
    # Among numbers or on a declared scale NA is a missing answer. Among words it may be a label.
    if level != "nominal" or levels or all(word.lower() in MISSING for word in words):
        rated = [cell for cell in rated if spelling[cell] in levels or cell.lower() not in MISSING]
    if not rated:
        raise InputError(f"{table.name} has no answers.")

    labels: dict[str, Any] = {cell: spelling[cell] for cell in rated}
    scale: list[Any] = list(levels)
    if level != "nominal" and all(map(_is_number, levels)):
        labels = _numbers(table, cells, rated)
        scale = [_whole(number_in(text, ".") or 0.0) for text in levels]
        if scale not in (sorted(scale), sorted(scale, reverse=True)):
            raise InputError("Give the numbers of a scale in order, from low to high.")
    if stray := next((cell for cell in rated if scale and labels[cell] not in scale), None):
        place = table.place(cells.index(stray))
        raise InputError(f"{place}: “{stray[:60]}” is not on the scale ({', '.join(levels)}).")
    labels |= {cell: text for cell, text in spelling.items() if text in off_scale}
    return make_ratings(
        items,
        [worker or None for worker in workers],
        pd.Series(list(map(labels.get, cells)), dtype=object),  # A blank must not make 1 a float.
        level=level,
        categories=scale,
        off_scale=off_scale,
    )


def _spellings(cells: list[str], declared: list[str]) -> dict[str, str]:
    """One label for `Yes` and `yes`, or `1` and `1.0`: as declared, or as most often written."""
    counts = Counter(cells)
    del counts[""]
    plain = {cell: m[1] if (m := _WHOLE_NUMBER.fullmatch(cell)) else cell for cell in counts}
    by_use = sorted(counts, key=lambda cell: (counts[cell], cell))
    usual = {text.casefold(): text for text in [*map(plain.__getitem__, by_use), *declared]}
    return {
        cell: cell if cell in declared else usual[text.casefold()] for cell, text in plain.items()
    }


def _numbers(table: Table, cells: list[str], rated: list[str]) -> dict[str, Any]:
    line_of = dict(zip(reversed(cells), reversed(table.lines), strict=True))
    rows, lines = [[cell] for cell in rated], [line_of[cell] for cell in rated]
    try:
        numbers = replace(table, columns=["label"], rows=rows, lines=lines).numbers("label")
    except InputError as error:
        if all(map(_is_number, rated)):
            raise
        raise InputError(
            f"{error} Give words their order with --levels, or set one aside with --off-scale."
        ) from None
    return {cell: _whole(n) for cell, n in zip(rated, numbers, strict=True) if n is not None}


def _is_number(text: str) -> bool:
    return any(number_in(text, mark) is not None for mark in ".,")


def _whole(number: float) -> float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
