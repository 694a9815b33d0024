"""Answers as a sparse matrix, on which a round of EM is two products."""

from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from scoring.stats.ratings import Ratings

# Single precision halves the time, and is far finer than anything that the answers can tell.
Table = NDArray[np.float32]


class Choices:
    """A row for each answered item, and a column for each (worker, label) that occurs.

    Workers are numbered in `seat`, and all unknown ones share one. A gold answer adds a column
    but no row.
    """

    def __init__(self, ratings: Ratings) -> None:
        self.n_codes = n_codes = len(ratings.categories)
        self.size = ratings.sizes
        # On a scale of numbers, gold can lie between or beyond the values that were answered.
        gold = ratings.gold
        is_coded = np.isin([gold.given, gold.right], ratings.points).all(axis=0)
        given, self._right = np.searchsorted(
            ratings.points, [gold.given[is_coded], gold.right[is_coded]]
        )
        worker = np.append(ratings.worker, gold.worker[is_coded])
        key = (worker + 1) * n_codes + np.append(ratings.code, given)
        occurs = np.bincount(key) > 0
        keys = np.flatnonzero(occurs)
        self.column, self._gold_column = np.split((np.cumsum(occurs) - 1)[key], [len(ratings.code)])
        self.worker, self.code, self.is_known = keys // n_codes - 1, keys % n_codes, keys >= n_codes
        _, self._first, self.seat = np.unique(
            keys // n_codes, return_index=True, return_inverse=True
        )
        self.matrix = sparse.csr_array(
            (
                np.ones(len(self.column), np.float32),
                self.column.astype(np.int32),
                np.append(0, np.cumsum(self.size)).astype(np.int32),
            ),
            (len(self.size), len(keys)),
        )

    @cached_property
    def checked(self) -> sparse.csc_array:
        """Transposed, and without the answers that stand alone: those say nothing of a worker."""
        checked = self.matrix.T.copy()
        checked.data[np.repeat(self.size == 1, self.size)] = 0
        return checked

    def per_seat(self, per_column: Table) -> Table:
        return np.add.reduceat(per_column, self._first)

    def gold_counts(self) -> Table:
        """For each column, how often it was the answer to each right label."""
        counts = np.zeros((len(self.code), self.n_codes), np.float32)
        np.add.at(counts, (self._gold_column, self._right), 1)
        return counts

    def votes(self) -> Table:
        """Each item's vote shares, where a worker weighs as much as their odds on gold."""
        gold, chose = self.gold_counts(), np.eye(self.n_codes, dtype=np.float32)[self.code]
        hits, n_gold = self.per_seat((gold * chose).sum(axis=1)), self.per_seat(gold.sum(axis=1))
        votes = self.matrix @ (chose * ((hits + 1) / (n_gold - hits + 1))[self.seat, None])
        return votes / row_sums(votes)[:, None]


def row_sums(table: Table) -> Table:
    """Several times faster than `sum` on short rows."""
    return table @ np.ones(table.shape[1], table.dtype)


def softmax(scores: Table) -> Table:
    """Turn each row of log-probabilities into probabilities, in place."""
    # NumPy is slow to find the maximum of many short rows, and quick down a few long columns.
    is_short = scores.shape[1] < 20
    scores -= (reduce(np.maximum, scores.T) if is_short else scores.max(axis=1))[:, None]
    # Subnormal numbers would slow every later product.
    np.exp(np.maximum(scores, -50, out=scores), out=scores)
    scores /= row_sums(scores)[:, None]
    return scores
