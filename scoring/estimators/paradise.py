"""PARADISE: satisfaction as a linear function of z-scored interaction features.

Walker, Litman, Kamm and Abella (1997), "PARADISE: a framework for evaluating spoken dialogue
agents", ACL, with the features of Yang, Levow and Meng (2012).
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.linear_model import LinearRegression

from scoring.estimators.base import Estimator
from scoring.estimators.explanation import Section
from scoring.estimators.zscores import ZScores, explain_weights
from scoring.features.examples import Example, Floats, feature_matrix
from scoring.features.interaction import INTERACTION_FEATURES, interaction_features


class Paradise(RegressorMixin, Estimator):
    """Ordinary least squares, unweighted as in the papers."""

    def fit(self, X: Sequence[Example], y: Floats) -> Self:
        features = feature_matrix(X, interaction_features, INTERACTION_FEATURES)
        self.scaler_ = ZScores().fit(features)
        self.regression_ = LinearRegression().fit(self.scaler_.transform(features), y)
        self.range_ = (float(np.min(y)), float(np.max(y)))
        return self

    def predict(self, X: Sequence[Example]) -> Floats:
        features = feature_matrix(X, interaction_features, INTERACTION_FEATURES)
        # A line has no ends, but the scale has: a very long call must not score below it.
        return np.clip(self.regression_.predict(self.scaler_.transform(features)), *self.range_)

    def explain(self) -> list[Section]:
        return explain_weights(
            INTERACTION_FEATURES,
            self.scaler_,
            self.regression_.coef_,
            note="How far the score moves when a feature rises by one standard deviation and the "
            "others stay put. Features that rise together, like system and user turns, share "
            "their effect, so read those as a group.",
        )
