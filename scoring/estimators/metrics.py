"""How good predictions are, and how sure that is."""

from collections.abc import Callable

import numpy as np

from scoring.estimators.base import Columns
from scoring.features.examples import Floats, Integers

Metrics = dict[str, float]
N_RESAMPLES = 400
# Fewer resamples of a huge set, whose interval is narrow anyway.
MAX_RESAMPLED_ROWS = 20_000_000
MIN_RESAMPLES = 50


def headline_of(metrics: Metrics) -> str:
    """The name of the one figure that decides between models."""
    return "r2" if "r2" in metrics else "uar"


def metrics_of(y: Floats, predicted: Columns) -> Metrics:
    """For classes, means are over those that occur in y. What is undefined is NaN."""
    return _measurer(y, predicted)(np.ones(len(y)))


def intervals_of(
    y: Floats, predicted: Columns, groups: Integers, *, seed: int = 0
) -> dict[str, list[float]]:
    """95% percentile bootstrap intervals. Whole groups are drawn, since their rows go together."""
    measure, rng = _measurer(y, predicted), np.random.default_rng(seed)
    group = np.unique(groups, return_inverse=True)[1]
    n = group.max() + 1
    draws = [
        measure(np.bincount(rng.integers(n, size=n), minlength=n)[group].astype(float))
        for _ in range(max(min(N_RESAMPLES, MAX_RESAMPLED_ROWS // len(y)), MIN_RESAMPLES))
    ]
    defined = {name: [d[name] for d in draws if np.isfinite(d[name])] for name in draws[0]}
    return {
        name: np.percentile(v, [2.5, 97.5]).round(4).tolist() for name, v in defined.items() if v
    }


def _measurer(y: Floats, predicted: Columns) -> Callable[[Floats], Metrics]:
    """The figures as a function of how often each row counts, so a resample costs a few sums."""
    if "probabilities" not in predicted:
        errors = predicted["value"] - y
        return lambda counts: _score_metrics(y, errors, counts)
    ranks = [np.unique(column, return_inverse=True)[1] for column in predicted["probabilities"].T]
    rated, decided = y.astype(np.intp), predicted["value"].astype(np.intp)
    return lambda counts: _class_metrics(rated, decided, ranks, counts)


def _score_metrics(y: Floats, errors: Floats, counts: Floats) -> Metrics:
    shares = counts / counts.sum()
    squared, variance = float(shares @ errors**2), float(shares @ (y - shares @ y) ** 2)
    return {
        "r2": 1 - squared / variance if np.ptp(y[counts > 0]) else np.nan,
        "rmse": squared**0.5,
        "mae": float(shares @ np.abs(errors)),
    }


def _class_metrics(
    y: Integers, decided: Integers, ranks: list[Integers], counts: Floats
) -> Metrics:
    n = len(ranks)
    confusion = np.bincount(y * n + decided, counts, n * n).reshape(n, n)
    present = np.flatnonzero(confusion.sum(axis=1))
    right, rated = confusion.diagonal()[present], confusion.sum(axis=1)[present]
    is_defined = len(present) > 1
    areas = [_auc(y == k, ranks[k], counts) for k in present] if is_defined else [np.nan]
    return {
        "uar": float(np.mean(right / rated)) if is_defined else np.nan,
        "auc": float(np.mean(areas)),
        "accuracy": float(right.sum() / rated.sum()),
        "macro_f1": float(np.mean(2 * right / (rated + confusion.sum(axis=0)[present]))),
    }


def _auc(is_positive: np.ndarray, rank: Integers, counts: Floats) -> float:
    """The share of positive-negative pairs in the right order; a tie counts half."""
    positive = np.bincount(rank, counts * is_positive)
    negative = np.bincount(rank, counts * ~is_positive)
    return positive @ (negative.cumsum() - negative / 2) / (positive.sum() * negative.sum())
