"""Tables of answers that we exported ourselves, with what the export did to them undone."""

from dataclasses import replace
from functools import cache
from itertools import compress

from annotation.formats.tables import Table
from dialjury.spreadsheets import as_inert

_MARKS = {"worker", "counted", "seconds", "created_at", "simulated"}
# What a corpus's tables say of the dialog. A question of such a name is `answer:NAME` there.
_OF_THE_DIALOG = {"transcript", "goal", "audio", "meta", "events"}


def recognises(table: Table) -> bool:
    return _MARKS.issubset(table.columns)


def restored(table: Table) -> Table:
    """Without the rows of unrated dialogs, or the apostrophes that keep formulas from running."""
    is_answer = [bool(cell) for cell in table.column("counted")]
    others = _OF_THE_DIALOG if {"dialog", "study"}.issubset(table.columns) else set()
    bare = cache(_bare)
    kept = {
        bare(name): [bare(cell) for cell in compress(cells, is_answer)]
        for name, cells in zip(table.columns, table.cells, strict=True)
        if name not in others
    }
    lines = list(compress(table.lines, is_answer))
    return replace(table, columns=list(kept), cells=list(kept.values()), lines=lines)


def _bare(cell: str) -> str:
    return cell[1:].strip() if cell.startswith("'") and as_inert(cell[1:]) == cell else cell
