"""Trees for task completion and for satisfaction, over DATE dialogue acts.

Hastie, Prasad and Walker (2002), "Automatic evaluation: using a DATE dialogue act tagger for
user satisfaction and task completion prediction", LREC, sections 5 to 7.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from scoring.estimators import explanation
from scoring.estimators.base import Classifier, Columns, Estimator
from scoring.estimators.explanation import Section
from scoring.estimators.targets import TARGETS
from scoring.estimators.trees import Row, Tree
from scoring.features.date.learned import DateTagger, Tagged, utterances_in
from scoring.features.date.tagger import STAGE_TITLES, OwnPattern, coverage
from scoring.features.efficiency import (
    EFFICIENCY_FEATURES,
    PHONE_TYPE,
    efficiency_features,
    phone_type,
)
from scoring.features.examples import Example, Feature, Floats, Integers

COMPLETION = Feature("completion", "Task completion", "task success")
COMPLETION_DEPTH = 3
USER = "USER"
_MEASURES = {feature.name: feature for feature in (COMPLETION, *EFFICIENCY_FEATURES)}


class _Tagging(Estimator):
    """A tree over the acts that its own tagger finds."""

    patterns: Sequence[OwnPattern]
    pruning: float | None
    tree_: Tree

    def _fit_tagger(self, X: Sequence[Example]) -> list[list[str]]:
        dialogs = [example.dialog for example in X]
        self.tagger_ = DateTagger(self.patterns).fit(dialogs)
        tagged = self.tagger_.transform(dialogs)
        self.coverage_ = coverage(utterances_in(tagged))
        return list(map(_labels, X, tagged))

    def _acts(self, X: Sequence[Example]) -> list[list[str]]:
        return list(map(_labels, X, self.tagger_.transform([example.dialog for example in X])))

    def chosen(self) -> dict[str, Any]:
        return {"pruning": self.tree_.pruning_} if self.pruning is None else {}

    def _explain_coverage(self) -> Section:
        return explanation.table(
            "Coverage of the DATE tagger",
            ["Tagged by", "% of characters"],
            ((STAGE_TITLES[stage], 100 * share) for stage, share in self.coverage_.items()),
            "The corpus's Prompts tab lists what the patterns miss, and takes your own.",
        )


class CompletionTree(Classifier, _Tagging):
    """Task completion, of two or three levels, from how often the system made each act."""

    def __init__(
        self,
        levels: int = 2,
        depth: int = COMPLETION_DEPTH,
        pruning: float | None = None,
        patterns: Sequence[OwnPattern] = (),
        random_state: int = 0,
    ) -> None:
        self.levels = levels
        self.depth = depth
        self.pruning = pruning
        self.patterns = patterns
        self.random_state = random_state

    def fit(self, X: Sequence[Example], y: Floats, groups: Integers | None = None) -> Self:
        y, self.classes_ = np.asarray(y, dtype=int), np.arange(self.levels)
        self.tree_ = Tree(self.depth, (), self.levels, self.pruning, self.random_state)
        self.tree_.fit([_counts(acts) for acts in self._fit_tagger(X)], y, groups)
        self.prior_ = np.maximum(np.bincount(y, minlength=self.levels), 1) / len(y)
        return self

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        probabilities = self.tree_.predict([_counts(acts) for acts in self._acts(X)])
        # The level that is likeliest compared with its overall share, so a rare one counts too.
        decisions = (probabilities / self.prior_).argmax(axis=1)
        return {"value": decisions, "probabilities": probabilities}

    def explain(self) -> list[Section]:
        usage = _explain_usage(self.tree_)[0]
        return [usage, self._explain_coverage(), _draw_completion(self.tree_, self.prior_)]


class SatisfactionTree(RegressorMixin, _Tagging):
    """Satisfaction from efficiency measures, act unigrams and bigrams, and task completion.

    As in the paper, the tree is grown on the completion that people gave, and then asks a
    completion tree instead. With `given_completion` it takes a dialog's own label where it has
    one, and with `transcripts` it adds error rates; a live system has neither.
    """

    def __init__(
        self,
        depth: int = 6,
        pruning: float | None = None,
        given_completion: bool = False,
        transcripts: bool = False,
        patterns: Sequence[OwnPattern] = (),
        random_state: int = 0,
    ) -> None:
        self.depth = depth
        self.pruning = pruning
        self.given_completion = given_completion
        self.transcripts = transcripts
        self.patterns = patterns
        self.random_state = random_state

    def sees(self) -> Collection[str]:
        return ["labels"] * self.given_completion + ["transcript"] * self.transcripts

    def fit(
        self,
        X: Sequence[Example],
        y: Floats,
        groups: Integers | None = None,
        completion: Floats | None = None,
    ) -> Self:
        acts, y = self._fit_tagger(X), np.asarray(y, dtype=float)
        given = self._given(X) if completion is None else completion
        known = np.flatnonzero(~np.isnan(given))
        self.completion_tree_: Tree | None = None
        if len(np.unique(given[known])) > 1:
            levels = int(given[known].max()) + 1
            self.completion_tree_ = Tree(COMPLETION_DEPTH, (), levels, None, self.random_state).fit(
                [_counts(acts[row]) for row in known],
                given[known].astype(int),
                None if groups is None else groups[known],
            )
        rows = self._rows(X, acts, given)
        self.tree_ = Tree(self.depth, list(_MEASURES), 0, self.pruning, self.random_state)
        self.tree_.fit(rows, y, groups)
        self.has_phone_type_, self.mean_ = any(map(phone_type, X)), float(y.mean())
        return self

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        return {"value": self.tree_.predict(self._rows(X, self._acts(X), self._given(X)))}

    def _given(self, X: Sequence[Example]) -> Floats:
        """NaN where a dialog has no label of completion, or this model may not look."""
        levels = np.full(len(X), np.nan)
        for row, example in enumerate(X if self.given_completion else ()):
            for target in (TARGETS["task_success"], TARGETS["task_completion"]):
                if (level := target.encode(target.label_in(example.dialog))) is not None:
                    levels[row] = level
        return levels

    def _rows(self, X: Sequence[Example], acts: list[list[str]], given: Floats) -> list[Row]:
        rows = [self._row(example, own) for example, own in zip(X, acts, strict=True)]
        if self.completion_tree_:
            predicted = self.completion_tree_.predict(list(map(_counts, acts))).argmax(axis=1)
            for row, level in zip(rows, np.where(np.isnan(given), predicted, given), strict=True):
                row[COMPLETION.name] = level
        return list(rows)

    def _row(self, example: Example, acts: list[str]) -> dict[str, float]:
        counts = _counts(acts)
        row = {act: count / counts.total() for act, count in counts.items()}
        row.update(Counter(map(" + ".join, pairwise(acts))))
        for name, value in example.once(efficiency_features).items():
            if self.transcripts or _MEASURES[name].group != "transcribed":
                row[name] = value
        if kind := phone_type(example):
            row[f"{PHONE_TYPE.title}: {kind}"] = 1
        return row

    def explain(self) -> list[Section]:
        def leaf(value: Floats) -> tuple[str, str]:
            return f"{value[0]:.2f}", "success" if value[0] >= self.mean_ else "error"

        note = "An act stands for its share of all the system's acts, and a pair for its count."
        root = self.tree_.picture(_title, leaf)
        sections = [*_explain_usage(self.tree_), self._explain_coverage(), *self._left_out()]
        sections.append(explanation.tree("The tree", root, note))
        if self.completion_tree_:
            sections.append(_draw_completion(self.completion_tree_))
        return sections

    def _left_out(self) -> list[Section]:
        reasons = {"task success": "No ratings of it differ", "efficiency": "Not logged"}
        reasons["transcribed"] = (
            "No transcripts" if self.transcripts else "Needs the setting transcripts"
        )
        missing = [feature for name, feature in _MEASURES.items() if name not in self.tree_.names_]
        missing += [] if self.has_phone_type_ else [PHONE_TYPE]
        rows = [(feature.title, reasons[feature.group]) for feature in missing]
        return explanation.left_out(rows)


def _labels(example: Example, tagged: Tagged) -> list[str]:
    """The system's acts in order, with `USER` for each user turn between them."""
    acts = []
    for turn, utterances in zip(example.dialog["turns"], tagged, strict=True):
        if turn["speaker"] == "user":
            acts.append(USER)
        acts += [utterance.tag.label if utterance.tag else "untagged" for utterance in utterances]
    return acts


