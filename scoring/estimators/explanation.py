"""What an estimator tells its page about itself: sections of plain data, stored as JSON.

The page draws a section with the template `runs/sections/KIND.html`, so a new kind of picture
is a function here and a template there.
"""

from collections.abc import Iterable, Sequence
from typing import Any

Section = dict[str, Any]
MAX_POINTS = 500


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
        "rows": [list(row) for row in rows],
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
