"""What `auto` learns voices with: kernel ridge regression, and its scores as odds."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.linalg import solve
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import rbf_kernel

from scoring.estimators import explanation
from scoring.estimators.folds import inner_splits
from scoring.features.examples import Feature, Floats, Integers

# The work grows with the cube of the turns, and the model's file holds them all.
MAX_TURNS_PER_CLASS = 2000
MAX_DEVIATIONS = 5
N_SHOWN = 12


def balanced(y: Floats) -> Floats:
    """Weights with a mean of 1 that give both classes the same total."""
    return len(y) / (2 * np.bincount(y.astype(int))[y.astype(int)])


def sample_per_class(y: Floats, limit: int, seed: int) -> Integers:
    order = np.random.default_rng(seed).permutation(len(y))
    return np.sort(np.concatenate([order[y[order] == k][:limit] for k in (0, 1)]))


class KernelScorer(BaseEstimator):
    """Scores rows from about -1 (class 0) to 1, by their likeness to those that it learned from.

    Hundreds of statistics describe a turn and most say little, so each counts towards likeness
    by how far apart it puts the classes. `held_out_` has a score per training row by a fit
    without it, or NaN.
    """

    def __init__(self, penalty: float = 1.0, random_state: int = 0) -> None:
        self.penalty = penalty
        self.random_state = random_state

    def fit(self, matrix: Floats, y: Floats, groups: Integers) -> Self:
        self.held_out_ = np.full(len(y), np.nan)
        rows = sample_per_class(y, MAX_TURNS_PER_CLASS, self.random_state)
        matrix, y = matrix[rows], y[rows]
        splits = inner_splits(groups[rows], len(rows), seed=self.random_state)
        for train, test in splits:
            if np.ptp(y[train]):
                self.held_out_[rows[test]] = self._learn(matrix[train], y[train]).score(
                    matrix[test]
                )
        self._learn(matrix, y)
        if np.isnan(self.held_out_).all():  # No split left both classes to learn from.
            self.held_out_[rows] = self.score(matrix)
        return self

    def _learn(self, matrix: Floats, y: Floats) -> Self:
        self.mean_, self.deviation_ = matrix.mean(axis=0), matrix.std(axis=0) + 1e-6
        gaps = matrix[y == 1].mean(axis=0) - matrix[y == 0].mean(axis=0)
        self.effects_ = gaps / self.deviation_
        self.rows_ = self._scaled(matrix)
        kernel = rbf_kernel(self.rows_, gamma=0.5)
        kernel[np.diag_indices(len(y))] += self.penalty / balanced(y)
        self.weights_ = solve(kernel, (2 * y - 1).astype(np.float32), assume_a="pos")
        return self

    def _scaled(self, matrix: Floats) -> Floats:
        z_scores = ((matrix - self.mean_) / self.deviation_).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)
        relevance = np.abs(self.effects_) + 1e-9
        return (z_scores * np.sqrt(relevance / relevance.sum())).astype(np.float32)

    def score(self, matrix: Floats) -> Floats:
        blocks = np.array_split(matrix, len(matrix) // 2000 + 1)
        kernels = (rbf_kernel(self._scaled(block), self.rows_, gamma=0.5) for block in blocks)
        return np.concatenate([kernel @ self.weights_ for kernel in kernels], dtype=float)

    def explain(self, title: str, features: Sequence[Feature], note: str) -> explanation.Section:
        """The strongest statistic of each contour, since its others mostly repeat it."""
        strongest: dict[str, int] = {}
        for column in np.argsort(-np.abs(self.effects_)):
            strongest.setdefault(features[column].title.partition(",")[0], column)
        shown = list(strongest.values())[:N_SHOWN]
        return explanation.bars(
            title, (features[column].title for column in shown), self.effects_[shown], note
        )


class Odds(BaseEstimator):
    """Turns columns of held-out scores into the log-odds of class 1, were both equally common.

    A column that does no better than chance gets no weight; with none left, the odds are even.
    """

    def fit(self, scores: Floats, y: Floats) -> Self:
        is_scored = ~np.isnan(scores).any(axis=1)
        scores, y = scores[is_scored], y[is_scored]
        self.weights_, self.intercept_ = np.zeros(scores.shape[1]), 0.0
        if len(np.unique(y)) < 2:
            return self
        weights, signs = balanced(y), 2 * y - 1
        mean, deviation = scores.mean(axis=0), scores.std(axis=0) + 1e-9
        z_scores = (scores - mean) / deviation
        is_useful = (weights * signs) @ z_scores > np.sqrt(weights @ weights)
        design = np.column_stack([z_scores * is_useful, np.ones(len(y))]) * signs[:, None]

        def loss(terms: Floats) -> tuple[float, Floats]:
            margins = design @ terms
            value = weights @ np.logaddexp(0, -margins) + terms @ terms / 20
            return float(value), terms / 10 - (weights * expit(-margins)) @ design

        if is_useful.any():
            bounds = [(0, None)] * len(mean) + [(None, None)]
            terms = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
            self.weights_ = terms[:-1] / deviation
            self.intercept_ = float(terms[-1] - self.weights_ @ mean)
        return self

    def predict(self, scores: Floats) -> Floats:
        return scores @ self.weights_ + self.intercept_
