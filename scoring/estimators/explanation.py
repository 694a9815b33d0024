"""What an estimator tells its page about itself: sections of plain data, stored as JSON.

The page draws a section with the template `runs/sections/KIND.html`, so a new kind of picture
is a function here and a template there.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Section = dict[str, Any]
MAX_POINTS = 500
# A word is named only if so many dialogs have it. A rarer one may be somebody's name.
MIN_DIALOGS_PER_WORD = 5


def text(title: str, note: str) -> Section:
    return {"kind": "text", "title": title, "note": note}


def table(
    title: str, columns: Sequence[str], rows: Iterable[Sequence[str | float | None]], note: str = ""
) -> Section:
    return {
        "kind": "table",
        "title": title,
        "note": note,
        "columns": list(columns),
        "rows": [[_storable(cell) for cell in row] for row in rows],
    }


def left_out(reasons: Sequence[tuple[str, str]]) -> list[Section]:
    """A table of features' titles and why each is unused, if there are any."""
    return [table("Features left out", ["Feature", "Why"], reasons)] if reasons else []


def _storable(cell: str | float | None) -> str | float | None:
    """JSON has no NaN."""
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def lines(
    title: str,
    series: Mapping[str, Iterable[tuple[float, float]]],
    x_label: str,
    y_label: str,
    note: str = "",
) -> Section:
    """Up to four named lines through their points."""
    return {
        "kind": "lines",
        "title": title,
        "note": note,
        "series": [[name, [[float(x), float(y)] for x, y in xy]] for name, xy in series.items()],
        "x_label": x_label,
        "y_label": y_label,
    }


def bars(title: str, labels: Iterable[str], values: Iterable[float], note: str = "") -> Section:
    """Horizontal bars either side of zero, in the order given."""
    return {
        "kind": "bars",
        "title": title,
        "note": note,
        "labels": list(labels),
        "values": [float(value) for value in values],
    }


def scatter(
    title: str, rated: Iterable[float], predicted: Iterable[float], note: str = ""
) -> Section:
    """An even sample of the points, on two equal axes."""
    points = [[float(x), float(y)] for x, y in zip(rated, predicted, strict=True)]
    points = points[:: len(points) // MAX_POINTS + 1]
    return {"kind": "scatter", "title": title, "note": note, "points": points}


def tree(title: str, root: dict[str, Any], note: str = "") -> Section:
    """`root` is from `trees.Tree.picture`."""
    return {"kind": "tree", "title": title, "note": note, "root": root}
