"""Yes/no targets by logistic regression on z-scored features."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from scoring.estimators import explanation
from scoring.estimators.base import Classifier, Columns, yes_or_no
from scoring.estimators.zscores import ZScores, explain_weights
from scoring.features.examples import Example, Feature, Floats, feature_matrix
from scoring.features.interaction import INTERACTION_FEATURES, interaction_features
from scoring.features.snippets import SNIPPET_FEATURES, snippet_features


class Logistic(Classifier):
    """Decides yes where that is likelier than it is overall.

    That threshold gives a rare class its due, as UAR asks, while the probabilities stay
    calibrated; reweighting the classes would distort them.
    """

    features: ClassVar[Sequence[Feature]]
    extract: Callable[[Example], Mapping[str, float]]

    def __init__(self, penalty: float = 1.0) -> None:
        self.penalty = penalty

    def fit(self, X: Sequence[Example], y: Floats, sample_weight: Floats | None = None) -> Self:
        features = feature_matrix(X, self.extract, self.features)
        self.scaler_ = ZScores().fit(features)
        self.regression_ = LogisticRegression(C=1 / self.penalty, max_iter=1000).fit(
            self.scaler_.transform(features), y, sample_weight=sample_weight
        )
        self.classes_ = self.regression_.classes_
        self.threshold_ = float(np.average(y, weights=sample_weight))
        return self

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        scores = self.scaler_.transform(feature_matrix(X, self.extract, self.features))
        return yes_or_no(self.regression_.predict_proba(scores)[:, 1], self.threshold_)

    def explain(self) -> list[explanation.Section]:
        weights = explain_weights(
            self.features,
            self.scaler_,
            self.regression_.coef_[0],
            note="How far the log-odds of a yes move when a feature rises by one standard "
            "deviation and the others stay put.",
        )
        rule = (
            f"The model decides yes when the probability is above {self.threshold_:.0%}, the share "
            "of yes in what it learned from, so that the rarer class is not overlooked."
        )
        return [*weights, explanation.text("Decision", rule)]


class DialogLogistic(Logistic):
    features = INTERACTION_FEATURES
    extract = staticmethod(interaction_features)


class SnippetLogistic(Logistic):
    features = SNIPPET_FEATURES
    extract = staticmethod(snippet_features)
