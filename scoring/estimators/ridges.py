"""Ridge regressions on numbers and terms, for several penalties and all inner folds at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.base import BaseEstimator

from scoring.estimators.vectors import Vectors
from scoring.features.descriptions import Numbers
from scoring.features.examples import Floats, Integers

N_STEPS = 20
# A caller's own leniency, or that of a dialog's raters, relative to the noise in one rating.
GROUP_VARIANCE = 0.3


class Prior(NamedTuple):
    """How much all numbers together, and all terms together, may explain, relative to the noise."""

    numbers: float
    terms: float


class Lesson(NamedTuple):
    """What to learn, a column per output, and each example's weight, group and inner fold."""

    outputs: Floats
    weights: Floats
    groups: Integers
    folds: Integers

    def learners(self) -> np.ndarray:
        """Per example and fold: whether that fold's model learns from it. All learn from -1."""
        return self.folds[:, None] != np.arange(max(self.folds.max() + 1, 1))


class Ridges(BaseEstimator):
    """Each group gets an offset of its own while fitting, which then is dropped.

    So a word that one grumpy caller favours does not take the blame for their ratings.
    """

    def fit_held_out(self, vectors: Vectors, lesson: Lesson, priors: Sequence[Prior]) -> Numbers:
        """Fit, and give for each example, prior and output what the fold without it predicts."""
        n, n_numbers = vectors.numbers.shape
        n_terms = vectors.terms.shape[1]
        groups = np.unique(lesson.groups, return_inverse=True)[1].astype(np.int32)
        offsets = csr_array((np.ones(n, np.float32), groups, np.arange(n + 1, dtype=np.int32)))
        sparse = hstack([vectors.terms, offsets], format="csr")
        mass = float(np.square(vectors.terms.data).sum()) / n or 1
        variances = [
            (p.numbers / max(n_numbers, 1), p.terms / mass, GROUP_VARIANCE) for p in priors
        ]
        scales = np.sqrt(variances, dtype=np.float32).T
        scales = scales.repeat([n_numbers, n_terms, offsets.shape[1]], axis=0)

        # The axes after the first are the fold, the prior and the output.
        weights = lesson.learners() * lesson.weights[:, None]
        means = (weights.T @ lesson.outputs) / weights.sum(axis=0)[:, None]
        shape = (weights.shape[1], len(priors), lesson.outputs.shape[1])

        def flat(values: np.ndarray) -> Numbers:
            spread = np.broadcast_to(values, (len(values), *shape))
            return spread.reshape(len(values), -1).astype(np.float32)

        scales, weights = flat(scales[:, None, :, None]), flat(weights[:, :, None, None])

        def backward(errors: Numbers) -> Numbers:
            errors = errors * weights
            return scales * np.vstack([vectors.numbers.T @ errors, sparse.T @ errors])

        def normal(solution: Numbers) -> Numbers:
            scaled = scales * solution
            fitted = vectors.numbers @ scaled[:n_numbers] + sparse @ scaled[n_numbers:]
            return solution + backward(fitted)

        centred = flat(lesson.outputs[:, None, None, :] - means[:, None, :])
        solved = (scales * _conjugate_gradients(normal, backward(centred)))[: n_numbers + n_terms]
        self.coefficients_ = solved.reshape(n_numbers + n_terms, *shape)
        self.intercepts_ = means.astype(np.float32)
        return self.predict(vectors, lesson.folds)

    def predict(self, vectors: Vectors, folds: Integers | None = None) -> Numbers:
        """Per example, prior and output; with `folds`, by the model that left that fold out.

        The model for new examples is the folds' mean: about as good as one more fit, and free.
        """
        intercepts = self.intercepts_.mean(axis=0) if folds is None else self.intercepts_[folds]
        return sums(vectors, self.coefficients_, folds) + intercepts[..., None, :]


def sums(vectors: Vectors, coefficients: Numbers, folds: Integers | None) -> Numbers:
    """The vectors times coefficients whose second axis is the fold: its own, or else their mean."""
    (n, n_numbers), (n_rows, *shape) = vectors.numbers.shape, coefficients.shape
    flat = coefficients.reshape(n_rows, np.prod(shape))
    products = vectors.numbers @ flat[:n_numbers] + vectors.terms @ flat[n_numbers:]
    by_fold = products.reshape(n, *shape)
    return by_fold.mean(axis=1) if folds is None else by_fold[np.arange(n), folds]


def _conjugate_gradients(apply: Callable[[Numbers], Numbers], right: Numbers) -> Numbers:
    """Solve apply(x) = right, each column by itself.

    SciPy's solver takes one column, and a pass over a sparse matrix costs little more for twenty.
    """
    solution, residual, direction = np.zeros_like(right), right.copy(), right.copy()
    size = np.einsum("ij,ij->j", residual, residual)
    for _ in range(N_STEPS):
        applied = apply(direction)
        step = size / (np.einsum("ij,ij->j", direction, applied) + 1e-20)
        solution += step * direction
        residual -= step * applied
        size, before = np.einsum("ij,ij->j", residual, residual), size
        direction *= size / (before + 1e-20)
        direction += residual
    return solution
