"""Which system is better: means, their differences and a ranking that admits ties."""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from scoring.stats.clustered import UNKNOWN, Means, Rows, clustered_means
from scoring.stats.ratings import Floats, sum_by

ALPHA = 0.05
POWER = 0.8
MIN_ERROR = 1e-12  # With no variation at all to go by, nothing can be said about chance.
MAX_GROWTH = 1000  # A difference that needs more than this many times the dialogs is no difference.


@dataclass(frozen=True)
class Group:
    name: str
    mean: float
    low: float | None
    high: float | None
    n_dialogs: int
    n_answers: int
    best_rank: int
    worst_rank: int


@dataclass(frozen=True)
class Difference:
    """`a` minus `b`, where `a` has the higher mean. Interval and p allow for all the pairs."""

    a: str
    b: str
    difference: float
    low: float | None = None
    high: float | None = None
    p: float | None = None
    is_significant: bool = False
    more_dialogs: int | None = None  # Of each, to settle an open one if it is as large as it looks.


@dataclass(frozen=True)
class Comparison:
    groups: list[Group]  # Highest mean first.
    differences: list[Difference]
    model_weight: float = 0


def compare(answers: pd.DataFrame, dialogs: pd.DataFrame) -> Comparison:
    """Compare groups of dialogs by the mean, over their items, of each item's mean answer.

    `answers` has the columns `dialog`, `item`, `worker` (missing if unknown) and `value`. `dialogs`
    is indexed by dialog and has `group` and `caller` (missing if unknown).

    With a column `prediction` too, the unrated dialogs narrow the intervals by prediction-powered
    inference, with the model's weight tuned (Angelopoulos, Duchi and Zrnic 2023, "PPI++"). The
    rated dialogs must then be a random sample of their group, and their predictions out of fold.
    """
    rated = dialogs.index.get_indexer(pd.Index(answers["dialog"]))
    names = sorted(dialogs["group"].iloc[rated].unique())
    group = pd.Index(names).get_indexer(pd.Index(dialogs["group"]))
    caller = pd.factorize(dialogs["caller"])[0]
    caller = np.where(caller == UNKNOWN, len(dialogs) + np.arange(len(dialogs)), caller)
    item = pd.factorize(answers["item"])[0]
    values, rater = answers["value"].to_numpy(float), pd.factorize(answers["worker"])[0]
    ratings = Rows(values, 1 / np.bincount(item)[item], group[rated], caller[rated], rater)

    weight, terms = 0.0, []
    if "prediction" in dialogs:
        prediction, kept = dialogs["prediction"].to_numpy(float), group != UNKNOWN
        weight = _slope(ratings, prediction[rated], len(names))
        ratings = replace(ratings, value=values - weight * prediction[rated])
        ones = np.ones(kept.sum())
        nobody = np.full(kept.sum(), UNKNOWN)
        terms = [Rows(weight * prediction[kept], ones, group[kept], caller[kept], nobody)]
    means = clustered_means(len(names), ratings, *terms)

    n_dialogs = np.bincount(group[np.unique(rated)])
    n_answers = np.bincount(ratings.group)
    order = np.argsort(-means.value.round(12), kind="stable").tolist()
    pairs = list(combinations(order, 2))
    differences = [
        _difference(means, a, b, names, n_pairs=len(pairs), n_dialogs=n_dialogs[[a, b]].mean())
        for a, b in pairs
    ]
    settled = [difference for difference in differences if difference.is_significant]
    groups = [
        Group(
            names[g],
            float(means.value[g]),
            *_interval(float(means.value[g]), *means.spread(g), alpha=ALPHA),
            int(n_dialogs[g]),
            int(n_answers[g]),
            best_rank=1 + sum(difference.b == names[g] for difference in settled),
            worst_rank=len(names) - sum(difference.a == names[g] for difference in settled),
        )
        for g in order
    ]
    return Comparison(groups, differences, weight)


def _slope(ratings: Rows, prediction: Floats, n_groups: int) -> float:
    """Of ratings on predictions within groups, shrunk by its own noise: a useless model gets 0."""
    x = prediction - ratings.means(n_groups, prediction)[ratings.group]
    y = ratings.value - ratings.means(n_groups)[ratings.group]
    spread = float(ratings.weight @ x**2)
    if spread < 1e-12 or (slope := float(ratings.weight @ (x * y)) / spread) <= 0:
        return 0.0
    pulls = sum_by(ratings.caller, ratings.weight * x * (y - slope * x), ratings.caller.max() + 1)
    return max(slope - float(pulls @ pulls) / spread**2 / slope, 0.0)


def _interval(
    value: float, error: float, degrees: float, *, alpha: float
) -> tuple[float | None, float | None]:
    if not error > MIN_ERROR:
        return None, None
    margin = float(stdtrit(max(degrees, 1), 1 - alpha / 2)) * error
    return value - margin, value + margin


def _difference(
    means: Means, a: int, b: int, names: list[str], *, n_pairs: int, n_dialogs: float
) -> Difference:
    """Šidák's (1967) correction makes all the pairs' intervals hold together."""
    gap = float(means.value[a] - means.value[b])
    error, degrees = means.spread(a, b)
    if not error > MIN_ERROR:
        return Difference(names[a], names[b], gap)
    alpha = 1 - (1 - ALPHA) ** (1 / n_pairs)
    p = 1 - (1 - 2 * float(stdtr(max(degrees, 1), -abs(gap) / error))) ** n_pairs
    more = None
    detectable = float(stdtrit(max(degrees, 1), 1 - alpha / 2) + ndtri(POWER)) * error
    if p >= ALPHA and detectable**2 < MAX_GROWTH * gap**2:
        more = math.ceil(n_dialogs * ((detectable / gap) ** 2 - 1))
    low, high = _interval(gap, error, degrees, alpha=alpha)
    return Difference(names[a], names[b], gap, low, high, p, p < ALPHA, more)
