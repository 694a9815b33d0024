"""A confusion matrix per worker, fitted together with the items' true labels.

Dawid and Skene (1979), "Maximum likelihood estimation of observer error-rates using the EM
algorithm", Appl. Stat. 28(1), 20-28.
"""

import numpy as np
from scipy import sparse

from dialjury.errors import InputError
from scoring.stats.ratings import MAX_CATEGORIES, Floats, Ratings

MAX_ROUNDS = 100
MIN_GAIN = 1e-6  # In log-likelihood per answer.
# Added to each count, so that an error which a worker has not made yet is not impossible.
SMOOTHING = 0.01


def posterior(ratings: Ratings) -> Floats:
    """For each answered item, each category's probability. Unknown workers share one matrix."""
    n_codes, size = len(ratings.categories), ratings.per_item[ratings.per_item > 0]
    if n_codes > MAX_CATEGORIES:
        raise InputError(
            f"Dawid-Skene is for at most {MAX_CATEGORIES} labels, but there are {n_codes}. "
            "Use the method 'auto'."
        )
    # Only the (worker, label) pairs that occur get a row, so memory does not grow with the scale.
    choices, choice = np.unique((ratings.worker + 1) * n_codes + ratings.code, return_inverse=True)
    starts = np.append(0, np.cumsum(size))
    chose = sparse.csr_array((np.ones(len(choice)), choice, starts), (len(size), len(choices)))
    _, first, worker = np.unique(choices // n_codes, return_index=True, return_inverse=True)

    belief = chose @ np.eye(n_codes)[choices % n_codes] / size[:, None]
    before = -np.inf
    for _ in range(MAX_ROUNDS):
        counts, prior = chose.T @ belief, belief.sum(axis=0) + SMOOTHING
        totals = np.add.reduceat(counts, first)[worker] + n_codes * SMOOTHING
        scores = chose @ np.log((counts + SMOOTHING) / totals) + np.log(prior / prior.sum())
        top = scores.max(axis=1, keepdims=True)
        belief = np.exp(scores - top)
        mass = belief.sum(axis=1, keepdims=True)
        belief /= mass
        likelihood = (top + np.log(mass)).sum() / len(choice)
        if abs(likelihood - before) < MIN_GAIN:
            break
        before = likelihood
    return belief
