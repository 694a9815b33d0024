"""Numbers as people write them in tables: 2.5, 2,5, 1,234.5, 1.234,5, 1 234."""

import math
import re
from collections.abc import Iterable

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."})

_SPELLINGS = str.maketrans({"−": "-", **dict.fromkeys(" \u00a0\u202f\u2009'’", " ")})
_PATTERNS = {
    mark: re.compile(
        rf"[-+]?(?:[1-9]\d{{0,2}}(?:[{group} ]\d{{3}})+|\d*)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def number_in(text: str, decimal_mark: str) -> float | None:
    """The number that `text` spells with this decimal mark, if any."""
    text = text.translate(_SPELLINGS)
    if not _PATTERNS[decimal_mark].fullmatch(text):
        return None
    group = "," if decimal_mark == "." else "."
    try:
        number = float(text.replace(group, "").replace(" ", "").replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def readings(text: str) -> dict[str, float]:
    """The numbers that a text may mean, by the decimal mark that gives each."""
    return {mark: number for mark in ".," if (number := number_in(text, mark)) is not None}


def is_number(text: str) -> bool:
    return bool(readings(text))


def proven_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks without which some of these texts would not be numbers."""
    return {mark for found in map(readings, texts) if len(found) == 1 for mark in found}


def whole(number: float) -> int | float:
    """4.0 as 4. Past 2**53, an integer would claim digits that the float never had."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
