"""Rates of trouble as charts."""

from collections.abc import Iterable, Sequence

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from scoring.charts.bars import Bar, bar_columns
from scoring.trouble.kinds import Kind
from scoring.trouble.spots import Counts, tally


def rates_chart(
    rows: Iterable[tuple[str, Counts]], kinds: Sequence[Kind], *, title: str
) -> SafeString | None:
    """A row per system or period, and a column per kind. One row alone compares nothing."""
    rows = [(label, counts) for label, counts in rows if counts]

    def bar(label: str, counts: Counts, kind: Kind) -> Bar:
        own = tally(counts, kind.target)
        return Bar(label, own.percent, f"{own.percent:.0f}%" if own.n_judged else "–")

    columns = {kind.title: [bar(*row, kind) for row in rows] for kind in kinds}
    return bar_columns(columns, title=title) if len(rows) > 1 and kinds else None


def sparkline(timeline: Sequence[Counts], periods: Sequence[str], kind: str) -> SafeString:
    """The rate in each period, as columns from 0 to its highest."""
    tallies = [tally(counts, kind) for counts in timeline]
    highest = max((own.percent for own in tallies), default=0) or 1
    heights = [1 + 19 * own.percent / highest if own.n_judged else 0 for own in tallies]
    columns = format_html_join(
        "",
        '<rect x="{}" y="{}" width="4" height="{}"><title>{}: {} of {}</title></rect>',
        (
            (5 * n, f"{20 - height:.1f}", f"{height:.1f}", period, *own)
            for n, (period, own, height) in enumerate(zip(periods, tallies, heights, strict=True))
        ),
    )
    return format_html(
        '<svg class="sparkline" viewBox="0 0 {} 20" preserveAspectRatio="none" role="img" '
        'aria-label="The rate over time">{}</svg>',
        5 * len(periods),
        columns,
    )
