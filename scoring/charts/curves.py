"""Charts on two axes: lines and scattered points."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from scoring.charts.axis import Axis

Points = Sequence[Sequence[float]]
MAX_SCATTER_POINTS = 600


def line_chart(
    series: Mapping[str, Points], *, title: str, x_label: str, y_label: str
) -> SafeString:
    xs, ys = (
        _ticks([point[index] for points in series.values() for point in points]) for index in (0, 1)
    )
    across, upward = Axis(xs[0], xs[-1]), Axis(ys[-1], ys[0])
    grid = format_html_join(
        "",
        '<line class="chart-grid" y1="{0}" y2="{0}" x1="0" x2="100%"/>'
        '<text x="-8" y="{0}" dy="4" text-anchor="end">{1}</text>',
        ((upward.at(tick), f"{tick:,g}") for tick in ys),
    ) + format_html_join(
        "",
        '<text x="{}" y="100%" dy="18" text-anchor="middle">{}</text>',
        ((across.at(tick), f"{tick:,g}") for tick in xs),
    )
    lines = format_html_join(
        "",
        '<g class="series-{}">{}</g>',
        ((n, _line(points, across, upward)) for n, points in enumerate(series.values())),
    )
    named = enumerate(series) if len(series) > 1 else ()
    return format_html(
        '<div class="chart-scatter chart-lines"><svg role="img" aria-label="{}">{}{}'
        '<text x="50%" y="100%" dy="38" text-anchor="middle">{}</text>'
        '<text x="-36" y="-14">{}</text></svg></div><p class="chart-legend">{}</p>',
        title,
        grid,
        lines,
        x_label,
        y_label,
        format_html_join("", '<span class="series-{}">{}</span>', named),
    )


def _line(points: Points, across: Axis, upward: Axis) -> SafeString:
    placed = [(across.at(x), upward.at(y)) for x, y in points]
    return format_html_join(
        "", '<line x1="{}" y1="{}" x2="{}" y2="{}"/>', ((*a, *b) for a, b in pairwise(placed))
    ) + format_html_join(
        "",
        '<circle cx="{}" cy="{}" r="3.5"><title>{}</title></circle>',
        ((*at, f"{x:,.6g}: {y:.3f}") for at, (x, y) in zip(placed, points, strict=True)),
    )


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers that span the values in about five steps."""
    low, high = min(values), max(values)
    rough = max(high - low, 0.01) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * n for n in (1, 2, 5, 10) if power * n >= rough)
    first = math.floor(low / step)
    return [round(n * step, 6) for n in range(first, max(math.ceil(high / step), first + 1) + 1)]


def scatter_chart(
    points: Sequence[tuple[float, float]], *, title: str, x_label: str, y_label: str
) -> SafeString:
    """Points on two equal axes with their diagonal, such as predicted against rated."""
    shown = points[:: len(points) // MAX_SCATTER_POINTS + 1]
    ends = [end for point in shown for end in point] or [0, 1]
    axis = Axis(min(ends), max(ends))
    upward = Axis(axis.high, axis.low)
    ticks = [axis.low + (axis.high - axis.low) * step / 4 for step in range(5)]
    grid = format_html_join(
        "",
        '<line class="chart-grid" x1="{0}" x2="{0}" y1="0" y2="100%"/>'
        '<line class="chart-grid" y1="{1}" y2="{1}" x1="0" x2="100%"/>'
        '<text x="{0}" y="100%" dy="18" text-anchor="middle">{2}</text>'
        '<text x="-8" y="{1}" dy="4" text-anchor="end">{2}</text>',
        ((axis.at(tick), upward.at(tick), f"{tick:.3g}") for tick in ticks),
    )
    dots = format_html_join(
        "", '<circle cx="{}" cy="{}" r="3"/>', ((axis.at(x), upward.at(y)) for x, y in shown)
    )
    return format_html(
        '<div class="chart-scatter"><svg role="img" aria-label="{}">{}'
        '<line class="chart-axis" x1="0" y1="100%" x2="100%" y2="0"/>{}'
        '<text x="50%" y="100%" dy="38" text-anchor="middle">{}</text>'
        '<text x="-36" y="-14">{}</text></svg></div>',
        title,
        grid,
        dots,
        x_label,
        y_label,
    )
