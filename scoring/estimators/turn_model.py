"""A model of single turns' ratings, whose predictions help to score the whole dialog."""

from collections.abc import Mapping

import numpy as np
from sklearn.base import BaseEstimator

from scoring.estimators import explanation
from scoring.estimators.ridges import Lesson, Prior, Ridges, sums
from scoring.estimators.vectors import Vectoriser
from scoring.features.descriptions import Numbers, describe_turns
from scoring.features.examples import Integers
from scoring.features.turns import Turns

MIN_RATED_TURNS = 30
MAX_RATED_TURNS = 100_000
PRIOR = Prior(0.02, 0.35)
DECAY = 0.85  # People who judge a whole dialog remember its end best.
N_PARTS = 3


class TurnModel(BaseEstimator):
    """Its opinions of a dialog are means over the turns, of three parts of their scores.

    Those come from a turn's measures, from its own words and acts, and from the turn that it
    answers. What counts for one turn need not count as much for the whole.
    """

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
        folds = np.zeros(len(turns.lengths), dtype=np.intp)
        folds[turns.dialog[rows]] = lesson.folds
        dialogs, ratings = turns.dialog[known], ratings[known]
        is_in_all_folds = set(folds[dialogs]) == set(lesson.folds)
        if len(known) < MIN_RATED_TURNS or not is_in_all_folds or not np.ptp(ratings):
            return None, np.empty((len(rows), 0), dtype=np.float32)
        model = cls()
        own = Lesson(ratings[:, None] / ratings.std(), np.ones(len(known)), dialogs, folds[dialogs])
        model._fit(turns, known, own)
        opinions = model.opinions(turns, folds)[turns.dialog[rows]]
        # Scaled so that each part, like any other learner, speaks for the whole of the output.
        total = opinions.sum(axis=1) - opinions.sum(axis=1).mean()
        scale = N_PARTS * float(total @ lesson.outputs[:, 0] / (total @ total + 1e-6))
        model.coefficients_ *= scale
        return model, opinions * scale

    def _fit(self, turns: Turns, rows: Integers, lesson: Lesson) -> None:
        self.n_rated_, self.speakers_ = len(rows), np.unique(turns.is_user[rows])
        description = describe_turns(turns, rows)
        self.vectoriser_, ridges = Vectoriser().fit(description), Ridges()
        ridges.fit_held_out(self.vectoriser_.transform(description), lesson, [PRIOR])
        of_bags = np.array([1 if "this turn" in bag else 2 for bag in self.vectoriser_.terms_], int)
        parts = np.pad(of_bags[self.vectoriser_.bag_of_term()], (len(self.vectoriser_.columns_), 0))
        self.coefficients_ = ridges.coefficients_[:, :, 0] * (
            parts[:, None, None] == range(N_PARTS)
        )

    def opinions(self, turns: Turns, folds: Integers | None = None) -> Numbers:
        """A row per dialog; with each one's fold, by the model that left it out."""
        rows = np.flatnonzero(np.isin(turns.is_user, self.speakers_))
        totals = np.zeros((len(turns.lengths), N_PARTS), dtype=np.float32)
        if len(rows):
            dialogs = turns.dialog[rows]
            vectors = self.vectoriser_.transform(describe_turns(turns, rows))
            scores = sums(vectors, self.coefficients_, None if folds is None else folds[dialogs])
            weights = DECAY ** (np.searchsorted(dialogs, dialogs, "right") - np.arange(len(rows)))
            weights /= np.bincount(dialogs, weights)[dialogs]
            np.add.at(totals, dialogs, (scores * weights[:, None]).astype(np.float32))
        return totals

    def explain(self) -> explanation.Section:
        note = (
            f"A second model learned from {self.n_rated_:,} rated turns. Its scores for a dialog's "
            "turns count towards the dialog's, so turns need no ratings to be scored."
        )
        return explanation.text("Ratings of turns", note)
