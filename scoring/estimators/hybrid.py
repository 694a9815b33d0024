"""`hybrid`: the user's own feedback, else a model of feedback, else a model of annotations.

Park et al. (2020), "Large-scale Hybrid Approach for Predicting User Satisfaction with
Conversational Agents", section 3.2.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from annotation.formats.dialog import DialogData
from annotation.snippets import snippet_at
from dialjury.errors import InputError
from scoring.estimators import explanation, validation
from scoring.estimators.base import Classifier, Columns, Estimator, Progress, part_of, quiet
from scoring.estimators.folds import fold_numbers
from scoring.estimators.registry import AUTO, entry_named
from scoring.estimators.targets import TARGETS
from scoring.estimators.validation import Dataset
from scoring.features.examples import Example, Flags, Floats, Integers
from scoring.features.feedback import (
    Cleaned,
    could_be_asked,
    domain_of,
    has_feedback,
    remove_feedback,
)

EXPLICIT, FEEDBACK_MODEL, ANNOTATION_MODEL = "feedback", "feedback_model", "annotation_model"
# By target, the classes of a dissatisfied and of a satisfied user.
VERDICT_CLASSES = {"miscommunication": (1, 0), "turn_satisfaction": (0, 2)}
NEVER = 2.0  # A threshold that no probability reaches.
THRESHOLDS = (NEVER, 0.99, 0.97, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7, 0.65, 0.6, 0.55, 0.5)
MIN_VERDICTS_OF_EACH_KIND = 10


@dataclass
class Traffic:
    """Examples without their feedback, and beside them what the waterfall asks about each."""

    examples: list[Example]
    verdicts: Floats  # The class that the user's feedback gives, or NaN.
    is_askable: Flags
    domains: NDArray[np.str_]
    is_removed: Flags  # The turn only asked for feedback, gave it or thanked for it.


class Hybrid(Classifier):
    """`classifier` names the model of both learned stages.

    `threshold` is the confidence that the feedback model needs; by default it is tuned.
    `prompts` are a system's own feedback prompts, between bars.
    """

    n_curve_folds = 0

    def __init__(
        self,
        target: str = "miscommunication",
        classifier: str = AUTO,
        threshold: float | None = None,
        prompts: str = "",
        random_state: int = 0,
    ) -> None:
        self.target = target
        self.classifier = classifier
        self.threshold = threshold
        self.prompts = prompts
        self.random_state = random_state

    def sees(self) -> Collection[str]:
        return ("feedback",)

    def learns_from(self, dialog: DialogData) -> bool:
        return has_feedback(dialog, self.prompts)

    def fit(
        self,
        X: Sequence[Example],
        y: Floats,
        sample_weight: Floats | None = None,
        shares: Floats | None = None,
        scores: Floats | None = None,
        unrated: Sequence[Example] = (),
        progress: Progress = quiet,
    ) -> Self:
        target = TARGETS[self.target]
        if self.classifier == "hybrid":
            raise InputError("The hybrid's classifier must be another model, such as auto or deep.")
        classifier = entry_named(self.classifier or AUTO, self.target).build(seed=self.random_state)
        self.classes_ = np.arange(len(target.classes))
        traffic = self.traffic([*X, *unrated])

        def padded(values: Floats) -> Floats:
            return np.concatenate([values, np.full((len(unrated), *values.shape[1:]), np.nan)])

        def lessons(classes: Floats, **aids: Floats | None) -> Dataset:
            given = {name: padded(aid) for name, aid in aids.items() if aid is not None}
            classes = np.where(traffic.is_removed, np.nan, classes)
            return Dataset(target, traffic.examples, classes, given)

        annotated = lessons(
            padded(np.asarray(y)), sample_weight=sample_weight, shares=shares, scores=scores
        )
        fed_back = lessons(traffic.verdicts)
        self.n_annotations_, self.n_verdicts_ = (
            int(d.is_rated.sum()) for d in (annotated, fed_back)
        )
        self.domains_ = sorted(set(traffic.domains[fed_back.is_rated].tolist()))
        self.feedback_model_: Estimator | None = None
        self.threshold_ = NEVER
        self.trials_: list[tuple[float, float, float]] = []
        start = 0.0
        if self._has_both_verdicts(fed_back.y):
            start = 0.5
            self.threshold_ = self.threshold or self._tune(
                classifier, traffic, annotated, fed_back, part_of(progress, 0, 0.4)
            )
            if self.threshold_ != NEVER:
                step = part_of(progress, 0.4, 0.5)
                self.feedback_model_ = validation.fit(classifier, fed_back, progress=step)
        step = part_of(progress, start, 1)
        self.annotation_model_ = validation.fit(classifier, annotated, progress=step)
        return self

    def _has_both_verdicts(self, classes: Floats) -> bool:
        counts = (np.sum(classes == k) for k in VERDICT_CLASSES[self.target])
        return min(counts) >= MIN_VERDICTS_OF_EACH_KIND

    def _tune(
        self,
        classifier: Estimator,
        traffic: Traffic,
        annotated: Dataset,
        fed_back: Dataset,
        progress: Progress,
    ) -> float:
        """The threshold with the best F1 of dissatisfaction on a held-out quarter of the callers.

        There the truth is the user's feedback where there is any, and else the annotation.
        """
        truth = np.where(fed_back.is_rated, fed_back.y, annotated.y)
        kinds = np.nan_to_num(truth, nan=-1) + 10 * fed_back.is_rated
        is_training = fold_numbers(fed_back.groups, kinds, n_folds=4, seed=self.random_state) > 0
        is_held_out = ~is_training & ~np.isnan(truth) & self._is_eligible(traffic)
        left = [data.y[is_training & data.is_rated] for data in (annotated, fed_back)]
        if not is_held_out.any() or min(len(np.unique(classes)) for classes in left) < 2:
            return NEVER
        examples = list(compress(traffic.examples, is_held_out))
        by_annotations, by_feedback = (
            validation.fit(
                classifier, data, is_training, progress=part_of(progress, start, start + 0.5)
            ).predict_columns(examples)
            for data, start in ((annotated, 0), (fed_back, 0.5))
        )
        dissatisfied = VERDICT_CLASSES[self.target][0]
        is_true, probabilities = truth[is_held_out] == dissatisfied, by_feedback["probabilities"]
        for threshold in THRESHOLDS:
            is_sure = probabilities.max(axis=1) >= threshold
            decided = np.where(is_sure, probabilities.argmax(axis=1), by_annotations["value"])
            is_said = decided == dissatisfied
            f1 = 2 * np.sum(is_said & is_true) / max(1, is_said.sum() + is_true.sum())
            self.trials_.append((threshold, float(f1), float(is_sure.mean())))
        return max(self.trials_, key=lambda trial: trial[1])[0]

    def _is_eligible(self, traffic: Traffic) -> Flags:
        """The feedback model knows only the domains and kinds of exchange that get feedback."""
        return traffic.is_askable & np.isin(traffic.domains, self.domains_)

    def traffic(self, X: Sequence[Example]) -> Traffic:
        cleaned: dict[int, Cleaned] = {}
        rows = []
        for example in X:
            # Examples of one dialog share its dict, and folds go by that.
            if id(example.dialog) not in cleaned:
                cleaned[id(example.dialog)] = remove_feedback(example.dialog, self.prompts)
            rows.append(self._row(example, cleaned[id(example.dialog)]))
        examples, *columns = zip(*rows, strict=True)
        return Traffic(list(examples), *(np.array(column) for column in columns))

    def _row(self, example: Example, cleaned: Cleaned) -> tuple[Example, float, bool, str, bool]:
        assert example.turn is not None
        turns, turn = cleaned.dialog["turns"], cleaned.numbers[example.turn]
        is_removed = example.turn > 0 and cleaned.numbers[example.turn - 1] == turn
        # An untouched example keeps the features that other folds have computed for it.
        is_untouched = cleaned.dialog is example.dialog
        plain = example if is_untouched else replace(example, dialog=cleaned.dialog, turn=turn)
        if turns[turn]["speaker"] == "system":
            response, last = snippet_at(turns, turn).s3[-1], len(turns) - 1
        elif turn and turns[turn - 1]["speaker"] == "system":
            response, last = turn - 1, turn  # A user's turn shows their mood about that response.
        else:
            return plain, np.nan, False, "", is_removed
        verdict = cleaned.verdicts.get(response)
        return (
            plain,
            np.nan if verdict is None else float(VERDICT_CLASSES[self.target][verdict]),
            could_be_asked(turns, response, last=last),
            domain_of(cleaned.dialog, response),
            is_removed,
        )

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        traffic = self.traffic(X)
        stages = np.where(np.isnan(traffic.verdicts), ANNOTATION_MODEL, EXPLICIT)
        values = np.nan_to_num(traffic.verdicts).astype(int)
        probabilities = np.eye(len(self.classes_))[values]
        rows = np.flatnonzero((stages != EXPLICIT) & self._is_eligible(traffic))
        if self.feedback_model_ is not None and len(rows):
            found = _ask(self.feedback_model_, traffic, rows)["probabilities"]
            is_sure = found.max(axis=1) >= self.threshold_
            rows, found = rows[is_sure], found[is_sure]
            stages[rows], values[rows], probabilities[rows] = FEEDBACK_MODEL, found.argmax(1), found
        if len(rows := np.flatnonzero(stages == ANNOTATION_MODEL)):
            columns = _ask(self.annotation_model_, traffic, rows)
            values[rows], probabilities[rows] = columns["value"], columns["probabilities"]
        return {"value": values, "probabilities": probabilities, "stage": stages}

    def chosen(self) -> dict[str, Any]:
        return {"threshold": self.threshold_} if self.trials_ and self.threshold_ != NEVER else {}

    def explain(self) -> list[explanation.Section]:
        if self.feedback_model_ is not None:
            when = f"It is at least {self.threshold_:.0%} sure, and feedback could have been asked"
        elif self.trials_:
            when = "Never: on held-out data it did not improve on the third stage"
        else:
            when = (
                f"Never: it needs {MIN_VERDICTS_OF_EACH_KIND} of each verdict, from several dialogs"
            )
        sections = [
            explanation.table(
                "Stages",
                ["Stage", "Examples learned from", "Decides when"],
                [
                    ("1. The user's own feedback", None, "There is a thumb, or a yes or no"),
                    ("2. A model of feedback", self.n_verdicts_, when),
                    ("3. A model of the ratings", self.n_annotations_, "Otherwise"),
                ],
                "Each prediction names its stage. Neither model sees feedback or its prompts.",
            )
        ]
        if self.trials_:
            sections.append(
                explanation.table(
                    "Thresholds tried",
                    ["Confidence needed", "F1 of dissatisfaction", "Share decided by stage 2"],
                    [("Never" if t == NEVER else f"{t:.0%}", *rest) for t, *rest in self.trials_],
                    "On the eligible exchanges of a held-out quarter of the training data.",
                )
            )
        return sections + self.annotation_model_.explain()


def _ask(model: Estimator, traffic: Traffic, rows: Integers) -> Columns:
    return model.predict_columns([traffic.examples[row] for row in rows])
