"""A trained model's stored figures and sections, made ready for its page."""

from typing import Any, NamedTuple

from scoring.charts.bars import Bar, bar_chart
from scoring.charts.curves import line_chart, scatter_chart
from scoring.estimators.explanation import Section
from scoring.models import Run

# The first that a run has is its headline.
METRICS = {
    "r2": ("R²", "the share of the ratings' variance that it explains; 1 is perfect"),
    "mae": ("Mean error", "how far a prediction is from its rating, on average"),
    "rmse": ("RMS error", "like the mean error, but large misses count for more"),
    "uar": ("UAR", "the share that it gets right of each class, averaged"),
    "auc": ("AUC", "how often it ranks two cases of different classes rightly"),
    "accuracy": ("Accuracy", "the share of all decisions that are right"),
    "macro_f1": ("Macro F1", "precision and recall in one, averaged over the classes"),
}
# A headline that is no further above the baseline's is not worth relying on.
MIN_GAIN = 0.03


class Figure(NamedTuple):
    title: str
    meaning: str
    value: float
    baseline: float
    interval: list[float] | None
    paradise: float | None
    ceiling: float | None


def figures(run: Run) -> list[Figure]:
    return [
        Figure(
            *words,
            run.metrics[name],
            run.baseline[name],
            run.intervals.get(name),
            run.paradise.get(name),
            run.ceiling.get(name),
        )
        for name, words in METRICS.items()
        if name in run.metrics
    ]


def beats_baseline(run: Run) -> bool:
    headline = figures(run)[0]
    return headline.value > max(headline.baseline, 0) + MIN_GAIN


def drawn(section: Section) -> Section:
    """The section with its `template`, and with what that needs in order to draw it."""
    more: dict[str, Any] = {"template": f"runs/sections/{section['kind']}.html"}
    if section["kind"] == "bars":
        pairs = zip(section["labels"], section["values"], strict=True)
        sign = "+" if min(section["values"], default=0) < 0 else ""
        bars = (Bar(label, value, f"{value:{sign}.2f}") for label, value in pairs)
        more["chart"] = bar_chart(bars, title=section["title"])
    elif section["kind"] == "scatter":
        more["chart"] = scatter_chart(
            section["points"], title=section["title"], x_label="Rated", y_label="Predicted"
        )
    elif section["kind"] == "lines":
        words = {name: section[name] for name in ("title", "x_label", "y_label")}
        more["chart"] = line_chart(dict(section["series"]), **words)
    elif section["kind"] == "table":
        rows = [[_cell(value) for value in row] for row in section["rows"]]
        kinds = [is_number for _, is_number in rows[0]] if rows else []
        more |= {"rows": rows, "columns": list(zip(section["columns"], kinds, strict=False))}
    return section | more


def _cell(value: str | float | None) -> tuple[str, bool]:
    """The text, and whether it belongs in a column of numbers."""
    if isinstance(value, str):
        return value, False
    if value is None:
        return "–", True
    return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}", True
