"""How far apart answers are, summed without a table of all pairs of values."""

from typing import Literal

import numpy as np

from scoring.stats.ratings import Floats, Ratings, pairs_within

Distance = Literal["plain", "linear", "quadratic", "ratio"]


def between(a: Floats, b: Floats, distance: Distance) -> Floats:
    if distance == "plain":
        return (a != b).astype(np.float64)
    if distance == "linear":
        return np.abs(a - b)
    if distance == "quadratic":
        return (a - b) ** 2
    return ((a - b) / np.where(a == b, 1, a + b)) ** 2


def to_mates(ratings: Ratings, points: Floats, distance: Distance) -> Floats:
    """For each answer, its mean distance to the other answers on its item; 0 if there are none."""
    size = ratings.per_item[ratings.item]
    if distance == "quadratic":
        squares = deviations(ratings, points) ** 2
        total = size * squares + ratings.sum_per_item(squares)[ratings.item]
        return total / np.maximum(size - 1, 1)
    item, code, count = ratings.cells
    if distance == "plain":
        return (size - count[ratings.cell]) / np.maximum(size - 1, 1)
    total = np.zeros(len(item))
    for i, j in pairs_within(item):
        apart = between(points[code[i]], points[code[j]], distance)
        total[i] += count[j] * apart
        total[j] += count[i] * apart
    return total[ratings.cell] / np.maximum(size - 1, 1)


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
