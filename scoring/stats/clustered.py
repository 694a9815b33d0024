"""Groups' means whose variance allows for repeat callers and shared raters.

The variance is clustered two ways (Cameron, Gelbach and Miller 2011, "Robust Inference With
Multiway Clustering"). Each cluster's residual is stretched by its leverage (Bell and McCaffrey
2002), and the degrees of freedom follow the clusters, since a study often has only a handful of
raters.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from scoring.stats.ratings import Floats, Ints, sum_by

UNKNOWN = -1


@dataclass(frozen=True)
class Rows:
    """Weighted values. Codes count from 0; a dialog with no known caller is a caller of its own."""

    value: Floats
    weight: Floats
    group: Ints
    caller: Ints
    rater: Ints  # Or UNKNOWN.

    def means(self, n_groups: int, of: Floats | None = None) -> Floats:
        totals = sum_by(self.group, self.weight * (self.value if of is None else of), n_groups)
        return totals / sum_by(self.group, self.weight, n_groups)


@dataclass(frozen=True)
class _Clustering:
    covariance: Floats  # Of the groups' means.
    degrees: Floats  # Of freedom, per group; 0 where it has one cluster.
    shared: Floats  # For each pair of groups, how many clusters have ratings in both.


@dataclass(frozen=True)
class Means:
    value: Floats
    by_caller: _Clustering
    by_rater: _Clustering
    by_both: _Clustering

    def spread(self, a: int, b: int | None = None) -> tuple[float, float]:
        """The standard error and degrees of freedom of one mean, or of `a` minus `b`.

        Both are NaN if a group's ratings are all of one caller or dialog.
        """
        groups, signs = ([a], np.ones(1)) if b is None else ([a, b], np.array([1.0, -1.0]))
        if self.by_caller.degrees[groups].min() <= 0:
            return np.nan, np.nan

        def variance(clustering: _Clustering) -> float:
            return max(float(signs @ clustering.covariance[np.ix_(groups, groups)] @ signs), 0)

        def degrees(clustering: _Clustering) -> float:
            own, known = clustering.covariance[groups, groups], clustering.degrees[groups]
            noise = (own**2 / np.maximum(known, 1)).sum()
            return float(own.sum() ** 2 / noise) if noise else max(known.sum(), 1)

        callers = variance(self.by_caller)
        raters = max(variance(self.by_rater) - variance(self.by_both), 0)
        # Someone who called both systems is one caller, not two.
        shared = self.by_caller.shared
        n_callers = shared[a, a] if b is None else shared[a, a] + shared[b, b] - shared[a, b]
        of_callers = min(degrees(self.by_caller), float(n_callers) - 1)
        # Few raters can look alike by chance, and must not gain degrees of freedom for it. So
        # each part's share of the variance counts as it is, where Satterthwaite would square it.
        total = callers + raters
        noise = callers / of_callers + raters / degrees(self.by_rater)
        return total**0.5, total / noise if noise else of_callers


def clustered_means(n_groups: int, ratings: Rows, *further: Rows) -> Means:
    """Each group's weighted mean of `ratings`, plus its mean of each `further` term."""
    terms = [ratings, *further]
    known = ratings.rater != UNKNOWN
    # One rater's bias cannot be told from the group's mean, so it gets no term.
    seats = pd.unique(ratings.group[known] * (ratings.rater.max() + 1) + ratings.rater[known])
    n_raters = np.bincount(seats // max(ratings.rater.max() + 1, 1), minlength=n_groups)
    rater = np.where(n_raters[ratings.group] > 1, ratings.rater, UNKNOWN)
    both = np.where(rater == UNKNOWN, UNKNOWN, rater * (ratings.caller.max() + 1) + ratings.caller)
    by_caller = _cluster(n_groups, terms, [term.caller for term in terms])
    return Means(
        sum((term.means(n_groups) for term in terms), np.zeros(n_groups)),
        _with_one_dissenter(by_caller, reach=float(np.ptp(ratings.value))),
        _cluster(n_groups, [ratings], [rater]),
        _cluster(n_groups, [ratings], [both]),
    )


def _with_one_dissenter(clustering: _Clustering, *, reach: float) -> _Clustering:
    """Give a group whose clusters all agree the variance that it would have if one lay `reach` off.

    Otherwise two successes in two calls would pass for a certainty.
    """
    is_unanimous = clustering.covariance.diagonal() <= (1e-9 * reach) ** 2
    added = is_unanimous * (reach / (clustering.degrees + 1)) ** 2
    return replace(clustering, covariance=clustering.covariance + np.diag(added))


def _cluster(n_groups: int, terms: list[Rows], clusters: list[Ints]) -> _Clustering:
    from scipy import sparse

    cells = [_cells(n_groups, *pair) for pair in zip(terms, clusters, strict=True)]
    cluster, group, pull, _ = map(np.concatenate, zip(*cells, strict=True))
    rows, distinct = pd.factorize(cluster)
    pulls = sparse.csr_array((pull, (rows, group)), shape=(len(distinct), n_groups))
    _, group, _, share = cells[0]
    seats = sparse.csr_array((np.ones(len(group)), (rows[: len(group)], group)), shape=pulls.shape)
    # The effective number of clusters (Carter, Schnepel and Steigerwald 2017).
    second, fourth = (sum_by(group, share**power, n_groups) for power in (2, 4))
    effective = np.divide(second**2, fourth, out=np.ones(n_groups), where=fourth > 0)
    degrees = np.maximum(effective - 1, 0).round(9)
    return _Clustering((pulls.T @ pulls).toarray(), degrees, (seats.T @ seats).toarray())


def _cells(n_groups: int, rows: Rows, cluster: Ints) -> tuple[Ints, Ints, Floats, Floats]:
    """For each cluster within each group: both codes, its pull on the mean, and its share."""
    share = rows.weight / sum_by(rows.group, rows.weight, n_groups)[rows.group]
    residual = rows.value - rows.means(n_groups)[rows.group]
    known = cluster != UNKNOWN
    cell, keys = pd.factorize(cluster[known] * n_groups + rows.group[known])
    leverage = sum_by(cell, share[known], len(keys))
    pull = sum_by(cell, (share * residual)[known], len(keys))
    return (
        keys // n_groups,
        keys % n_groups,
        pull / np.sqrt(np.maximum(1 - leverage, 1e-9)),
        leverage,
    )
