"""Where workers disagree: on which labels, and on which items."""

import numpy as np
from scipy import sparse

from scoring.stats.agreement import DISTANCE_AT
from scoring.stats.distances import to_mates
from scoring.stats.ratings import Floats, Ints, Ratings, sum_by


def coincidences(ratings: Ratings, band: Ints, n_bands: int) -> Floats:
    """How often an answer in one band meets another worker's in each. A row sums to its answers.

    `band` groups the categories. Krippendorff (2011), "Computing Krippendorff's alpha-reliability".
    """
    item, code, count = ratings.pairable.cells
    weight, shape = count / (ratings.per_item[item] - 1), (len(ratings.items), n_bands)
    counts, weights = (
        sparse.csr_array((part, (item, band[code])), shape) for part in (count, weight)
    )
    return (counts.T @ weights).toarray() - np.diag(sum_by(band[code], weight, n_bands))


def most_disputed(ratings: Ratings, limit: int) -> Ints:
    """The undecided items whose answers lie furthest apart, as places in `ratings.items`."""
    if np.count_nonzero(ratings.per_category) < 2:
        return np.zeros(0, dtype=np.int64)
    near = to_mates(ratings, ratings.points, DISTANCE_AT[ratings.level])
    # One imagined answer that agrees puts a wide split among many before the same among two.
    spread = ratings.sum_per_item(near) / (ratings.per_item + 1)
    is_split = np.bincount(ratings.cells[0], minlength=len(spread)) > 1
    found = np.flatnonzero(is_split & ~np.isin(ratings.items, list(ratings.decided)))
    return found[np.argsort(-spread[found], kind="stable")[:limit]]
