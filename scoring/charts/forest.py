"""The forest plot: a dot and its interval for each group, on one axis."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString

from scoring.charts.axis import Axis


def forest(groups: Sequence[Mapping[str, Any]]) -> tuple[list[SafeString], SafeString]:
    """A drawing for each group's table row, and the axis to put under them."""
    ends = [g[end] for g in groups for end in ("low", "mean", "high") if g[end] is not None]
    margin = (max(ends) - min(ends)) * 0.06 or 0.5
    axis = Axis(min(ends) - margin, max(ends) + margin)
    line = '<line class="chart-whisker" x1="{}" x2="{}" y1="50%" y2="50%"/>'
    rows = [
        format_html(
            '<svg aria-hidden="true">{}<circle class="chart-bar" cx="{}" cy="50%" r="5"/></svg>',
            "" if g["low"] is None else format_html(line, axis.at(g["low"]), axis.at(g["high"])),
            axis.at(g["mean"]),
        )
        for g in groups
    ]
    tick = '<text x="{}" y="70%" font-size="12" text-anchor="middle">{}</text>'
    ticks = (min(ends), (min(ends) + max(ends)) / 2, max(ends))
    labels = [format_html(tick, axis.at(value), f"{value:.2f}") for value in ticks]
    return rows, format_html('<svg aria-hidden="true">{}{}{}</svg>', *labels)
