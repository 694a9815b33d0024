"""From a panel's opinions to a calibrated answer, learned from its held-out opinions."""

from typing import Self

import numpy as np
from scipy.optimize import nnls
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from scoring.estimators.base import Columns
from scoring.features.descriptions import Numbers
from scoring.features.examples import Floats

COVERAGE = 0.9
# With few ratings the learners count equally. This is that belief's worth, in examples.
N_PRIOR_EXAMPLES = 10


class ScoreVerdict(BaseEstimator):
    """A blend with no negative weights (Breiman, 1996), and a conformal interval around it.

    The interval's width follows the score, since people tend to agree more at one end of a scale.
    """

    def fit(self, opinions: Numbers, y: Floats, weights: Floats) -> Self:
        self.range_ = (float(y.min()), float(y.max()))
        self.mean_ = np.average(opinions, axis=0, weights=weights)
        self.intercept_ = float(np.average(y, weights=weights))
        roots, n = np.sqrt(weights), opinions.shape[1]
        pull = np.sqrt(N_PRIOR_EXAMPLES) * (y.std() or 1)
        self.weights_ = nnls(
            np.vstack([(opinions - self.mean_) * roots[:, None], pull * np.eye(n)]),
            np.concatenate([(y - self.intercept_) * roots, np.full(n, pull / n)]),
        )[0]
        values = self._values(opinions)
        sizes, centred = np.abs(y - values), values - self.intercept_
        self.size_ = float(sizes.mean()) or 1e-9
        self.slope_ = float(centred @ (sizes - self.size_) / (centred @ centred + pull**2))
        errors = np.sort((y - values) / self._sizes(values))
        # Too few ratings promise nothing narrower than their whole range.
        rank = int((len(y) + 1) * (1 - COVERAGE) / 2 + 1e-9)
        self.errors_ = (float(errors[rank - 1]), float(errors[-rank])) if rank else (-1e18, 1e18)
        return self

    def _values(self, opinions: Numbers) -> Floats:
        return np.clip(self.intercept_ + (opinions - self.mean_) @ self.weights_, *self.range_)

    def _sizes(self, values: Floats) -> Floats:
        return np.maximum(self.size_ + self.slope_ * (values - self.intercept_), self.size_ / 3)

    def columns(self, opinions: Numbers) -> Columns:
        values = self._values(opinions)
        low, high = (values + error * self._sizes(values) for error in self.errors_)
        return {
            "value": values,
            "low": np.clip(low, self.range_[0], values),
            "high": np.clip(high, values, self.range_[1]),
        }


class ClassVerdict(BaseEstimator):
    """Probabilities by logistic regression on the opinions.

    The decision is the class that is likeliest relative to its share, raised to `balance`. At 1
    that suits UAR; at 0, accuracy. The probabilities stay calibrated either way.
    """

    def __init__(self, n_classes: int = 2, balance: float = 1.0) -> None:
        self.n_classes = n_classes
        self.balance = balance

    def fit(self, opinions: Numbers, y: Floats) -> Self:
        classes = y.astype(int)
        self.shares_ = np.bincount(classes, minlength=self.n_classes) / len(y)
        self.mean_ = opinions.mean(axis=0, dtype=float)
        self.weights_ = np.zeros((opinions.shape[1], self.n_classes))
        self.intercepts_ = np.where(self.shares_ > 0, 0, -1e9)
        if len(present := np.flatnonzero(self.shares_)) > 1:
            # Not z-scores: an opinion that hardly varies has found little, and should stay small.
            scale = 3 / np.sqrt(np.mean(self.shares_[present] * (1 - self.shares_[present])))
            model = LogisticRegression(C=0.3, max_iter=500).fit(scale * (opinions - self.mean_), y)
            fitted = present[-len(model.coef_) :]  # Of two classes, only the second has weights.
            self.weights_[:, fitted] = scale * model.coef_.T
            self.intercepts_[fitted] = model.intercept_
        return self

    def columns(self, opinions: Numbers) -> Columns:
        logits = (opinions - self.mean_) @ self.weights_ + self.intercepts_
        probabilities = softmax(logits, axis=1)
        lifts = probabilities / self.shares_.clip(1e-9) ** self.balance
        return {"value": lifts.argmax(axis=1), "probabilities": probabilities}
