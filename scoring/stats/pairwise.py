"""Cohen's kappa for each pair of known raters, and its average.

Cohen (1960), "A coefficient of agreement for nominal scales", Educ. Psychol. Meas. 20(1), 37-46.
Cohen (1968), "Weighted kappa", Psychol. Bull. 70(4), 213-220. The average follows Light (1971),
Psychol. Bull. 76(5), 365-377, and the variance Fleiss, Cohen and Everitt (1969), Psychol. Bull.
72(5), 323-327.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from scoring.stats.distances import Distance, between
from scoring.stats.estimates import Estimate, linearised, why_undefined
from scoring.stats.ratings import (
    MAX_CATEGORIES,
    UNKNOWN_WORKER,
    Floats,
    Ints,
    Ratings,
    sum_by,
)

# On very few shared items a pair's kappa is pulled towards 0; on one it is 0 or undefined.
MIN_SHARED_ITEMS = 5
WEIGHTS: tuple[Distance, ...] = ("plain", "linear", "quadratic")
MEETINGS_AT_ONCE = 50_000  # What fits a processor's cache.


@dataclass(frozen=True)
class PairwiseKappa:
    """`pairs` has worker_a, worker_b, n_items and a column per weighting, NaN where undefined."""

    average: dict[Distance, Estimate]
    pairs: pd.DataFrame


@dataclass(frozen=True)
class _Tables:
    """Some pairs' confusion tables. A meeting is two answers to one item, and falls in one cell."""

    # Per pair.
    worker_a: Ints
    worker_b: Ints
    n_items: Ints
    # Per cell that is not zero.
    pair: Ints
    row: Ints
    column: Ints
    count: Ints
    # Per meeting, in the order of the cells: its answers.
    first: Ints
    second: Ints


def cohen_kappa(ratings: Ratings, *, weights: Sequence[Distance] = WEIGHTS) -> PairwiseKappa:
    """Kappa for the pairs who share enough items, averaged in proportion to those items.

    Weights come from the categories' places on the scale, so one that nobody chose still counts.
    """
    known = ratings.only(ratings.worker != UNKNOWN_WORKER).pairable
    if reason := why_undefined(ratings) or _why_no_pairs(known):
        pairs = pd.DataFrame(columns=["worker_a", "worker_b", "n_items", *weights])
        return PairwiseKappa(dict.fromkeys(weights, Estimate(reason=reason)), pairs)
    min_shared = int(np.clip(np.count_nonzero(known.per_item), 2, MIN_SHARED_ITEMS))
    parts = []
    # For each answer, sums over its meetings: of each weighting's slope, and of 1.
    *totals, n_pairs = sums = np.zeros((len(weights) + 1, len(known.code)))
    for meetings in _meetings(known):
        tables = _confusion_tables(known, *meetings, min_shared)
        plain, jackknifed, slopes = zip(*_kappas(tables, known.points, weights), strict=True)
        parts.append((tables.worker_a, tables.worker_b, tables.n_items, plain, jackknifed))
        is_defined = ~np.isnan(plain[0])[tables.pair]
        for total, per_cell in zip(sums, [*slopes, is_defined * 1.0], strict=True):
            per_meeting = per_cell.repeat(tables.count)
            np.add.at(total, tables.first, per_meeting)
            np.add.at(total, tables.second, per_meeting)
    worker_a, worker_b, n_items, kappas, unbiased = map(np.hstack, zip(*parts, strict=True))
    pairs = pd.DataFrame(
        {
            "worker_a": known.workers[worker_a],
            "worker_b": known.workers[worker_b],
            "n_items": n_items,
            **dict(zip(weights, kappas, strict=True)),
        }
    )
    defined = ~np.isnan(kappas[0])
    if not defined.any():
        reason = (
            "Each pair of workers gave one and the same answer throughout."
            if len(pairs)
            else f"No two workers answered {min_shared} of the same items."
        )
        return PairwiseKappa(dict.fromkeys(weights, Estimate(reason=reason)), pairs)

    n_shared, compared = n_items[defined], known.only(n_pairs > 0)
    average = {}
    for name, kappa, fair, total in zip(weights, kappas, unbiased, totals, strict=True):
        mean = np.average(kappa[defined], weights=n_shared)
        on_pairs = ((total - mean * n_pairs) / n_shared.sum())[n_pairs > 0]
        average[name] = linearised(
            mean,
            compared,
            compared.sum_per_item(on_pairs) / 2,
            on_pairs,
            centre=float(np.average(fair[defined], weights=n_shared)),
        )
    return PairwiseKappa(average, pairs)


