"""How far apart answers are, summed without a table of all pairs of values."""

from typing import Literal

import numpy as np

from scoring.stats.ratings import Floats, Ratings, pairs_within, sum_by

Distance = Literal["plain", "linear", "quadratic", "ratio"]


def between(a: Floats, b: Floats, distance: Distance) -> Floats:
    if distance == "plain":
        return (a != b).astype(np.float64)
    if distance == "linear":
        return np.abs(a - b)
    if distance == "quadratic":
        return (a - b) ** 2
    return ((a - b) / np.where(a == b, 1, a + b)) ** 2


def within_items(ratings: Ratings, points: Floats, distance: Distance) -> Floats:
    """For each item, the sum of distances over the ordered pairs of its answers."""
    n_items, size = len(ratings.items), ratings.per_item
    if distance == "quadratic":
        return 2 * size * ratings.sum_per_item(deviations(ratings, points) ** 2)
    item, code, count = ratings.cells
    if distance == "plain":
        return size**2 - sum_by(item, count**2, n_items)
    total = np.zeros(n_items)
    for i, j in pairs_within(item):
        apart = between(points[code[i]], points[code[j]], distance)
        total += sum_by(item[i], 2 * count[i] * count[j] * apart, n_items)
    return total


def deviations(ratings: Ratings, points: Floats) -> Floats:
    """Each answer less the mean of its item."""
    values = points[ratings.code]
    return values - (ratings.sum_per_item(values) / np.maximum(ratings.per_item, 1))[ratings.item]


def to_all(points: Floats, mass: Floats, distance: Distance) -> Floats:
    """For each of the ascending points, the sum of its distances to all, weighted by `mass`."""
    total = float(mass.sum())
    if distance == "plain":
        return total - mass
    if distance == "ratio":
        return _ratio_to_all(points, mass)
    centred = points - mass @ points / total
    if distance == "linear":
        return centred * (2 * np.cumsum(mass) - total) - 2 * np.cumsum(mass * centred)
    return total * centred**2 + float(mass @ centred**2)


def _ratio_to_all(points: Floats, mass: Floats) -> Floats:
    # 1 / (a + b)^2 is the integral of t exp(-ta) exp(-tb) over t, which separates a from b and so
    # takes linear time. The trapezoid rule in log t reaches rounding error at this step.
    step, positive = 0.25, points[points > 0]
    sums = np.zeros(len(points))
    for t in np.exp(np.arange(-np.log(positive[-1]) - 19, 4 - np.log(positive[0]), step)):
        decay = np.exp(-t * points)
        if mass @ decay > 0:
            sums += step * decay * to_all(t * points, mass * decay, "quadratic")
    return sums
