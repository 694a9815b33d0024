"""Cohen's kappa for each pair of known raters, and its average.

Cohen (1960), "A coefficient of agreement for nominal scales", Educ. Psychol. Meas. 20(1), 37-46.
Cohen (1968), "Weighted kappa", Psychol. Bull. 70(4), 213-220. The average follows Light (1971),
Psychol. Bull. 76(5), 365-377, and the variance Fleiss, Cohen and Everitt (1969), Psychol. Bull.
72(5), 323-327.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from scoring.stats.distances import Distance, between
from scoring.stats.estimates import Estimate, linearised, why_undefined
from scoring.stats.ratings import (
    MAX_CATEGORIES,
    UNKNOWN_WORKER,
    Floats,
    Ints,
    Ratings,
    pairs_within,
    sum_by,
)

# On very few shared items a pair's kappa is pulled towards 0; on one it is 0 or undefined.
MIN_SHARED_ITEMS = 5
WEIGHTS: tuple[Distance, ...] = ("plain", "linear", "quadratic")


@dataclass(frozen=True)
class PairwiseKappa:
    """`pairs` has worker_a, worker_b, n_items and a column per weighting, NaN where undefined."""

    average: dict[Distance, Estimate]
    pairs: pd.DataFrame


@dataclass(frozen=True)
class _Tables:
    """The cells that are not zero in every pair's confusion table."""

    key: Ints
    pair: Ints
    row: Ints
    column: Ints
    count: Ints
    worker_a: Ints
    worker_b: Ints
    n_items: Floats


def cohen_kappa(ratings: Ratings, *, weights: Sequence[Distance] = WEIGHTS) -> PairwiseKappa:
    """Kappa for the pairs who share enough items, averaged in proportion to those items.

    Weights come from the categories' places on the scale, so one that nobody chose still counts.
    """
    known = ratings.only(ratings.worker != UNKNOWN_WORKER).pairable
    if reason := why_undefined(ratings) or _why_no_pairs(known):
        pairs = pd.DataFrame(columns=["worker_a", "worker_b", "n_items", *weights])
        return PairwiseKappa(dict.fromkeys(weights, Estimate(reason=reason)), pairs)
    min_shared = int(np.clip(np.count_nonzero(known.per_item), 2, MIN_SHARED_ITEMS))
    tables = _confusion_tables(known, min_shared)
    found = (_kappas(tables, known.points, name) for name in weights)
    kappas, unbiased, slopes = zip(*found, strict=True)
    pairs = pd.DataFrame(
        {
            "worker_a": known.workers[tables.worker_a],
            "worker_b": known.workers[tables.worker_b],
            "n_items": tables.n_items.astype(np.int64),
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

    *totals, n_pairs = _sum_cells_per_answer(known, tables, [*slopes, defined[tables.pair] * 1.0])
    n_shared, compared = tables.n_items[defined], known.only(n_pairs > 0)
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


def _choices(ratings: Ratings) -> tuple[Ints, int]:
    """Each answer's (worker, category) as one number, and how many such numbers there are."""
    n_codes = len(ratings.categories)
    return ratings.worker * n_codes + ratings.code, len(ratings.workers) * n_codes


def _confusion_tables(ratings: Ratings, min_shared: int) -> _Tables:
    n_codes, n_workers = len(ratings.categories), len(ratings.workers)
    choice, n_choices = _choices(ratings)
    chose = sparse.csr_array(
        (np.ones_like(choice), (ratings.item, choice)), shape=(len(ratings.items), n_choices)
    )
    # A worker answers an item once, so above the diagonal the first worker is below the second.
    together = sparse.triu(chose.T @ chose, k=1, format="coo")
    first, second = together.row.astype(np.int64), together.col.astype(np.int64)
    both, pair = np.unique(first // n_codes * n_workers + second // n_codes, return_inverse=True)
    n_items = sum_by(pair, together.data, len(both))
    enough = n_items >= min_shared
    keep = enough[pair]
    return _Tables(
        key=first[keep] * n_choices + second[keep],
        pair=(np.cumsum(enough) - 1)[pair[keep]],
        row=first[keep] % n_codes,
        column=second[keep] % n_codes,
        count=together.data[keep],
        worker_a=both[enough] // n_workers,
        worker_b=both[enough] % n_workers,
        n_items=n_items[enough],
    )


def _kappas(tables: _Tables, points: Floats, weights: Distance) -> tuple[Floats, ...]:
    """Each pair's kappa, plain and jackknifed, and what an item in each cell adds to n times it.

    On few items kappa is biased towards 0, and averaging many pairs does not take that away.
    """
    pair, row, column = tables.pair, tables.row, tables.column
    n_pairs, n_codes = len(tables.n_items), len(points)
    share = tables.count / tables.n_items[pair]
    apart = between(points[:, None], points[None, :], weights)
    shares_a, shares_b = (
        sum_by(pair * n_codes + code, share, n_pairs * n_codes).reshape(n_pairs, n_codes)
        for code in (row, column)
    )
    from_a, from_b = shares_a @ apart, shares_b @ apart
    expected = (from_a * shares_b).sum(axis=1)
    expected[expected == 0] = np.nan
    ratio = sum_by(pair, share * apart[row, column], n_pairs) / expected
    by_chance = from_b[pair, row] + from_a[pair, column]
    slope = 1 - 2 * ratio[pair] - (apart[row, column] - ratio[pair] * by_chance) / expected[pair]
    n, own = tables.n_items[pair], apart[row, column]
    rest = n * n * expected[pair] - n * by_chance + own
    rest[rest < 1e-9 * n * n * expected[pair]] = np.nan
    without = (n - 1) * (n * ratio[pair] * expected[pair] - own) / rest
    bias = sum_by(pair, share * (n - 1) * np.nan_to_num(without - ratio[pair]), n_pairs)
    return 1 - ratio, 1 - ratio + bias, np.nan_to_num(slope)


def _sum_cells_per_answer(ratings: Ratings, tables: _Tables, columns: list[Floats]) -> list[Floats]:
    """For each column of cell values, each answer's sum over the cells that its pairs fall in."""
    choice, n_choices = _choices(ratings)
    cells = pd.Index(tables.key)
    totals = [np.zeros(len(choice)) for _ in columns]
    for i, j in pairs_within(ratings.item):
        cell = cells.get_indexer(pd.Index(choice[i] * n_choices + choice[j]))
        i, j, cell = i[cell >= 0], j[cell >= 0], cell[cell >= 0]
        for total, column in zip(totals, columns, strict=True):
            total[i] += column[cell]
            total[j] += column[cell]
    return totals
