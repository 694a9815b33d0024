"""Z-scores of the features that a corpus logged, and a linear model's account of its weights."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from dialjury.errors import InputError
from scoring.estimators import explanation
from scoring.features.examples import Feature, Floats


class ZScores(TransformerMixin, BaseEstimator):
    """Drops columns that are never logged or never vary. A gap in another counts as its mean."""

    def fit(self, X: Floats, y: object = None) -> Self:
        self.is_logged_ = ~np.asarray(np.isnan(X).all(axis=0))
        logged = X[:, self.is_logged_]
        self.is_used_ = self.is_logged_.copy()
        # Rounding gives a constant column a tiny deviation, which z-scores would blow up.
        self.is_used_[self.is_logged_] = ~np.isclose(
            np.nanmax(logged, axis=0), np.nanmin(logged, axis=0), rtol=1e-9, atol=1e-12
        )
        if not self.is_used_.any():
            raise InputError(
                "The rated dialogs hardly differ in any feature, so there is nothing to learn "
                "from. Rate more varied dialogs."
            )
        self.mean_ = np.nanmean(X[:, self.is_used_], axis=0)
        self.deviation_ = np.nanstd(X[:, self.is_used_], axis=0)
        return self

    def transform(self, X: Floats) -> Floats:
        return np.nan_to_num((X[:, self.is_used_] - self.mean_) / self.deviation_)


def explain_weights(
    features: Sequence[Feature], scaler: ZScores, weights: Floats, *, note: str
) -> list[explanation.Section]:
    used = [feature for feature, keep in zip(features, scaler.is_used_, strict=True) if keep]
    order = np.argsort(-np.abs(weights))
    sections = [
        explanation.bars("Weights", [used[i].title for i in order], weights[order], note),
        explanation.table(
            "Features",
            ["Feature", "Group", "Weight", "Mean", "SD"],
            (
                (used[i].title, used[i].group, weights[i], scaler.mean_[i], scaler.deviation_[i])
                for i in order
            ),
        ),
    ]
    return [*sections, *explain_left_out(features, scaler)]


def explain_left_out(features: Sequence[Feature], scaler: ZScores) -> list[explanation.Section]:
    rows = [
        (feature.title, "The same in every example" if is_logged else "Not logged")
        for feature, is_logged, is_used in zip(
            features, scaler.is_logged_, scaler.is_used_, strict=True
        )
        if not is_used
    ]
    return explanation.left_out(rows)
