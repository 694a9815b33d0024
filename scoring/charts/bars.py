"""Charts that read as tables: bars and heat maps."""

from collections.abc import Iterable, Mapping, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from scoring.charts.axis import Axis

MAX_HEAD_LENGTH = 6


class Bar(NamedTuple):
    """One row of a chart. `text` is the figure beside it; `low` and `high` draw a whisker."""

    label: str
    value: float
    text: str = ""
    low: float | None = None
    high: float | None = None
    muted: bool = False


def bar_chart(bars: Iterable[Bar], *, title: str, maximum: float = 0) -> SafeString:
    """Horizontal bars from zero, which reach left for negative values. It reads as a table."""
    bars = list(bars)
    ends = [end for bar in bars for end in (bar.value, bar.low, bar.high) if end is not None]
    axis = Axis(min([0, *ends]), max([maximum, *ends]))
    rows = format_html_join(
        "",
        '<tr><th scope="row">{}</th><td class="chart-plot"><svg aria-hidden="true">{}</svg></td>'
        '<td class="chart-figure">{}</td></tr>',
        ((bar.label, _marks(bar, axis), bar.text or f"{bar.value:.3g}") for bar in bars),
    )
    return format_html('<table class="chart-bars" aria-label="{}">{}</table>', title, rows)


def bar_columns(columns: Mapping[str, Sequence[Bar]], *, title: str) -> SafeString:
    """Charts of counts side by side under their headings, sharing the first one's labels."""
    cell = '<td class="chart-plot"><svg aria-hidden="true">{}</svg></td><td class="num">{}</td>'
    axes = [Axis(0, max((bar.value for bar in bars), default=0)) for bars in columns.values()]

    def cells(bars: Sequence[Bar]) -> SafeString:
        drawn = ((_marks(bar, axis), bar.text) for bar, axis in zip(bars, axes, strict=True))
        return format_html_join("", cell, drawn)

    return format_html(
        '<table class="chart-bars chart-columns" aria-label="{}"><colgroup><col>{}</colgroup>'
        "<thead><tr><td></td>{}</tr></thead><tbody>{}</tbody></table>",
        title,
        SafeString('<col><col class="chart-figure">' * len(columns)),
        format_html_join("", '<th scope="col" colspan="2">{}</th>', zip(columns)),
        format_html_join(
            "",
            '<tr><th scope="row">{}</th>{}</tr>',
            ((bars[0].label, cells(bars)) for bars in zip(*columns.values(), strict=True)),
        ),
    )


def _marks(bar: Bar, axis: Axis) -> SafeString:
    tone = "chart-muted" if bar.muted else "chart-negative" if bar.value < 0 else "chart-bar"
    width = abs(axis.percent(bar.value) - axis.percent(0))
    marks = format_html(
        '<rect class="{}" x="{}" y="15%" width="{}" height="70%" rx="2"/>'
        '<line class="chart-axis" x1="{zero}" x2="{zero}" y1="0" y2="100%"/>',
        tone,
        axis.at(min(bar.value, 0)),
        f"{width:.1f}%",
        zero=axis.at(0),
    )
    if bar.low is None or bar.high is None:
        return marks
    whisker = '{}<line class="chart-whisker" x1="{}" x2="{}" y1="50%" y2="50%"/>'
    return format_html(whisker, marks, axis.at(bar.low), axis.at(bar.high))


def heat_map(labels: Sequence[str], counts: Sequence[Sequence[float]], *, title: str) -> SafeString:
    """A square table, each row as shares of its sum. Long labels give their columns a letter."""
    heads = [label.split()[0] if label.split() else "" for label in labels]
    if len(set(heads)) < len(heads) or max(map(len, heads)) > MAX_HEAD_LENGTH:
        heads = list(ascii_uppercase[: len(labels)])
        labels = [f"{head}. {label}" for head, label in zip(heads, labels, strict=True)]

    def cells(row: Sequence[float]) -> SafeString:
        shares = [count / sum(row) if sum(row) else 0 for count in row]
        shown = ((round(share * 5), f"{share:.0%}" if sum(row) else "–") for share in shares)
        return format_html_join("", '<td class="chart-heat-{}">{}</td>', shown)

    return format_html(
        '<table class="chart-heat" aria-label="{}"><thead><tr><td></td>{}</tr></thead>'
        "<tbody>{}</tbody></table>",
        title,
        format_html_join("", '<th scope="col">{}</th>', zip(heads)),
        format_html_join(
            "", '<tr><th scope="row">{}</th>{}</tr>', zip(labels, map(cells, counts), strict=True)
        ),
    )
