"""The interface between an estimator and the trainer. docs/models.md shows how to add one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import has_fit_parameter

from scoring.estimators.explanation import Section
from scoring.features.examples import Example, Floats

Columns = Mapping[str, NDArray[Any]]  # By name, arrays with a row per example.
Progress = Callable[[float], None]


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

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        """Everything to store about each example; this is what the trainer calls.

        `value` is the score, or the position of the class decided on. Further columns, such as an
        interval, are kept as the prediction's details.
        """
        raise NotImplementedError

    def predict(self, X: Sequence[Example]) -> NDArray[Any]:
        return self.predict_columns(X)["value"]

    def chosen(self) -> dict[str, Any]:
        """The constructor arguments that were left open, as inner validation picked them."""
        return {}

    def explain(self) -> list[Section]:
        """Tables and charts for the fitted model's page."""
        return []


class Classifier(ClassifierMixin, Estimator):
    """Its y holds class positions, and its columns include `probabilities`, one per class."""

    def predict_proba(self, X: Sequence[Example]) -> Floats:
        return self.predict_columns(X)["probabilities"]


def yes_or_no(probability: Floats, threshold: float) -> Columns:
    """The columns of a classifier that says yes where its probability is above the threshold."""
    return {
        "value": (probability > threshold).astype(int),
        "probabilities": np.column_stack([1 - probability, probability]),
    }


def expected(predicted: Columns) -> Floats:
    """The score, or the mean class position: of two classes, the probability of yes."""
    if "probabilities" not in predicted:
        return predicted["value"]
    return predicted["probabilities"] @ np.arange(predicted["probabilities"].shape[1])


def concatenated(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def wanted_by(estimator: Estimator, **offered: Any) -> dict[str, Any]:
    """Those of the arguments that its `fit` names."""
    return {name: aid for name, aid in offered.items() if has_fit_parameter(estimator, name)}


def quiet(fraction: float) -> None:
    """The default progress callback."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step that takes the whole from `start` to `end`."""
    return lambda fraction: progress(start + fraction * (end - start))
