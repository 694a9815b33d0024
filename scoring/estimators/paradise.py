"""PARADISE: satisfaction as a linear function of z-scored task success and dialog costs.

Walker, Litman, Kamm and Abella (1997), "PARADISE: a framework for evaluating spoken dialogue
agents", ACL, with the features of Yang, Levow and Meng (2012).
"""

from collections.abc import Collection, Sequence
from typing import Self

import numpy as np
from scipy import stats
from sklearn.base import RegressorMixin
from sklearn.linear_model import LinearRegression

from scoring.estimators import explanation
from scoring.estimators.base import Columns, Estimator
from scoring.estimators.folds import N_FOLDS
from scoring.estimators.zscores import ZScores, explain_weights
from scoring.features.examples import Example, Floats, feature_matrix
from scoring.features.goals import KAPPA, GoalKappa
from scoring.features.interaction import INTERACTION_FEATURES, interaction_features


class Paradise(RegressorMixin, Estimator):
    """Ordinary least squares, unweighted as in the papers.

    `goals` adds task success as kappa. It is off by default, since live calls have no goal.
    """

    n_curve_folds = N_FOLDS

    def __init__(self, goals: bool = False) -> None:
        self.goals = goals

    def sees(self) -> Collection[str]:
        return ["goal"] if self.goals else []

    def fit(self, X: Sequence[Example], y: Floats) -> Self:
        self.kappa_ = GoalKappa().fit(X) if self.goals else None
        features = self._features(X)
        self.scaler_ = ZScores().fit(features)
        scores = self.scaler_.transform(features)
        self.regression_ = LinearRegression().fit(scores, y)
        self.errors_, self.p_values_ = _significance(scores, y, self.regression_)
        self.range_ = (float(np.min(y)), float(np.max(y)))
        return self

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        scores = self.scaler_.transform(self._features(X))
        # A line has no ends, but the scale has: a very long call must not score below it.
        return {"value": np.clip(self.regression_.predict(scores), *self.range_)}

    def _features(self, X: Sequence[Example]) -> Floats:
        features = feature_matrix(X, interaction_features, INTERACTION_FEATURES)
        return np.column_stack([features, self.kappa_.transform(X)]) if self.kappa_ else features

    def explain(self) -> list[explanation.Section]:
        features = [*INTERACTION_FEATURES, *([KAPPA] if self.goals else [])]
        weights = self.regression_.coef_
        sections = explain_weights(
            features,
            self.scaler_,
            weights,
            note="How far the score moves when a feature rises by one standard deviation and the "
            "others stay put. Features that rise together, like system and user turns, share "
            "their effect, so read those as a group.",
        )
        used = [
            feature for feature, keep in zip(features, self.scaler_.is_used_, strict=True) if keep
        ]
        significance = explanation.table(
            "Significance",
            ["Feature", "Weight", "Standard error", "p"],
            (
                (used[i].title, weights[i], self.errors_[i], _as_text(self.p_values_[i]))
                for i in np.argsort(self.p_values_)
            ),
            "A two-sided t-test of each weight. One with p above 0.05 may well be chance.",
        )
        return [sections[0], significance, *sections[1:]]


def _significance(scores: Floats, y: Floats, line: LinearRegression) -> tuple[Floats, Floats]:
    """Each weight's standard error and p-value. Features that are exact copies share a weight."""
    freedom = len(y) - line.rank_ - 1
    if freedom < 1:
        return np.full(len(line.coef_), np.nan), np.full(len(line.coef_), np.nan)
    variance = np.sum((y - line.predict(scores)) ** 2) / freedom
    errors = np.sqrt(variance * np.linalg.pinv(scores.T @ scores, rcond=1e-10).diagonal())
    return errors, 2 * stats.t.sf(np.abs(line.coef_) / np.maximum(errors, 1e-12), freedom)


def _as_text(p: float) -> str:
    return "–" if np.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"
