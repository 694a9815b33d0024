"""A confusion matrix per worker, fitted together with the items' true labels.

Dawid and Skene (1979), "Maximum likelihood estimation of observer error-rates using the EM
algorithm", Appl. Stat. 28(1), 20-28.
"""

import numpy as np

from dialjury.errors import InputError
from scoring.stats.choices import Choices, Table, softmax
from scoring.stats.ratings import MAX_CATEGORIES, Ratings

MAX_ROUNDS = 100
MIN_CHANGE = 1e-4  # The share of the items that a round must move for another to follow.
# Added to each count, so that an error which a worker has not made yet is not impossible.
SMOOTHING = 0.01


def posterior(
    ratings: Ratings, *, max_rounds: int = MAX_ROUNDS, min_change: float = MIN_CHANGE
) -> Table:
    """For each answered item, each category's probability. Unknown workers share one matrix."""
    n_codes = len(ratings.categories)
    if n_codes > MAX_CATEGORIES:
        raise InputError(
            f"Dawid-Skene is for at most {MAX_CATEGORIES} labels, but there are {n_codes}. "
            "Use the method 'auto'."
        )
    choices = Choices(ratings)
    belief, gold, before = choices.votes(), choices.gold_counts(), np.float32(np.inf)
    for _ in range(max_rounds):
        counts = choices.matrix.T @ belief
        if np.abs(counts - before).sum() < min_change * len(ratings.code):
            break
        before, counts = counts, counts + gold
        prior = np.ones(len(belief), np.float32) @ belief + SMOOTHING
        totals = choices.per_seat(counts)[choices.seat] + n_codes * SMOOTHING
        scores = choices.matrix @ np.log((counts + SMOOTHING) / totals)
        scores += np.log(prior)
        belief = softmax(scores)
    return belief
