"""The barge-in paper's tables and figures, for the page of any model of ASR errors."""

from itertools import compress

import numpy as np

from scoring.estimators import barge_in_report
from scoring.estimators.base import Columns
from scoring.estimators.explanation import Section
from scoring.estimators.registry import AUTO, entry_named
from scoring.estimators.validation import Dataset
from scoring.models import Run
from scoring.training.datasets import dataset_for
from scoring.training.predicting import Place
from scoring.training.ratings import Ratings


def barge_in_sections(
    run: Run, ratings: Ratings, data: Dataset, fold_of: dict[Place, int], held_out: Columns
) -> list[Section]:
    """`fold_of` is in the order of `data` and `held_out`."""
    if run.target != "asr_error":
        return []
    places = list(fold_of)
    decisions = dict(zip(places, held_out["value"].tolist(), strict=True))
    if run.model != AUTO:  # The tables count the turns that this model passes over, too.
        everything = entry_named(AUTO, run.target).build()
        places, data = dataset_for(run, ratings, everything, min_examples=0)
    folds = [
        fold_of.get(place, group % run.n_folds)
        for place, group in zip(places, data.groups.tolist(), strict=True)
    ]
    decided = np.array([decisions.get(place, np.nan) for place in places], dtype=float)
    rated = data.is_rated
    examples = list(compress(data.examples, rated))
    return barge_in_report.report(examples, data.y[rated], np.array(folds)[rated], decided[rated])
