"""Several learners' opinions of a description, each made without the example while fitting."""

from collections.abc import Sequence

import numpy as np
from sklearn.base import BaseEstimator

from scoring.estimators.base import Progress, quiet
from scoring.estimators.forest import Forest
from scoring.estimators.ridges import Lesson, Prior, Ridges
from scoring.estimators.vectors import Vectoriser, Vectors
from scoring.features.descriptions import Description, Numbers

N_FOREST_TERMS = 100
# Logs of calls speak through their numbers, and chats through their words.
PRIORS = (Prior(0.25, 0.15), Prior(0.04, 0.5))


class Panel(BaseEstimator):
    """Two ridge regressions and a forest on the numbers and commonest acts.

    Opinions have the axes example, learner and output.
    """

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit_held_out(
        self,
        description: Description,
        lesson: Lesson,
        *,
        priors: Sequence[Prior] = PRIORS,
        progress: Progress = quiet,
    ) -> tuple[Numbers, Vectors]:
        self.vectoriser_ = Vectoriser().fit(description)
        vectors = self.vectoriser_.transform(description)
        progress(0.2)
        self.ridges_ = Ridges()
        opinions = self.ridges_.fit_held_out(vectors, lesson, priors)
        progress(0.6)
        is_acts = np.array([name.startswith("Acts") for name in self.vectoriser_.terms_], bool)
        counts = np.bincount(vectors.terms.indices, minlength=vectors.terms.shape[1])
        acts = np.flatnonzero(is_acts[self.vectoriser_.bag_of_term()])
        self.forest_terms_ = acts[np.argsort(-counts[acts], kind="stable")[:N_FOREST_TERMS]]
        self.forest_ = Forest(self.random_state)
        of_forest = self.forest_.fit_held_out(self._for_forest(vectors), lesson)
        return np.hstack([opinions, of_forest[:, None]]), vectors

    def opinions(self, description: Description) -> Numbers:
        vectors = self.vectoriser_.transform(description)
        opinions = self.ridges_.predict(vectors)
        return np.hstack([opinions, self.forest_.predict(self._for_forest(vectors))[:, None]])

    def _for_forest(self, vectors: Vectors) -> Numbers:
        terms = vectors.terms[:, self.forest_terms_].toarray()
        constant = np.zeros((len(terms), 1))  # A tree needs a column, even where nothing varies.
        return np.hstack([vectors.numbers, terms, constant], dtype=np.float32)
