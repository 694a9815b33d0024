"""A model of single turns' ratings, whose predictions help to score the whole dialog."""

from collections.abc import Mapping

import numpy as np
from sklearn.base import BaseEstimator

from scoring.estimators import explanation
from scoring.estimators.folds import Integers
from scoring.estimators.ridges import Lesson, Prior, Ridges
from scoring.estimators.vectors import Vectoriser
from scoring.features.descriptions import Numbers, describe_turns, summarise
from scoring.features.turns import Turns

MIN_RATED_TURNS = 30
MAX_RATED_TURNS = 100_000
PRIOR = Prior(0.05, 0.4)
N_TURNS_AT_ONCE = 20_000


class TurnModel(BaseEstimator):
    """Its opinions of a dialog are the mean, lowest, highest and latest of its turns' scores."""

    @classmethod
    def fitted(
        cls, turns: Turns, rows: Integers, rated: Mapping[int, Mapping[int, float]], lesson: Lesson
    ) -> tuple["TurnModel | None", Numbers]:
        """The model, if enough turns are rated, and its held-out opinions of the lesson's dialogs.

        `rows` has a row of each of those dialogs, and `rated` the ratings by dialog and turn.
        """
        ratings = np.full(len(turns.dialog), np.nan)
        for dialog, by_turn in rated.items():
            ratings[turns.starts[dialog] + np.fromiter(by_turn, int)] = list(by_turn.values())
        known = np.flatnonzero(~np.isnan(ratings))
        known = known[:: len(known) // MAX_RATED_TURNS + 1]
        fold_of_dialog = np.zeros(len(turns.lengths), dtype=np.intp)
        fold_of_dialog[turns.dialog[rows]] = lesson.folds
        folds = fold_of_dialog[turns.dialog]
        is_in_all_folds = set(folds[known]) == set(lesson.folds)
        if len(known) < MIN_RATED_TURNS or not is_in_all_folds or not np.ptp(ratings[known]):
            return None, np.empty((len(rows), 0), dtype=np.float32)

        model = cls()
        model.n_rated_, model.speakers_ = len(known), np.unique(turns.is_user[known])
        # On the dialogs' scale, so that the verdict can weigh all opinions alike.
        outputs = (ratings[known] - ratings[known].mean()) / ratings[known].std()
        outputs = outputs[:, None] * lesson.outputs[:, 0].std()
        description = describe_turns(turns, known)
        model.vectoriser_, model.ridges_ = Vectoriser().fit(description), Ridges()
        own = Lesson(outputs, np.ones(len(known)), turns.dialog[known], folds[known])
        vectors = model.vectoriser_.transform(description)
        held_out = model.ridges_.fit_held_out(vectors, own, [PRIOR])
        scores = np.full(len(turns.dialog), np.nan, dtype=np.float32)
        scores[known] = held_out[:, 0, 0]
        return model, model._opinions(turns, scores, folds)[turns.dialog[rows]]

    def opinions(self, turns: Turns) -> Numbers:
        return self._opinions(turns, np.full(len(turns.dialog), np.nan, dtype=np.float32))

    def _opinions(self, turns: Turns, scores: Numbers, folds: Integers | None = None) -> Numbers:
        """Fills in the `scores` that are NaN; with `folds`, by the model that left each out."""
        is_scored = np.isin(turns.is_user, self.speakers_)
        missing = np.flatnonzero(is_scored & np.isnan(scores))
        for start in range(0, len(missing), N_TURNS_AT_ONCE):
            rows = missing[start : start + N_TURNS_AT_ONCE]
            vectors = self.vectoriser_.transform(describe_turns(turns, rows))
            scores[rows] = self.ridges_.predict(vectors, None if folds is None else folds[rows])[
                :, 0, 0
            ]
        mean, _, lowest, highest, latest = summarise(
            scores[is_scored, None], turns.dialog[is_scored], len(turns.lengths)
        )
        return np.nan_to_num(np.hstack([mean, lowest, highest, latest]))

    def explain(self) -> explanation.Section:
        note = (
            f"A second model learned from {self.n_rated_:,} rated turns. Its scores for a dialog's "
            "turns count towards the dialog's, so turns need no ratings to be scored."
        )
        return explanation.text("Ratings of turns", note)
