"""A file of answers as ratings, without a database."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from annotation.formats.answers import Sheet
from annotation.formats.answers.replies import numbers_of, shape_of, spellings
from annotation.formats.answers.sheet import listed
from annotation.formats.numbers import MISSING, is_number, number_in, whole
from dialjury.errors import InputError
from scoring.stats.ratings import Level, Ratings, make_ratings

NO_RATING = {
    *("cannot tell", "can't tell", "cannot say", "can't say", "don't know", "do not know"),
    *("not applicable", "does not apply"),
}


def ratings_by_question(
    sheet: Sheet, *, level: Level | None, levels: Sequence[str] = (), off_scale: Sequence[str] = ()
) -> dict[str, Ratings]:
    """A blank label is no answer, a blank worker is unknown, and rejected work does not count.

    `levels` declares the scale, lowest first. `off_scale` labels are counted and set aside.
    Among several questions, those without a scale are passed over, and words are nominal.
    """
    for n, detail in enumerate(sheet.details):
        if detail.get("state") == "rejected":
            for cells in sheet.replies.values():
                cells[n] = ""
    if len(sheet.replies) == 1 and level and not sheet.several:
        return {name: _ratings(sheet, name, level, levels, off_scale) for name in sheet.replies}
    shapes = {name: shape_of(sheet, name) for name in sheet.replies}
    rated = [name for name, shape in shapes.items() if shape in ("numbers", "words")]
    # A box that everyone ticks, such as consent, is no rating.
    rated = [name for name in rated if len(set(sheet.replies[name]) - {""}) > 1] or rated
    if not rated:
        raise InputError(f"Only free text or lists were given for {listed(list(shapes))}.")
    found = {}
    for name in rated:
        if shapes[name] == "words" and not levels:
            found[name] = _ratings(sheet, name, "nominal", levels, off_scale)
        elif level:
            found[name] = _ratings(sheet, name, level, levels, off_scale)
        else:
            raise InputError(
                f"Say what the replies to “{name}” are with --scale: nominal, ordinal or interval."
            )
    return found


def _ratings(
    sheet: Sheet, question: str, level: Level, levels: Sequence[str], off_scale: Sequence[str]
) -> Ratings:
    cells = sheet.replies[question]
    spelling = spellings(cells, [*levels, *off_scale])
    if level != "nominal" or levels:  # Among undeclared categories, these are categories too.
        unlisted = set(spelling.values()) - {*levels, *off_scale}
        off_scale = [*off_scale, *filter(_is_no_rating, unlisted)]
    rated = [cell for cell, text in spelling.items() if text not in off_scale]
    words = {spelling[cell] for cell in rated if not is_number(cell)} - set(levels)
    # Among numbers or on a declared scale NA is a missing answer. Among words it may be a label.
    if level != "nominal" or levels or all(word.lower() in MISSING for word in words):
        rated = [cell for cell in rated if spelling[cell] in levels or cell.lower() not in MISSING]
    if not rated:
        raise InputError(f"{sheet.table.name} has no answers to “{question}” that count.")

    labels: dict[str, Any] = {cell: spelling[cell] for cell in rated}
    scale: list[Any] = list(levels)
    if level != "nominal" and all(map(is_number, levels)):
        labels = _numbers(sheet, question, rated)
        scale = [whole(number_in(text, ".") or 0.0) for text in levels]
        if scale not in (sorted(scale), sorted(scale, reverse=True)):
            raise InputError("Give the numbers of a scale in order, from low to high.")
    if stray := next((cell for cell in rated if scale and labels[cell] not in scale), None):
        place = sheet.place(cells.index(stray))
        raise InputError(f"{place}: “{stray[:60]}” is not on the scale ({', '.join(levels)}).")
    labels |= {cell: text for cell, text in spelling.items() if text in off_scale}
    return make_ratings(
        sheet.items,
        [worker or None for worker in sheet.workers],
        pd.Series(list(map(labels.get, cells)), dtype=object),  # A blank must not make 1 a float.
        level=level,
        categories=scale,
        off_scale=off_scale,
    )


def _is_no_rating(label: str) -> bool:
    return label.casefold().replace("’", "'").replace("_", " ") in NO_RATING


def _numbers(sheet: Sheet, question: str, rated: list[str]) -> dict[str, Any]:
    try:
        return numbers_of(sheet, question, rated)
    except InputError as error:
        if all(map(is_number, rated)):
            raise
        raise InputError(
            f"{error} Give words their order with --levels, or set one aside with --off-scale."
        ) from None
