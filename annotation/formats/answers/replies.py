"""What the cells of a column of replies say: numbers, words, lists of words, or free text."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from annotation.formats.answers.sheet import Sheet
from annotation.formats.numbers import MISSING, is_number, whole
from annotation.formats.storable import json_in

MAX_CATEGORIES = 50
MAX_CATEGORY_LENGTH = 200

_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0{1,2}")


def shape_of(sheet: Sheet, question: str) -> str:
    """`several`, `numbers`, `words` or `text`. Numbers may have a few words among them."""
    if question in sheet.several:
        return "several"
    counts = Counter(sheet.replies[question])
    counts = Counter({cell: n for cell, n in counts.items() if cell.lower() not in MISSING})
    words = [cell for cell in counts if not is_number(cell)]
    if len(words) < len(counts) and sum(map(counts.__getitem__, words)) * 2 <= counts.total():
        return "numbers"
    options = {option for cell in words for option in ticked(cell)}
    if len(options) > MAX_CATEGORIES or any(len(o) > MAX_CATEGORY_LENGTH for o in options):
        return "text"
    if any(re.search(r"\S\|\S", cell) for cell in words):
        return "several"
    # People who choose from a list soon repeat each other, and people who write do not.
    return "text" if len(words) >= 8 and len(words) > 0.7 * counts.total() else "words"


def ticked(cell: str, separators: str = "|") -> list[str]:
    """The options in a JSON list, or between separators."""
    try:
        parts = json_in(cell) if cell.startswith("[") else re.split(f"[{separators}]", cell)
    except ValueError:
        parts = [cell]
    return [text for part in parts if (text := str(part).strip())]


def spellings(cells: Sequence[str], declared: Collection[str] = ()) -> dict[str, str]:
    """One label for `Yes` and `yes`, or `1` and `1.0`: as declared, or as most often written."""
    counts = Counter(cells)
    del counts[""]
    plain = {cell: m[1] if (m := _WHOLE_NUMBER.fullmatch(cell)) else cell for cell in counts}
    by_use = sorted(counts, key=lambda cell: (counts[cell], cell))
    usual = {text.casefold(): text for text in [*map(plain.__getitem__, by_use), *declared]}
    return {
        cell: cell if cell in declared else usual[text.casefold()] for cell, text in plain.items()
    }


def numbers_of(sheet: Sheet, question: str, wanted: Sequence[str]) -> dict[str, Any]:
    """These cells of a question as numbers, read with the decimal mark that they all fit."""
    row_of = dict(zip(reversed(sheet.replies[question]), reversed(sheet.rows), strict=True))
    cells, lines = [list(wanted)], [sheet.table.lines[row_of[c]] for c in wanted]
    numbers = replace(sheet.table, columns=["label"], cells=cells, lines=lines).numbers("label")
    return {cell: whole(n) for cell, n in zip(wanted, numbers, strict=True) if n is not None}