def _why_no_pairs(known: Ratings) -> str | None:
    if not len(known.code):
        return "The answers do not say who gave them, so there are no pairs of workers."
    if len(known.categories) > MAX_CATEGORIES:
        return f"Cohen's kappa is for scales of at most {MAX_CATEGORIES} categories."
    return None


def _meetings(ratings: Ratings) -> Iterator[tuple[Ints, Ints]]:
    """Every two answers to one item, in batches that each hold all of a pair of workers' meetings.

    An item's answers are sorted by worker, so a batch is some workers with their later mates.
    """
    first = np.argsort(ratings.worker, kind="stable")
    n_later = np.cumsum(ratings.per_item)[ratings.item[first]] - first - 1
    worker_starts = _starts(ratings.worker[first])
    n_before = np.cumsum(n_later) - n_later
    cuts = worker_starts[_starts(n_before[worker_starts] // MEETINGS_AT_ONCE)]
    for start, stop in pairwise([*cuts, len(first)]):
        own, sizes = first[start:stop], n_later[start:stop]
        shifts = own + 1 - (n_before[start:stop] - n_before[start])
        yield own.repeat(sizes), np.arange(sizes.sum()) + shifts.repeat(sizes)


def _starts(ascending: Ints) -> Ints:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.diff(ascending, prepend=-1))


def _confusion_tables(ratings: Ratings, first: Ints, second: Ints, min_shared: int) -> _Tables:
    n_codes, worker, code = len(ratings.categories), ratings.worker, ratings.code
    both = worker[first] * len(ratings.workers) + worker[second]
    key = (both * n_codes + code[first]) * n_codes + code[second]
    order = np.argsort(key)
    n_items = np.diff(_starts(both[order]), append=len(order))
    order = order[(n_items >= min_shared).repeat(n_items)]
    first, second, n_items = first[order], second[order], n_items[n_items >= min_shared]
    pair_starts, cell_starts = np.cumsum(n_items) - n_items, _starts(key[order])
    return _Tables(
        worker_a=worker[first[pair_starts]],
        worker_b=worker[second[pair_starts]],
        n_items=n_items,
        pair=np.arange(len(n_items)).repeat(n_items)[cell_starts],
        row=code[first[cell_starts]],
        column=code[second[cell_starts]],
        count=np.diff(cell_starts, append=len(order)),
        first=first,
        second=second,
    )


def _kappas(
    tables: _Tables, points: Floats, weights: Sequence[Distance]
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Per weighting: each pair's kappa, plain and jackknifed, and each cell's slope.

    The slope is what an item in that cell adds to n times its pair's kappa. On few items kappa is
    biased towards 0, and averaging many pairs does not take that away; hence the jackknife.
    """
    pair, n_pairs, n_codes = tables.pair, len(tables.n_items), len(points)
    n = tables.n_items[pair].astype(np.float64)
    share = tables.count / n
    at_row, at_column = pair * n_codes + tables.row, pair * n_codes + tables.column
    at_cell = tables.row * n_codes + tables.column
    shares_a, shares_b = (
        sum_by(at, share, n_pairs * n_codes).reshape(n_pairs, n_codes) for at in (at_row, at_column)
    )
    for name in weights:
        apart = between(points[:, None], points[None, :], name)
        from_a, from_b, own = shares_a @ apart, shares_b @ apart, apart.take(at_cell)
        expected = np.einsum("ij,ij->i", from_a, shares_b)
        expected[expected == 0] = np.nan
        ratios = sum_by(pair, share * own, n_pairs) / expected
        ratio, chance = ratios[pair], expected[pair]
        by_chance = from_b.take(at_row) + from_a.take(at_column)
        slope = 1 - 2 * ratio - (own - ratio * by_chance) / chance
        slope[np.isnan(slope)] = 0
        whole = n * n * chance
        rest = whole - n * by_chance + own
        rest[rest < 1e-9 * whole] = np.nan
        change = (n - 1) * (n * ratio * chance - own) / rest - ratio
        change[np.isnan(change)] = 0
        yield 1 - ratios, 1 - ratios + sum_by(pair, share * (n - 1) * change, n_pairs), slope
