"""`auto` on numbers: an answer is the item's value, plus its worker's bias, plus their noise.

Piech et al. (2013), "Tuned models of peer assessment in MOOCs", Educational Data Mining, model PG1,
fitted by EM. In place of its priors, how far workers differ is estimated from the answers.
"""

from typing import NamedTuple

import numpy as np

from scoring.stats.ratings import Floats, Ints, Ratings, sum_by

ROUNDS = 20
# The pooled variance counts as this many answers on each item, whose own spread says little.
POOLED_ANSWERS = 4


class Offsets(NamedTuple):
    """`value` and its `variance` are per answered item, and the others per known worker."""

    value: Floats
    variance: Floats
    quality: Floats
    bias: Floats
    noise: Floats


def fit(ratings: Ratings) -> Offsets:
    answered, gold = ratings.per_item > 0, ratings.gold
    item, size = (np.cumsum(answered) - 1)[ratings.item], ratings.sizes
    given, n_seats = ratings.points[ratings.code], len(ratings.workers) + 1
    seat = ratings.worker + 1  # Seat 0 is for the unknown, who get the crowd's figures.
    # Only an answer that another one, or gold, can check says anything about its worker.
    checked = size[item] > 1
    judged = np.append(seat[checked], gold.worker + 1)
    n_judged = np.bincount(judged, minlength=n_seats)
    # One imagined answer, spread evenly over the scale, keeps the noise above 0.
    even = np.ptp(ratings.points) ** 2 / 12 or 1.0
    spread = (((given - ratings.item_means[item]) ** 2).sum() + even) / ((size - 1).sum() + 1)
    bias, noise, doubt = np.zeros(n_seats), np.full(n_seats, spread), np.zeros(n_seats)

    def weigh(weight: Floats) -> tuple[Floats, Floats]:
        total = sum_by(item, weight, len(size))
        return sum_by(item, weight * (given - bias[seat]), len(size)) / total, 1 / total

    for _ in range(ROUNDS if len(judged) and n_seats > 1 else 0):
        value, variance = weigh((1 / noise)[seat])
        error = np.append((given - value[item])[checked], gold.given - gold.right)
        bias, doubt = _credible_means(judged, n_judged, error)
        unseen = np.append(variance[item[checked]], np.zeros(len(gold.worker)))
        squares = (error - bias[judged]) ** 2 + unseen + doubt[judged]
        pooled = squares.mean()
        noise = pooled + _credible_means(judged, n_judged, squares - pooled)[0]
        noise = np.maximum(noise, 0) + even / len(judged)

    weight = (1 / (noise + doubt))[seat]
    value, variance = weigh(weight)
    misfit = sum_by(item, weight * (given - bias[seat] - value[item]) ** 2, len(size))
    signal = max(value.var() - variance.mean(), 0)
    variance *= (misfit + POOLED_ANSWERS) / (size - 1 + POOLED_ANSWERS)
    return Offsets(value, variance, signal / (signal + noise[1:]), bias[1:], np.sqrt(noise[1:]))


def _credible_means(seat: Ints, count: Ints, values: Floats) -> tuple[Floats, Floats]:
    """Each worker's mean, shrunk to 0 as far as workers prove alike, and its variance.

    Bühlmann (1967), "Experience rating and credibility", ASTIN Bulletin 4(3), 199-207.
    """
    sums, squares = sum_by(seat, values, len(count)), sum_by(seat, values**2, len(count))
    between = (sums[1:] ** 2 - squares[1:]).sum() / max(count[1:] @ (count[1:] - 1), 1)
    overall = squares.sum() / len(values)
    if between <= 0:
        return np.zeros(len(count)), np.zeros(len(count))
    between = min(between, 0.99 * overall)
    within = overall - between
    sums[0], weight = 0, np.append(0, count[1:]) + within / between
    return sums / weight, within / weight
