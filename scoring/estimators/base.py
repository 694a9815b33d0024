"""The interface between an estimator and the trainer. docs/models.md shows how to add one."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, Self

from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from scoring.estimators.explanation import Section
from scoring.features.examples import Example, Floats

Columns = Mapping[str, NDArray[Any]]


class Estimator(BaseEstimator):
    """A scikit-learn estimator whose X is a sequence of `Example`s.

    `fit` gets each of these keyword arguments if it names it:

    - `sample_weight`: how sure each value of y is, with a mean of 1;
    - `groups`: an integer per example; inner validation keeps equal ones together;
    - `shares`: for classes, the share of the votes that each got, a row per example;
    - `scores`: for classes cut from a scale, the ratings themselves, from -1 to 1;
    - `completion`: for a dialog target, the same source's task completion, or NaN;
    - `turn_ratings`: for a dialog target, a dict per example from turn number to the same
      source's rating of that turn, empty where no turn is rated;
    - `unrated`: more examples from the training side, which have no y. If it has a method
      `learns_from(dialog)`, they include the unrated dialogs that this says yes to;
    - `progress`: call it with the fraction done; it raises when the run is cancelled.

    A classifier's y holds class positions, and it adds `predict_proba`, a column per class.
    What is learned must be storable by skops: arrays, plain containers, and estimators of ours
    or of scikit-learn's.
    """

    # On how many folds its page's learning curve refits it. Neural ones never are.
    n_curve_folds: ClassVar[int] = 1
    reads_history: ClassVar[bool] = False  # Whether its examples need their `history`.

    @property
    def listens(self) -> bool:
        """Whether its examples need their `voices`."""
        return False

    @property
    def scope(self) -> str:
        """A sentence on what it `covers`, unless that is everything."""
        return ""

    def covers(self, example: Example) -> bool:
        """Other examples are neither learned from nor predicted."""
        return True

    def sees(self) -> Collection[str]:
        """The fields that people added later, such as `feedback`, which its examples keep."""
        return ()

    def fit(self, X: Sequence[Example], y: Floats) -> Self:
        raise NotImplementedError

    def predict(self, X: Sequence[Example]) -> NDArray[Any]:
        """The score, or the position of the class decided on."""
        raise NotImplementedError

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        """Everything to store about each example; this is what the trainer calls.

        `value` is required, and `probabilities` of a classifier. Override it to do the work
        once, or to add columns such as an interval, which are kept as the prediction's details.
        """
        columns = {"value": self.predict(X)}
        if hasattr(self, "predict_proba"):
            columns["probabilities"] = self.predict_proba(X)
        return columns

    def chosen(self) -> dict[str, Any]:
        """The constructor arguments that were left open, as inner validation picked them."""
        return {}

    def explain(self) -> list[Section]:
        """Tables and charts for the fitted model's page."""
        return []
