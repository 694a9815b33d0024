"""Cross-validation: every figure and every training dialog's prediction is out of fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from dialjury.errors import InputError
from scoring.estimators.base import (
    Columns,
    Estimator,
    Progress,
    concatenated,
    part_of,
    quiet,
    wanted_by,
)
from scoring.estimators.folds import N_FOLDS, fold_numbers, group_numbers
from scoring.estimators.metrics import Metrics, intervals_of, metrics_of
from scoring.estimators.targets import Target
from scoring.features.examples import Example, Floats, Integers


@dataclass
class Dataset:
    """Examples with what is known of them.

    `y` is NaN for an unrated turn of a rated dialog, and for a dialog that has only feedback. Such
    an example teaches nothing, but its prediction too must come from a model that never saw the
    dialog. Each array in `aids` has a row per example, and goes, cut to the fold, to a `fit` that
    has a parameter of its name. An example that `is_doubtful` teaches, but counts in no figure,
    unless the others are all of one class; those that count are `is_scored`.
    """

    target: Target
    examples: Sequence[Example]
    y: Floats
    aids: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    is_doubtful: NDArray[np.bool_] | None = None

    def __post_init__(self) -> None:
        self.is_rated = ~np.isnan(self.y)
        self.is_scored = self.is_rated
        if self.is_doubtful is not None:
            is_clear = self.is_rated & ~self.is_doubtful
            if len(np.unique(self.y[is_clear])) > 1:
                self.is_scored = is_clear
        self.groups = group_numbers(self.examples)
        # One caller id on everything, such as "anonymous", identifies nobody.
        self.is_by_caller = len(np.unique(self.groups[self.is_rated])) > 1 and any(
            example.dialog.get("caller") for example in self.examples
        )
        if not self.is_by_caller:
            self.groups = group_numbers(self.examples, by_caller=False)

    def folds(self, *, seed: int = 0, n_folds: int = N_FOLDS) -> Integers:
        """Each example's fold; raises InputError unless every fold leaves something to learn."""
        y, groups = self.y[self.is_rated], self.groups[self.is_rated]
        if len(np.unique(groups)) < 2:
            raise InputError("All ratings are of one dialog. Testing a model takes at least two.")
        classes = self.target.classes
        if not classes and np.ptp(y) == 0:
            raise InputError(f"Every {self.target.unit} is rated {y[0]:g}: nothing to learn from.")
        rated = fold_numbers(groups, y if classes else None, n_folds=n_folds, seed=seed)
        # Of three classes one may be missing: thumbs and even scales have no "neutral".
        scarce = [k for k in range(len(classes)) if len(np.unique(rated[y == k])) < 2]
        if scarce and len(classes) - len(scarce) < 2:
            n, name = int(np.sum(y == scarce[0])), classes[scarce[0]]
            whose = f", all of one {'caller' if self.is_by_caller else 'dialog'}" * (n > 1)
            raise InputError(
                f"The class “{name}” has {n} of the {len(y)} rated {self.target.unit}s{whose}. "
                "To learn and test it, rate more, from several callers or dialogs."
            )
        fold_of_group = np.arange(self.groups.max() + 1) % (rated.max() + 1)
        fold_of_group[groups] = rated
        return fold_of_group[self.groups]


def fit(
    estimator: Estimator,
    data: Dataset,
    among: NDArray[np.bool_] | None = None,
    *,
    progress: Progress = quiet,
) -> Estimator:
    """A copy of the estimator, fitted to the rated examples, or to those of them in `among`."""
    among = np.ones(len(data.y), dtype=bool) if among is None else among
    rows = np.flatnonzero(among & data.is_rated).tolist()
    aids = wanted_by(
        estimator,
        **{name: values[rows] for name, values in data.aids.items()},
        groups=data.groups[rows],
        unrated=list(compress(data.examples, among & ~data.is_rated)),
        progress=progress,
    )
    y = data.y[rows].astype(int) if data.target.classes else data.y[rows]
    return clone(estimator).fit([data.examples[row] for row in rows], y, **aids)


def out_of_fold(
    estimator: Estimator, data: Dataset, folds: Integers, *, progress: Progress = quiet
) -> Columns:
    """Each example's prediction by a model fitted to the other folds."""
    numbers = np.unique(folds)
    parts = []
    for done, number in enumerate(numbers):
        step = part_of(progress, done / len(numbers), (done + 1) / len(numbers))
        fitted = fit(estimator, data, folds != number, progress=step)
        held_out = list(compress(data.examples, folds == number))
        parts.append(fitted.predict_columns(held_out))
        step(1)
    back = np.argsort(np.argsort(folds, kind="stable"))
    return {name: column[back] for name, column in concatenated(parts).items()}


def measure(data: Dataset, predicted: Columns) -> Metrics:
    """Figures over all folds' predictions together, each example counting once."""
    return metrics_of(*_scored(data, predicted))


def intervals(data: Dataset, predicted: Columns, *, seed: int = 0) -> dict[str, list[float]]:
    """The ends of each figure's 95% interval."""
    return intervals_of(*_scored(data, predicted), data.groups[data.is_scored], seed=seed)


def _scored(data: Dataset, predicted: Columns) -> tuple[Floats, Columns]:
    names = ("value", "probabilities") if data.target.classes else ("value",)
    return data.y[data.is_scored], {name: predicted[name][data.is_scored] for name in names}


def measure_baseline(data: Dataset, folds: Integers) -> Metrics:
    """The figures of always saying the other folds' mean, or the commonest class."""
    if n_classes := len(data.target.classes):
        # One class for all folds: a majority that flips between them would score below chance.
        commonest = np.bincount(data.y[data.is_scored].astype(int)).argmax()
        values = np.full(len(folds), commonest)
        return measure(data, {"value": values, "probabilities": np.eye(n_classes)[values]})
    means = np.array([np.nanmean(data.y[folds != fold]) for fold in range(folds.max() + 1)])
    return measure(data, {"value": means[folds]})
