"""A coefficient with its 95% interval, or the reason why it has none."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from scoring.stats.ratings import Floats, Ratings, sum_by


@dataclass(frozen=True)
class Estimate:
    """`value` is None exactly when `reason` is set. One item alone gives no interval.

    `standard_error` is the textbook one, from drawing other items. `worker_error` is what drawing
    other workers adds to it. The interval allows for both.
    """

    value: float | None = None
    low: float | None = None
    high: float | None = None
    standard_error: float | None = None
    worker_error: float | None = None
    reason: str | None = None


def why_undefined(ratings: Ratings) -> str | None:
    """Why no chance-corrected coefficient exists for these answers, if that is so."""
    used = np.count_nonzero(ratings.pairable.per_category)
    if used == 0:
        return "No item has two answers to compare."
    if used == 1:
        return "All answers are the same, so agreement cannot be told from chance."
    return None


def of_ratio(
    value: float,
    ratings: Ratings,
    on_observed: Floats,
    on_expected: Floats,
    *,
    is_share: bool = False,
) -> Estimate:
    """For 1 - observed / expected disagreement, given each answer's influence through either.

    Observed disagreement is between two answers, so a worker moves it through their mates' too.
    """
    per_item = ratings.sum_per_item(on_observed + on_expected)
    per_item *= np.sqrt(len(ratings.sizes) / max(len(ratings.sizes) - 1, 1))
    return linearised(value, ratings, per_item, 2 * on_observed + on_expected, is_share=is_share)


def linearised(
    value: float,
    ratings: Ratings,
    per_item: Floats,
    per_answer: Floats,
    *,
    centre: float | None = None,
    is_share: bool = False,
) -> Estimate:
    """Put a 95% interval around a coefficient, or around its less biased `centre`.

    An item's influence is the coefficient's derivative in that item's weight, and the variance is
    their sum of squares: Gwet (2008), "Computing inter-rater reliability and its variance in the
    presence of high agreement", Br. J. Math. Stat. Psychol. 61(1), 29-48. `per_answer` sums to each
    worker's influence. The interval is formed on Fisher's z scale, or for a share on the logit
    scale, where a coefficient near 1 is closer to normal.
    """
    value, n_items = float(value), np.count_nonzero(ratings.per_item > 1)
    if n_items < 2:
        return Estimate(value)
    floor = 0.0 if is_share else -1.0
    if value > 1 - 1e-12:
        # No disagreement was seen, so the variance is 0. Bound its rate instead (Clopper-Pearson).
        shares = ratings.per_category / len(ratings.code)
        chance = 1 if is_share else (1 - shares @ shares or 1)
        return Estimate(
            1.0, max(float(1 - (1 - 0.025 ** (1 / n_items)) / chance), floor), 1.0, 0, 0
        )
    if is_share and value < 1e-12:
        return Estimate(0.0, 0.0, 1 - 0.025 ** (1 / float(n_items)), 0, 0)
    by_items = float(per_item @ per_item)
    by_workers, worker_doubt = _between_workers(ratings, per_answer)
    variance = by_items + by_workers
    if variance < 1e-20:
        # Every item pulls alike. Bound the share of items that do otherwise, as above.
        other = 1 - 0.025 ** (1 / float(n_items))
        low = value - other * max(value - floor, 0)
        return Estimate(value, low, value + other * (1 - value), 0, 0)
    # Satterthwaite's degrees of freedom: a few workers say little about how workers differ.
    doubt = by_items**2 / (n_items - 1) + worker_doubt
    reach = float(stdtrit(variance**2 / doubt, 0.975) * np.sqrt(variance))
    centre, half = value if centre is None else centre, (1 - floor) / 2
    if abs(place := (centre - floor) / half - 1) < 1:
        ends = np.tanh(np.arctanh(place) + np.array([-reach, reach]) / half / (1 - place**2))
        low, high = (floor + half * (ends + 1)).tolist()
    else:
        low, high = value - reach, min(value + reach, 1.0)
    return Estimate(value, min(low, value), max(high, value), by_items**0.5, by_workers**0.5)


def _between_workers(ratings: Ratings, influence: Floats) -> tuple[float, float]:
    """The variance from having these workers and not others, and its square over its freedom.

    It is how far the workers' summed influences vary beyond what their items explain, as in
    Cameron, Gelbach and Miller (2011), "Robust inference with multiway clustering", J. Bus. Econ.
    Stat. 29(2), 238-249. Between two workers alone, neither's part in a disagreement shows.
    """
    is_known = ratings.worker >= 0
    worker, item, influence = ratings.worker[is_known], ratings.item[is_known], influence[is_known]
    share = np.bincount(worker) / max(len(worker), 1)
    if np.count_nonzero(share) < 3:
        return 0.0, 0.0
    influence = influence - influence.mean()
    of_worker = sum_by(worker, influence, len(share))
    of_item = sum_by(item, influence, len(ratings.items))
    by_items = influence @ (influence - 2 * share[worker] * of_item[item]) + (share @ share) * (
        of_item @ of_item
    )
    n = max(1 / float(share @ share), 3.0)
    # The jackknife's factor: the others that a worker is compared with never include that worker.
    excess = max(float(of_worker @ of_worker - by_items), 0.0) * n * (n - 1) / (n - 2) ** 2
    # The excess is a difference of two sums, and so less certain than its size suggests.
    return excess, excess * (excess + 2 * max(float(by_items), 0.0)) / (n - 1)
