"""Joining a source's ratings to the dialogs that they are about."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import has_fit_parameter

from dialjury.errors import InputError
from scoring.estimators.base import Estimator
from scoring.estimators.validation import Dataset
from scoring.models import Run
from scoring.training.predicting import Place, documents, examples_in
from scoring.training.ratings import Rating, Ratings, completion_for, turn_ratings_for
from scoring.training.sources import Source

_UNRATED = Rating(np.nan)


def dataset_for(
    run: Run, ratings: Ratings, estimator: Estimator, *, min_examples: int
) -> tuple[list[Place], Dataset]:
    """Every example of the dialogs that teach something, and where each one is."""
    target = run.learns
    dialog_ids = {dialog_id for dialog_id, _ in ratings.by_place}
    if hasattr(estimator, "learns_from"):
        everything = documents(list(run.corpus.dialogs.visible().values_list("pk", flat=True)))
        dialog_ids.update(pk for pk, dialog in everything if estimator.learns_from(dialog))
    dialogs = list(documents(sorted(dialog_ids)))
    examples = examples_in(dialogs, target, estimator)
    by_place = _aligned(ratings.by_place, run, dict(dialogs))
    rows = [by_place.get(place, _UNRATED) for place in examples]
    y = np.array([row.value for row in rows], dtype=float)
    if (n_rated := int(np.sum(~np.isnan(y)))) < min_examples:
        source = Source(run.study, run.comparison)
        needs = f"Training needs at least {min_examples} {target.unit}s with a usable rating of"
        if estimator.scope and len(ratings.by_place) >= min_examples:  # More would not help.
            raise InputError(
                f"{needs} {target.name}. {estimator.scope}That leaves {n_rated} of the "
                f"{len(ratings.by_place):,} in {source.phrase}."
            )
        raise InputError(
            f"{needs} {target.name}, and there are {n_rated} in {source.phrase}. {estimator.scope}"
            f"Have {min_examples - n_rated} more rated in a study of “{run.corpus.name}”."
        )
    is_doubtful = np.array([row.is_doubtful for row in rows])
    weights = np.array([row.weight for row in rows])
    aids: dict[str, NDArray[Any]] = {"sample_weight": weights / weights[~np.isnan(y)].mean()}
    if target.classes and has_fit_parameter(estimator, "shares"):
        certain = np.eye(len(target.classes))[np.nan_to_num(y).astype(int)]
        aids["shares"] = np.array([row.shares or certain[i] for i, row in enumerate(rows)])
    if target.is_cut:
        aids["scores"] = np.array([row.score for row in rows])
    if target.unit == "dialog" and has_fit_parameter(estimator, "completion"):
        completion = completion_for(run)
        aids["completion"] = np.array([completion.get(pk, np.nan) for pk, _ in examples])
    if target.unit == "dialog" and has_fit_parameter(estimator, "turn_ratings"):
        turns = turn_ratings_for(run)
        aids["turn_ratings"] = np.array([turns.get(pk, {}) for pk, _ in examples], dtype=object)
    return list(examples), Dataset(target, list(examples.values()), y, aids, is_doubtful)


def _aligned(
    by_place: dict[Place, Rating], run: Run, dialogs: dict[int, Any]
) -> dict[Place, Rating]:
    """Move a rating of a later part of a merged turn to its first, which gets the prediction."""
    if run.learns.unit == "dialog":
        return by_place
    places = {pk: set(run.learns.places(dialog)) for pk, dialog in dialogs.items()}
    aligned = dict(by_place)
    for (pk, turn), rating in by_place.items():
        turns = dialogs[pk]["turns"]
        while turn and turn not in places[pk]:
            if turns[turn - 1]["speaker"] != turns[turn]["speaker"]:
                break
            turn -= 1
        aligned.setdefault((pk, turn), rating)
    return aligned
