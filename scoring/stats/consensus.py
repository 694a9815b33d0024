"""What an item's answers aggregate to.

Each method returns a row per item that has an on-scale answer, in the order of `Ratings.items`:
item, label, confidence, n_answers and is_tie.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import erf

from dialjury.errors import InputError
from scoring.stats.dawid_skene import posterior
from scoring.stats.distances import deviations
from scoring.stats.ratings import Floats, Ratings, most_frequent

# A mean's confidence is its chance of lying this share of the scale's range from the true mean:
# half a point on a five-point scale.
MEAN_TOLERANCE = 1 / 8
# The pooled variance counts as this many answers on each item, whose own few say little.
POOLED_ANSWERS = 4


def majority(ratings: Ratings) -> pd.DataFrame:
    """The most frequent label. Confidence is its share of the item's answers."""
    code, votes, is_tie = most_frequent(*ratings.cells, ratings.per_category)
    size = ratings.per_item[ratings.per_item > 0]
    return _table(ratings, ratings.categories[code], votes / size, is_tie)


def median(ratings: Ratings) -> pd.DataFrame:
    """The middle label. Confidence is the share of the item's answers that equal it.

    Two different middle answers are a tie. On an ordinal scale the one that is more frequent
    overall wins; on a scale of numbers the label is their midpoint, and both count as equal to it.
    """
    if ratings.level == "nominal":
        raise InputError("A nominal scale has no order, so no median. Use the method 'majority'.")
    _, code, count = ratings.cells
    size = ratings.per_item[ratings.per_item > 0]
    start, ends = np.cumsum(size) - size, np.cumsum(count)
    lower = np.searchsorted(ends, start + (size - 1) // 2, side="right")
    upper = np.searchsorted(ends, start + size // 2, side="right")
    is_tie = lower != upper
    if ratings.level != "ordinal":
        label = (ratings.points[code[lower]] + ratings.points[code[upper]]) / 2
        return _table(ratings, label, (count[lower] + is_tie * count[upper]) / size, is_tie)
    overall = ratings.per_category
    chosen = np.where(overall[code[upper]] > overall[code[lower]], upper, lower)
    return _table(ratings, ratings.categories[code[chosen]], count[chosen] / size, is_tie)


def mean(ratings: Ratings) -> pd.DataFrame:
    """The mean. Confidence is the normal chance that endless raters' mean would lie close to it.

    Each item's variance is shrunk towards the pooled one, as in Smyth (2004), "Linear models and
    empirical Bayes methods", Stat. Appl. Genet. Mol. Biol. 3(1).
    """
    if ratings.level == "nominal" or not ratings.is_numeric:
        raise InputError("Only numbers on an ordered scale have a mean. Use the method 'majority'.")
    answered = ratings.per_item > 0
    size, label = ratings.per_item[answered], ratings.item_means
    confidence = np.ones(len(size))
    if len(size) and (span := np.ptp(ratings.points)):
        squares = ratings.sum_per_item(deviations(ratings, ratings.points) ** 2)[answered]
        # One imagined answer, spread evenly over the scale, keeps the pooled variance above 0.
        pooled = (squares.sum() + span**2 / 12) / ((size - 1).sum() + 1)
        variance = (squares + POOLED_ANSWERS * pooled) / (size - 1 + POOLED_ANSWERS)
        confidence = erf(MEAN_TOLERANCE * span / np.sqrt(2 * variance / size))
    return _table(ratings, label, confidence, np.zeros(len(size), dtype=bool))


def dawid_skene(ratings: Ratings) -> pd.DataFrame:
    """The likeliest label, given each worker's errors. Confidence is its posterior probability."""
    if not len(ratings.code):
        return majority(ratings)
    belief = posterior(ratings)
    top = belief.max(axis=1)
    leads = belief > top[:, None] - 1e-9
    code = np.where(leads, ratings.per_category, -1).argmax(axis=1)
    return _table(ratings, ratings.categories[code], top, leads.sum(axis=1) > 1)


def auto(ratings: Ratings) -> pd.DataFrame:
    """The method that fits the scale: its labels are on the scale wherever that has steps."""
    return {"nominal": majority, "ordinal": median}.get(ratings.level, mean)(ratings)


METHODS: dict[str, Callable[[Ratings], pd.DataFrame]] = {
    "auto": auto,
    "majority": majority,
    "median": median,
    "mean": mean,
    "dawid_skene": dawid_skene,
}


def _table(
    ratings: Ratings, label: NDArray[Any], confidence: Floats, is_tie: NDArray[np.bool_]
) -> pd.DataFrame:
    answered = ratings.per_item > 0
    size = ratings.per_item[answered]
    # Raters who could not tell support no label, so they lower the confidence.
    could_tell = size / (size + ratings.off_scale_per_item[answered])
    return pd.DataFrame(
        {
            "item": ratings.items[answered],
            "label": label,
            "confidence": confidence * could_tell,
            "n_answers": size,
            "is_tie": is_tie,
        }
    )
