"""ICFM and EICFM: a dialog is scored by the regression of the rated dialogs most like it.

Yang, Levow and Meng (2012), "Predicting user satisfaction in spoken dialog system evaluation
with collaborative filtering", IEEE J. Sel. Topics Signal Process. 6(8), section IV.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin

from dialjury.errors import InputError
from scoring.estimators import explanation
from scoring.estimators.base import Columns, Estimator, Progress, quiet
from scoring.estimators.clusters import ClusterRegression
from scoring.estimators.folds import inner_splits
from scoring.estimators.zscores import ZScores, explain_left_out
from scoring.features.examples import Example, Floats, Integers, feature_matrix
from scoring.features.interaction import INTERACTION_FEATURES, interaction_features

CLUSTERS = (1, 2, 5, 10, 20, 30, 50)
WEIGHTS = tuple(step / 10 for step in range(11))
_GROUP_OF = np.array([feature.group for feature in INTERACTION_FEATURES])


class Icfm(RegressorMixin, Estimator):
    """`clusters` is the paper's M. Left at None, inner validation picks it."""

    n_curve_folds = 2
    # The groups of features that are clustered together.
    views: ClassVar[tuple[tuple[str, ...], ...]] = (("system", "user"),)

    def __init__(
        self, clusters: int | None = None, shrinkage: float = 10, random_state: int = 0
    ) -> None:
        self.clusters = clusters
        self.shrinkage = shrinkage
        self.random_state = random_state

    def fit(
        self,
        X: Sequence[Example],
        y: Floats,
        groups: Integers | None = None,
        progress: Progress = quiet,
    ) -> Self:
        features, y = _features(X), np.asarray(y, dtype=float)
        self.range_ = (float(y.min()), float(y.max()))
        self.scaler_ = ZScores().fit(features)
        self.tried_clusters_ = sorted({*(m for m in CLUSTERS if m < len(y)), self.clusters or 1})
        self.r2_ = self._validate(features, y, groups, progress)
        row, column = self._best()
        self.clusters_, self.w_ = self.tried_clusters_[row], self._weights()[column]
        self.models_ = self._fit_views(self.scaler_, features, y, self.clusters_)
        return self

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        parts = self._by_view(self.models_, self.scaler_, _features(X))
        return {"value": self._mix(parts, self.w_)}

    def chosen(self) -> dict[str, Any]:
        picked = {"clusters": self.clusters_, "w": self.w_}
        return {name: picked[name] for name, value in self.get_params().items() if value is None}

    def _weights(self) -> list[float]:
        """The values of w to try. With one view there is nothing to weigh."""
        return [0]

    def _best(self) -> tuple[int, int]:
        """The row and column of `r2_` that is highest, of those that the settings allow."""
        r2 = self.r2_.copy()
        if self.clusters is not None:
            r2[np.not_equal(self.tried_clusters_, self.clusters)] = -np.inf
        if (w := self.get_params().get("w")) is not None:
            r2[:, np.not_equal(self._weights(), w)] = -np.inf
        row, column = np.unravel_index(r2.argmax(), r2.shape)
        return int(row), int(column)

    def _validate(
        self,
        features: Floats,
        y: Floats,
        groups: Integers | None,
        progress: Progress,
    ) -> Floats:
        """R² in inner folds, with a row per M and a column per w."""
        weights = self._weights()
        squares, total = np.zeros((len(self.tried_clusters_), len(weights))), 1e-12
        splits = inner_splits(groups, len(y), seed=self.random_state)
        for done, (train, test) in enumerate(splits):
            progress(done / len(splits))
            with suppress(InputError):  # Nothing varies on this side.
                scaler = ZScores().fit(features[train])
                for row, clusters in enumerate(self.tried_clusters_):
                    models = self._fit_views(scaler, features[train], y[train], clusters)
                    parts = self._by_view(models, scaler, features[test])
                    squares[row] += [np.sum((self._mix(parts, w) - y[test]) ** 2) for w in weights]
                total += np.sum((y[test] - y.mean()) ** 2)
        return 1 - squares / total

    def _split(self, scaler: ZScores, features: Floats) -> list[Floats]:
        scores = scaler.transform(features)
        return [scores[:, np.isin(_GROUP_OF[scaler.is_used_], view)] for view in self.views]

    def _fit_views(
        self, scaler: ZScores, features: Floats, y: Floats, clusters: int
    ) -> list[ClusterRegression]:
        return [
            ClusterRegression(clusters, self.shrinkage, self.random_state).fit(scores, y)
            for scores in self._split(scaler, features)
        ]

    def _by_view(
        self, models: list[ClusterRegression], scaler: ZScores, features: Floats
    ) -> list[Floats]:
        views = zip(models, self._split(scaler, features), strict=True)
        return [model.predict(scores) for model, scores in views]

    def _mix(self, parts: list[Floats], w: float) -> Floats:
        return np.clip((1 - w) * parts[0] + w * parts[-1], *self.range_)

    def explain(self) -> list[explanation.Section]:
        by_clusters = zip(self.tried_clusters_, self.r2_[:, self._best()[1]], strict=True)
        sizes = (
            (
                " and ".join(view).capitalize(),
                len(m.sizes_),
                int(m.sizes_.min()),
                int(m.sizes_.max()),
            )
            for view, m in zip(self.views, self.models_, strict=True)
        )
        note = f"In inner validation. This model has M = {self.clusters_}."
        return [
            explanation.lines("R² against M", {"R²": by_clusters}, "Clusters, M", "R²", note),
            explanation.table("Clusters", ["Features", "Clusters", "Smallest", "Largest"], sizes),
            *explain_left_out(INTERACTION_FEATURES, self.scaler_),
        ]


class Eicfm(Icfm):
    """System and user features are clustered apart; `w` is the user side's share of the score."""

    views = (("system",), ("user",))

    def __init__(
        self,
        clusters: int | None = None,
        w: float | None = None,
        shrinkage: float = 10,
        random_state: int = 0,
    ) -> None:
        super().__init__(clusters, shrinkage, random_state)
        self.w = w

    def _weights(self) -> list[float]:
        return sorted({*WEIGHTS, self.w or 0})

    def explain(self) -> list[explanation.Section]:
        series = {
            f"M = {clusters}": zip(self._weights(), r2, strict=True)
            for clusters, r2 in zip(self.tried_clusters_, self.r2_, strict=True)
            if clusters in (1, 10, 30, self.clusters_)
        }
        note = f"In inner validation. This model has w = {self.w_:g}."
        against_w = explanation.lines(
            "R² against w", series, "The user side's share, w", "R²", note
        )
        first, *others = super().explain()
        return [first, against_w, *others]


def _features(X: Sequence[Example]) -> Floats:
    return feature_matrix(X, interaction_features, INTERACTION_FEATURES)
