"""`auto`, the default models: a panel of learners, and a calibrated verdict on their opinions.

docs/methods/auto.md describes them. For another target, subclass `AutoClassifier` and override
`describe`.
"""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin

from scoring.estimators import drivers, explanation
from scoring.estimators.base import (
    Classifier,
    Columns,
    Estimator,
    Progress,
    concatenated,
    expected,
    quiet,
)
from scoring.estimators.folds import group_numbers, sampled_rows, stacking_folds
from scoring.estimators.panel import PRIORS, Panel
from scoring.estimators.ridges import Lesson, Prior
from scoring.estimators.turn_model import TurnModel
from scoring.estimators.verdicts import COVERAGE, ClassVerdict, ScoreVerdict
from scoring.features.descriptions import Description, Numbers, describe_dialogs, describe_turns
from scoring.features.examples import Example, Floats, Integers
from scoring.features.turns import Turns, turns_of

N_EXAMPLES_AT_ONCE = 5000


class Auto(Estimator):
    """What the models of dialogs and of turns, of scores and of classes, have in common."""

    rising: ClassVar[str]  # What a high value of the first output means.
    # Beyond so many, a sample teaches as much, and memory stays bounded.
    max_examples: ClassVar[int] = 200_000
    priors: ClassVar[Sequence[Prior]] = PRIORS
    verdict_: ScoreVerdict | ClassVerdict

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def describe(self, examples: Sequence[Example], turns: Turns, rows: Integers) -> Description:
        """`rows` has each example's row in `turns`."""
        return describe_dialogs(turns).take(turns.dialog[rows])

    def _outputs(self, y: Floats, scores: Floats | None, shares: Floats | None) -> Floats:
        """What the learners learn, a column each."""
        raise NotImplementedError

    def _verdict(self, opinions: Numbers, y: Floats, weights: Floats) -> Any:
        raise NotImplementedError

    def fit(
        self,
        X: Sequence[Example],
        y: Floats,
        sample_weight: Floats | None = None,
        groups: Integers | None = None,
        scores: Floats | None = None,
        shares: Floats | None = None,
        turn_ratings: Sequence[Mapping[int, float]] | None = None,
        progress: Progress = quiet,
    ) -> Self:
        y = np.asarray(y, dtype=float)
        kept = sampled_rows(len(y), self.max_examples, seed=self.random_state)
        outputs = self._outputs(y, scores, shares)[kept]
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight)
        # Raters agree most on middling items, so full weight on sureness would flatten the model.
        weights = (1 + weights[kept] / weights.mean()) / 2
        groups = np.asarray(group_numbers(X) if groups is None else groups)[kept]
        examples, y = [X[row] for row in kept], y[kept]
        strata = y if isinstance(self, Classifier) else None
        lesson = Lesson(
            outputs, weights, groups, stacking_folds(groups, strata, seed=self.random_state)
        )

        turns, rows = turns_of(examples)
        description = self.describe(examples, turns, rows)
        self.turn_model_ = None
        of_turns: Numbers = np.empty((len(y), 0), dtype=np.float32)
        if turn_ratings is not None:
            rated = dict(zip(turns.dialog[rows], (turn_ratings[row] for row in kept), strict=True))
            self.turn_model_, of_turns = TurnModel.fitted(turns, rows, rated, lesson)
        self.panel_ = Panel(random_state=self.random_state)
        opinions, vectors = self.panel_.fit_held_out(
            description, lesson, priors=self.priors, progress=progress
        )
        self.verdict_ = self._verdict(
            np.hstack([opinions.reshape(len(y), -1), of_turns]), y, weights
        )
        self.sections_ = drivers.sections(self.panel_, description, vectors, examples, self.rising)
        return self

    def _columns(self, examples: Sequence[Example], turns: Turns, rows: Integers) -> Columns:
        opinions = self.panel_.opinions(self.describe(examples, turns, rows)).reshape(len(rows), -1)
        if self.turn_model_:
            opinions = np.hstack([opinions, self.turn_model_.opinions(turns)[turns.dialog[rows]]])
        return self.verdict_.columns(opinions)

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        chunks = (X[at : at + N_EXAMPLES_AT_ONCE] for at in range(0, len(X), N_EXAMPLES_AT_ONCE))
        return concatenated([self._columns(chunk, *turns_of(chunk)) for chunk in chunks])

    def explain(self) -> list[explanation.Section]:
        return [*self.sections_, *([self.turn_model_.explain()] if self.turn_model_ else [])]


class AutoClassifier(Classifier, Auto):
    """Learns from the shares of the votes where there are any, since they say more than a class."""

    n_classes: ClassVar[int] = 2
    balance: ClassVar[float] = 1.0  # See `ClassVerdict`.

    @property
    def classes_(self) -> Integers:
        return np.arange(self.n_classes)

    def _outputs(self, y: Floats, scores: Floats | None, shares: Floats | None) -> Floats:
        chosen = np.eye(self.n_classes)[y.astype(int)]
        # The last class comes first: that is the one to explain.
        return (chosen if shares is None else (chosen + shares) / 2)[:, :0:-1]

    def _verdict(self, opinions: Numbers, y: Floats, weights: Floats) -> ClassVerdict:
        return ClassVerdict(self.n_classes, self.balance).fit(opinions, y)

    def explain(self) -> list[explanation.Section]:
        rule = (
            "The probabilities are calibrated on examples that the learners had not seen. The "
            "decision allows for how rare each class is, so that a rare one is not overlooked."
        )
        return [*super().explain(), explanation.text("Decision", rule)]


class _OfDialogs(Auto):
    max_examples = 30_000

    def blame(self, X: Sequence[Example]) -> list[dict[int, float]]:
        """Per dialog, by turn number and worst first: how much better it would score without."""

        def goodness(turns: Turns) -> Floats:
            return expected(self._columns((), turns, turns.starts))

        return [drivers.blame(turns_of([example])[0], goodness) for example in X]


class AutoSatisfaction(RegressorMixin, _OfDialogs):
    rising = "a higher score"

    def _outputs(self, y: Floats, scores: Floats | None, shares: Floats | None) -> Floats:
        return y[:, None]

    def _verdict(self, opinions: Numbers, y: Floats, weights: Floats) -> ScoreVerdict:
        return ScoreVerdict().fit(opinions, y, weights)

    def explain(self) -> list[explanation.Section]:
        note = (
            f"Each score comes with a range, low to high, that should hold {COVERAGE:.0%} of the "
            "ratings. Its width comes from the errors on dialogs that the learners had not seen."
        )
        return [*super().explain(), explanation.text("Intervals", note)]


class AutoTaskSuccess(AutoClassifier, _OfDialogs):
    rising = "success"


class AutoTurnSatisfaction(AutoClassifier):
    """Sees the rated turn and those before it."""

    rising = "satisfaction"
    n_classes = 3
    balance = 0.7  # Between accuracy and UAR lies the best macro-F1.

    def describe(self, examples: Sequence[Example], turns: Turns, rows: Integers) -> Description:
        return describe_turns(turns, rows)

    def _outputs(self, y: Floats, scores: Floats | None, shares: Floats | None) -> Floats:
        """How satisfied, how likely to be neutral, and the shares of votes for either end."""
        leaning = y - 1
        if scores is not None and np.std(scores) > 0:
            leaning = np.asarray(scores) * (leaning.std() / np.std(scores))
        ends = np.eye(3)[y.astype(int)] if shares is None else np.asarray(shares)
        return np.column_stack([leaning / 2, y == 1, 2 * ends[:, ::2]])
