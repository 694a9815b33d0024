"""ASR errors in barge-in turns, from the caller's habit of barging in.

Komatani, Kawahara and Okuno (2008). Like the paper, the regression and its tables speak of
correct recognition; the prediction is the opposite, an error.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from scoring.estimators import explanation
from scoring.estimators.base import Classifier, Columns
from scoring.estimators.folds import inner_splits
from scoring.features.barge_ins import history_of, window_features
from scoring.features.examples import Example, Floats, Integers

WINDOWS = (1, 2, 5, 10, 15, 20, 30, 40, 50, 70, 100)


def barges_in(example: Example) -> bool:
    return example.dialog["turns"][example.turn or 0].get("barge_in", False)


class BargeInWindow(Classifier):
    """Without a `window`, inner validation picks it. `variance` makes condition (i) into (ii)."""

    reads_history = True

    def __init__(
        self,
        window: int | None = None,
        variance: bool = True,
        min_calls: int = 1,
        random_state: int = 0,
    ) -> None:
        self.window = window
        self.variance = variance
        self.min_calls = min_calls
        self.random_state = random_state

    @property
    def scope(self) -> str:
        frequent = f" of callers with {self.min_calls} calls or more" if self.min_calls > 1 else ""
        return f"This model takes only barge-in turns{frequent}. "

    def covers(self, example: Example) -> bool:
        return barges_in(example) and history_of(example).n_calls >= self.min_calls

    def fit(self, X: Sequence[Example], y: Floats, groups: Integers | None = None) -> Self:
        is_right = 1 - np.asarray(y)
        windows = [self.window] if self.window else WINDOWS
        features = window_features(X, windows)[..., : 1 + self.variance]
        splits = inner_splits(groups, len(y), seed=self.random_state) if len(windows) > 1 else []
        best = max(range(len(windows)), key=lambda n: merit(features[:, n], is_right, splits))
        self.window_, self.classes_ = windows[best], np.arange(2)
        self.means_, self.weights_ = _regression(features[:, best], is_right)
        return self

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        features = window_features(X, [self.window_])[:, 0, : 1 + self.variance]
        right = _chance(features, self.means_, self.weights_)
        probabilities = np.column_stack([right, 1 - right])
        return {"value": probabilities.argmax(axis=1), "probabilities": probabilities}

    def chosen(self) -> dict[str, Any]:
        return {} if self.window else {"window": self.window_}

    def explain(self) -> list[explanation.Section]:
        *slopes, intercept = self.weights_
        names = ("rate", "variance")
        terms = "".join(f" {a:+.2f} × {name}" for a, name in zip(slopes, names, strict=False))
        note = (
            f"The log-odds that a barge-in is recognised correctly are {intercept:.2f}{terms}, "
            f"over the caller's previous {self.window_} utterances. Other turns get no "
            "prediction."
        )
        return [explanation.text("The regression", note)]


def _regression(features: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The means, which stand in for a caller without a past, and the weights, intercept last."""
    is_known = ~np.isnan(features)
    means = np.nansum(features, axis=0) / is_known.sum(axis=0).clip(1)
    if not np.ptp(y):
        return means, np.append(np.zeros_like(means), 10 * (y[0] - 0.5))
    # The paper has no penalty. This slight one keeps the weights finite.
    model = LogisticRegression(C=1000, solver="newton-cholesky")
    model.fit(np.where(is_known, features, means), y)
    return means, np.append(model.coef_[0], model.intercept_)


def _chance(features: Floats, means: Floats, weights: Floats) -> Floats:
    return expit(np.where(np.isnan(features), means, features) @ weights[:-1] + weights[-1])


def merit(
    features: Floats, y: Floats, splits: Sequence[tuple[Integers, Integers]]
) -> tuple[float, float]:
    """Held-out accuracy; then minus the squared error, for when all windows say the majority."""
    if not splits:
        return 0, 0
    chances = np.concatenate(
        [_chance(features[test], *_regression(features[train], y[train])) for train, test in splits]
    )
    truth = np.concatenate([y[test] for _, test in splits])
    return float(np.mean((chances > 0.5) == truth)), -float(np.mean((chances - truth) ** 2))
