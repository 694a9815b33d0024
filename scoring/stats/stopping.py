"""Which items are worth another answer.

Sheng, Provost and Ipeirotis (2008), "Get another label? Improving data quality and data mining
using multiple, noisy labelers", KDD, with `auto`'s confidence as the measure of doubt.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.stats.consensus import aggregate
from scoring.stats.ratings import Ratings

FIRST_ANSWERS = 2  # The fewest from which agreement, and the workers' quality, can be estimated.
MAX_ANSWERS = 5
SURE_ENOUGH = 0.8


def unsure_items(
    ratings: Ratings,
    *,
    sure_enough: float = SURE_ENOUGH,
    min_answers: int = FIRST_ANSWERS,
    max_answers: int = MAX_ANSWERS,
) -> NDArray[Any]:
    """The items that should get one more answer, least sure first, so a budget can cut the list.

    Call it again when those answers are in. "Cannot tell" counts as an answer, since it was paid
    for, and a decided item needs none. Only items with an answer are known here.
    """
    table = aggregate(ratings).set_index("item")
    confidence = table["confidence"].reindex(ratings.items, fill_value=0.0).to_numpy()
    paid = ratings.per_item + ratings.off_scale_per_item
    is_open = (paid < min_answers) | ((confidence < sure_enough) & (paid < max_answers))
    is_open &= ~np.isin(ratings.items, list(ratings.decided))
    return ratings.items[is_open][np.argsort(confidence[is_open], kind="stable")]
