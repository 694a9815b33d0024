"""What a new model is measured against: PARADISE, the raters' noise, and the model in use."""

from typing import Any

import numpy as np

from dialjury.errors import InputError
from scoring.estimators import validation
from scoring.estimators.ceilings import ceiling
from scoring.estimators.metrics import Metrics, headline_of
from scoring.estimators.registry import entry_named
from scoring.features.examples import Integers
from scoring.models import Run
from scoring.results.answers import Answers
from scoring.stats.distances import deviations
from scoring.training.datasets import dataset_for
from scoring.training.predicting import Place
from scoring.training.ratings import Ratings
from scoring.training.sources import measure_for

# For a yes or no, PARADISE's counterpart is a logistic regression on the same features.
_PARADISE = {"satisfaction": "paradise", "task_success": "logistic"}


def paradise_figures(run: Run, data: validation.Dataset, folds: Integers) -> Metrics:
    if run.target not in _PARADISE or (run.model == _PARADISE[run.target] and not run.settings):
        return {}
    estimator = entry_named(_PARADISE[run.target], run.target).build()
    try:
        return validation.measure(data, validation.out_of_fold(estimator, data, folds))
    except InputError:  # Its few features may not vary, where another model's do.
        return {}


def ceiling_of(run: Run) -> Metrics:
    """Empty for labels, which have no raters, and for classes other than a yes or no."""
    measure = run.study and measure_for(run.study, run.learns)
    if not run.study or not measure:
        return {}
    ratings = Answers(run.study).ratings(measure)
    by_vote = bool(run.learns.classes)
    if by_vote and (len(run.learns.classes) > 2 or ratings.categories.tolist() != [0, 1]):
        return {}
    squares = ratings.sum_per_item(deviations(ratings, ratings.points) ** 2)
    answered = ratings.per_item > 0
    return ceiling(
        ratings.item_means, ratings.per_item[answered], squares[answered], by_vote=by_vote
    )


def rival_figure(
    run: Run,
    ratings: Ratings,
    fold_of: dict[Place, int],
    progress: validation.Progress,
) -> dict[str, Any]:
    """How the settings of the model in use do on the new model's folds.

    Empty if there is no such model, or if it learned from another source, which a person's
    choice then replaces.
    """
    rivals = run.corpus.runs.current().filter(target=run.target)
    old = rivals.filter(study=run.study, comparison=run.comparison).first()
    if old is None:
        return {}
    name = headline_of(run.metrics)
    found = {"id": old.pk, "metric": name}
    same = ("model", "settings", "patterns")
    if all(getattr(old, key) == getattr(run, key) for key in same) and old.chosen == run.chosen:
        return found | {"value": run.metrics[name]}
    if (old.fingerprint, old.seed, old.n_examples) == (run.fingerprint, run.seed, run.n_examples):
        return found | {"value": old.metrics[name]}  # These very folds gave it.
    try:
        estimator = old.build().set_params(**old.chosen)
        places, data = dataset_for(run, ratings, estimator, min_examples=0)
        # Its unrated examples may be others. They go with their callers.
        fold_of_group = np.zeros(data.groups.max() + 1, dtype=np.intp)
        is_common = np.array([place in fold_of for place in places], dtype=bool)
        for row in np.flatnonzero(data.is_rated & is_common):
            fold_of_group[data.groups[row]] = fold_of[places[row]]
        data.is_scored = data.is_scored & is_common  # The new model may cover fewer.
        if len(np.unique(fold_of_group)) < 2 or len(np.unique(data.y[data.is_scored])) < 2:
            return {}
        folds = fold_of_group[data.groups]
        held_out = validation.out_of_fold(estimator, data, folds, progress=progress)
    except InputError:  # It cannot be trained any more, perhaps for want of its extra.
        progress(1)
        return {}
    return found | {"value": validation.measure(data, held_out)[name]}
