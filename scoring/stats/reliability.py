"""Intraclass correlations, and how reliable the mean of several answers is.

Shrout and Fleiss (1979), "Intraclass correlations: uses in assessing rater reliability", Psychol.
Bull. 86(2), 420-428. Spearman (1910), "Correlation calculated from faulty data", Br. J. Psychol.
3(3), 271-295.
"""

import math
from dataclasses import replace

import numpy as np

from scoring.stats.estimates import Estimate, of_ratio, why_undefined
from scoring.stats.ratings import UNKNOWN_WORKER, Floats, Ratings, sum_by


def intraclass(ratings: Ratings) -> dict[str, Estimate]:
    """`icc` and `icc_k`, one-way. Where every worker answered every item, also the two-way ones.

    ICC(2) counts the workers' biases as disagreement. ICC(3) does not, and is about these workers.
    """
    reason, ratings = why_undefined(ratings), ratings.pairable
    size = ratings.sizes
    if reason or len(size) < 2:
        reason = reason or "The ICC compares items, and only one has two answers."
        return dict.fromkeys(("icc", "icc_k"), Estimate(reason=reason))
    n, n_answers = len(size), len(ratings.code)
    values = ratings.points[ratings.code]
    values = values - values.mean()
    means = (ratings.sum_per_item(values) / np.maximum(ratings.per_item, 1))[ratings.item]
    between, within = means @ means / (n - 1), ((values - means) ** 2).sum() / (n_answers - n)
    k = float(n_answers - size @ size / n_answers) / (n - 1)  # The usual size, if they differ.
    one = _estimate((between - within) / (between + (k - 1) * within), ratings, values, means)
    found = {"icc": one, "icc_k": of_mean(one, k)}

    n_workers = np.count_nonzero(np.bincount(ratings.worker + 1))
    if n * n_workers != n_answers or (ratings.worker == UNKNOWN_WORKER).any():
        return found
    bias = (sum_by(ratings.worker, values, len(ratings.workers)) / n)[ratings.worker]
    judges = bias @ bias / (k - 1)
    error = ((values - means - bias) ** 2).sum() / ((n - 1) * (k - 1))
    total = between + (k - 1) * error
    if total <= 1e-12 * within:
        two = three = Estimate(reason="Each worker gave one answer throughout.")
    else:
        with_bias = max(total + k * (judges - error) / n, 1e-12 * within)
        two = _estimate((between - error) / with_bias, ratings, values, means)
        fixed = replace(ratings, worker=np.full(n_answers, UNKNOWN_WORKER))
        three = _estimate((between - error) / total, fixed, values - bias, means)
    return found | {
        "icc_2": two,
        "icc_2k": of_mean(two, k),
        "icc_3": three,
        "icc_3k": of_mean(three, k),
    }


def _estimate(value: float, ratings: Ratings, values: Floats, means: Floats) -> Estimate:
    """An ICC is, to first order, 1 less the variance within items over the whole variance."""
    size, squares = ratings.per_item[ratings.item], (values - means) ** 2
    freedom = (size - 1) / size
    within, total = squares.sum() / freedom.sum(), values @ values
    # Half of the mean squared distance to the item's other answers, weighted by `freedom`.
    near = (squares + ratings.sum_per_item(squares)[ratings.item] / size) / 2
    on_observed = (near - freedom * within) / freedom.mean() / total
    on_expected = -(values**2 - total / len(values)) * within * len(values) / total**2
    return of_ratio(value, ratings, on_observed, on_expected)


def of_mean(single: Estimate, n_raters: float) -> Estimate:
    """Step one answer's reliability, and its interval, up to that of a mean of `n_raters`."""
    if single.value is None:
        return single

    def step(reliability: float | None) -> float | None:
        if reliability is None:
            return None
        # The formula has a pole below 0, where there is no reliability left to speak of.
        return max(n_raters * reliability / max(1 + (n_raters - 1) * reliability, 1e-9), -1.0)

    return Estimate(step(single.value), step(single.low), step(single.high))


def raters_needed(single: Estimate, reliability: float) -> dict[str, float | None]:
    """`n_raters` for a mean that reliable, `low` and `high`. None where no number would do."""

    def needed(one: float | None) -> int | None:
        if one is None or one < 1e-9:
            return None
        return max(math.ceil(reliability * (1 - one) / (one * (1 - reliability)) - 1e-9), 1)

    return {
        "reliability": reliability,
        "n_raters": needed(single.value),
        "low": needed(single.high),
        "high": needed(single.low),
    }