def _counts(acts: list[str]) -> Counter[str]:
    return Counter(act for act in acts if act != USER)


def _title(name: str) -> str:
    return _MEASURES[name].title if name in _MEASURES else name


def _explain_usage(tree: Tree) -> list[Section]:
    usage = tree.usage()
    note = "Feature usage frequency: each feature's share of the questions that dialogs are asked."
    groups = dict.fromkeys(["Efficiency", "Dialogue acts", "Task success"], 0.0)
    for name, share in usage.items():
        is_measure = name in _MEASURES or name.startswith(PHONE_TYPE.title)
        group = "Efficiency" if is_measure else "Dialogue acts"
        groups["Task success" if name == COMPLETION.name else group] += share
    return [
        explanation.bars("What drives the score", map(_title, usage), usage.values(), note),
        explanation.bars("Feature usage by group", groups, groups.values()),
    ]


def _draw_completion(tree: Tree, prior: Floats | float = 1) -> Section:
    names = TARGETS["task_success" if tree.n_classes == 2 else "task_completion"].classes

    def leaf(shares: Floats) -> tuple[str, str]:
        level = int((shares / prior).argmax())
        return f"{names[level]}, {shares[level]:.0%} of them", "success" if level else "error"

    note = "It counts how often the system made each act."
    root = tree.picture(str, leaf)
    return explanation.tree("The completion tree", root, note)
