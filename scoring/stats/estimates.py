"""A coefficient with its 95% interval, or the reason why it has none."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from scoring.stats.ratings import Floats, Ratings


@dataclass(frozen=True)
class Estimate:
    """`value` is None exactly when `reason` is set. One item alone gives no interval."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    standard_error: float | None = None
    reason: str | None = None


def why_undefined(ratings: Ratings) -> str | None:
    """Why no chance-corrected coefficient exists for these answers, if that is so."""
    used = np.count_nonzero(ratings.pairable.per_category)
    if used == 0:
        return "No item has two answers to compare."
    if used == 1:
        return "All answers are the same, so agreement cannot be told from chance."
    return None


def linearised(value: float, influence: Floats, ratings: Ratings) -> Estimate:
    """Put a 95% interval around a coefficient, given each item's influence on it.

    An item's influence is the coefficient's derivative in that item's weight, and the variance is
    their sum of squares: Gwet (2008), "Computing inter-rater reliability and its variance in the
    presence of high agreement", Br. J. Math. Stat. Psychol. 61(1), 29-48. The interval is formed
    on Fisher's z scale, where a coefficient near 1 is closer to normal. `ratings` holds the
    answers that were compared.
    """
    value, n_items = float(value), np.count_nonzero(ratings.per_item)
    if n_items < 2:
        return Estimate(value)
    error = float(np.sqrt(influence @ influence))
    if value > 1 - 1e-12:
        # No disagreement was seen, so the variance is 0. Bound its rate instead (Clopper-Pearson).
        shares = ratings.per_category / len(ratings.code)
        low = 1 - (1 - 0.025 ** (1 / n_items)) / (1 - shares @ shares)
        return Estimate(1.0, max(float(low), -1.0), 1.0, 0.0)
    reach = float(stdtrit(n_items - 1, 0.975)) * error
    if value <= -1:
        return Estimate(value, value - reach, min(value + reach, 1.0), error)
    low, high = np.tanh(np.arctanh(value) + np.array([-reach, reach]) / (1 - value**2))
    return Estimate(value, min(float(low), value), max(float(high), value), error)


def unbiased(influence: Floats) -> Floats:
    """Scale influences so that their sum of squares has n - 1 degrees of freedom."""
    return influence * float(np.sqrt(len(influence) / max(len(influence) - 1, 1)))
