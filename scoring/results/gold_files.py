"""Known answers that come as a table of item and label, beside a file of answers."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from annotation.formats.answers.sheet import ITEM, TURN, with_turns
from annotation.formats.files import File
from annotation.formats.tables import read_table
from dialjury.errors import InputError
from scoring.stats.ratings import Ratings

LABEL = ("gold", "truth", "label", "answer", "rating")


def with_gold_file(ratings: Ratings, source: Path | File) -> Ratings:
    """The answers to those items tell about their workers, and the items keep the known label."""
    table = read_table(source, expected=[*ITEM, *LABEL])
    items, cells = table.column(*ITEM), table.column(*LABEL)
    if table.find(*TURN) is not None:
        items = with_turns(items, table.column(*TURN))
    by_text = {_spelled(label): label for label in ratings.categories.tolist()}
    is_number = ratings.is_numeric or all(text.lstrip("-").isdecimal() for text in by_text)
    numbers = table.numbers(*LABEL) if is_number else [None] * len(cells)
    answered, known = set(ratings.items), dict[Any, Any]()
    for row, (item, cell, number) in enumerate(zip(items, cells, numbers, strict=True)):
        if item not in answered or not cell or (is_number and number is None):
            continue
        text = _spelled(cell if number is None or _spelled(cell) in by_text else number)
        label = by_text.get(text, number if ratings.level in ("interval", "ratio") else None)
        if label is None:
            raise InputError(
                f"{table.place(row)}: nobody answered “{cell[:60]}”. If it is a label, list the "
                "scale with --levels."
            )
        if known.setdefault(item, label) != label:
            raise InputError(f"{table.place(row)}: the item “{item[:60]}” has two gold labels.")
    if not known:
        raise InputError(f"{table.name} has no label for any item that was answered.")
    right = pd.Series(ratings.items).map(known).to_numpy()[ratings.item]
    used = pd.notna(right) & (ratings.worker >= 0)
    workers, given = ratings.workers[ratings.worker[used]], ratings.categories[ratings.code[used]]
    return replace(ratings.with_gold(workers, given, right[used]), decided=known)


def _spelled(label: float | str) -> str:
    return label.casefold() if isinstance(label, str) else f"{label:.15g}"
