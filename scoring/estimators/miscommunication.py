"""Miscommunication as Lopes et al. (2016) detect it: a forest, an SVM or rules over a snippet."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from dialjury.errors import InputError
from scoring.estimators import explanation
from scoring.estimators.base import Classifier, Columns, Estimator, yes_or_no
from scoring.estimators.folds import inner_splits, sampled_rows
from scoring.estimators.rules import Condition, RuleList, in_words, information_gains
from scoring.estimators.zscores import ZScores
from scoring.features.examples import Example, Floats, Integers, feature_matrix
from scoring.features.snippets import (
    ADDED_FEATURES,
    SNIPPET_FEATURES,
    added_features,
    is_after_s3,
    snippet_features,
    snippet_terms,
)

MAX_EXAMPLES = 20_000
MAX_TERMS = 300
N_RANKED = 25
_FEATURES = (*SNIPPET_FEATURES, *ADDED_FEATURES)


class OfSnippets(Estimator):
    """What a model of miscommunication may see."""

    def __init__(
        self,
        online: bool = False,
        transcripts: bool = False,
        labels: bool = False,
        random_state: int = 0,
    ) -> None:
        self.online = online
        self.transcripts = transcripts
        self.labels = labels
        self.random_state = random_state

    def sees(self) -> Collection[str]:
        if self.online and (self.transcripts or self.labels):
            raise InputError(
                "An online model runs during the call, when there are no transcripts or labels "
                "yet. Choose online, or those."
            )
        return ["transcript", "annotated_acts"] * self.transcripts + ["labels"] * self.labels


class SnippetClassifier(Classifier, OfSnippets):
    """Decides yes where that is likelier than it is overall, as UAR asks."""

    def _learn(self, matrix: Floats, y: Floats, weights: Floats, groups: Integers) -> None:
        raise NotImplementedError

    def _probabilities(self, matrix: Floats) -> Floats:
        raise NotImplementedError

    def fit(
        self,
        X: Sequence[Example],
        y: Floats,
        sample_weight: Floats | None = None,
        groups: Integers | None = None,
    ) -> Self:
        kept = sampled_rows(len(y), MAX_EXAMPLES, seed=self.random_state)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        groups = np.arange(len(y)) if groups is None else groups
        examples, y = [X[row] for row in kept], np.asarray(y)[kept]
        numbers = _numbers(examples)
        is_seen = [not (self.online and is_after_s3(feature.name)) for feature in _FEATURES]
        self.columns_ = np.flatnonzero(np.logical_and(is_seen, ~np.isnan(numbers).all(axis=0)))
        self.terms_ = self._common_terms(examples)
        matrix = self._matrix(examples)
        self.classes_, self.threshold_ = np.arange(2), float(np.average(y, weights=weights[kept]))
        self.gains_ = information_gains(matrix, y)
        self.is_flag_ = np.asarray(np.isin(np.nan_to_num(matrix), (0, 1)).all(axis=0))
        self._learn(matrix, y, weights[kept], groups[kept])
        return self

    def _common_terms(self, examples: Sequence[Example]) -> dict[str, str]:
        by_dialog: dict[int, dict[str, str]] = {}
        for example in examples:
            by_dialog.setdefault(id(example.dialog), {}).update(example.once(snippet_terms))
        counts = Counter(pair for terms in by_dialog.values() for pair in terms.items())
        common = [
            (term, group)
            for (term, group), count in counts.most_common()
            if count >= explanation.MIN_DIALOGS_PER_WORD and not (self.online and is_after_s3(term))
        ]
        return dict(common[:MAX_TERMS])

    def _matrix(self, examples: Sequence[Example]) -> Floats:
        column_of = {term: column for column, term in enumerate(self.terms_)}
        terms = np.zeros((len(examples), len(column_of)))
        for row, example in zip(terms, examples, strict=True):
            row[[column_of[term] for term in column_of.keys() & example.once(snippet_terms)]] = 1
        return np.hstack([_numbers(examples)[:, self.columns_].clip(-1e9, 1e9), terms])

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        return yes_or_no(self._probabilities(self._matrix(X)), self.threshold_)

    def _named(self) -> list[tuple[str, str]]:
        """Each column's title and group."""
        features = [_FEATURES[column] for column in self.columns_]
        return [*((feature.title, feature.group) for feature in features), *self.terms_.items()]

    def explain(self) -> list[explanation.Section]:
        named, order = self._named(), np.argsort(-self.gains_, kind="stable").tolist()
        ranked = [(rank, *named[n], 100 * self.gains_[n]) for rank, n in enumerate(order, 1)]
        groups: list[list[Any]] = []
        for group in dict.fromkeys(feature.group for feature in _FEATURES):
            own = [row for row in ranked if row[2] == group]
            groups.append([group, len(own), *(own[0][1::-1] if own else ("Not used", None))])
        seen = "nothing after S3" if self.online else "U4 too"
        return [
            explanation.table(
                "Ranking of the features",
                ["Rank", "Feature", "Group", "Gain, %"],
                ranked[:N_RANKED],
                "How much of the uncertainty each feature removes by itself. S3 is the judged "
                f"turn, S1 and U2 come before it, and U4 is the reply. This model sees {seen}.",
            ),
            explanation.table(
                "Feature groups",
                ["Group", "Features", "Its best", "Rank"],
                groups,
                "Each is used where the corpus has it; transcripts and labels only on request.",
            ),
        ]


def _numbers(examples: Sequence[Example]) -> Floats:
    logged = feature_matrix(examples, snippet_features, SNIPPET_FEATURES)
    return np.hstack([logged, feature_matrix(examples, added_features, ADDED_FEATURES)])


class SnippetForest(SnippetClassifier):
    def _learn(self, matrix: Floats, y: Floats, weights: Floats, groups: Integers) -> None:
        self.forest_ = RandomForestClassifier(
            min_samples_leaf=max(2, len(y) // 1000), random_state=self.random_state
        ).fit(np.nan_to_num(matrix, nan=-1), y, sample_weight=weights)

    def _probabilities(self, matrix: Floats) -> Floats:
        return self.forest_.predict_proba(np.nan_to_num(matrix, nan=-1)) @ self.forest_.classes_


class SnippetSvm(SnippetClassifier):
    """Linear. Its margins on held-out dialogs are turned into probabilities (Platt, 1999)."""

    def _learn(self, matrix: Floats, y: Floats, weights: Floats, groups: Integers) -> None:
        self.scaler_ = ZScores().fit(matrix)
        scores = self.scaler_.transform(matrix).clip(-4, 4)

        def fitted(rows: Any) -> LinearSVC:
            svm = LinearSVC(C=0.3 / scores.shape[1], class_weight="balanced", dual=False)
            return svm.fit(scores[rows], y[rows], sample_weight=weights[rows])

        self.svm_ = fitted(slice(None))
        margins = self.svm_.decision_function(scores)
        for train, test in inner_splits(groups, len(y), seed=self.random_state):
            if np.ptp(y[train]):
                margins[test] = fitted(train).decision_function(scores[test])
        self.platt_ = LogisticRegression(C=100).fit(margins[:, None], y, sample_weight=weights)

    def _probabilities(self, matrix: Floats) -> Floats:
        margins = self.svm_.decision_function(self.scaler_.transform(matrix).clip(-4, 4))
        return self.platt_.predict_proba(margins[:, None])[:, 1]


class SnippetRules(SnippetClassifier):
    def _learn(self, matrix: Floats, y: Floats, weights: Floats, groups: Integers) -> None:
        self.list_, self.threshold_ = RuleList(self.random_state).fit(matrix, y), float(y.mean())

    def _probabilities(self, matrix: Floats) -> Floats:
        return self.list_.predict(matrix)

    def _in_words(self, condition: Condition) -> str:
        column, is_above, _ = condition
        title = self._named()[column][0]
        if self.is_flag_[column]:
            return title if is_above else f"not ({title})"
        return in_words(condition, title)

    def explain(self) -> list[explanation.Section]:
        rules = ["If " + " and ".join(map(self._in_words, rule)) for rule in self.list_.rules_]
        figures = zip(self.list_.n_covered_.tolist(), self.list_.probabilities_, strict=True)
        table = explanation.table(
            "Rules",
            ["Rule", "Then", "Turns", "Probability"],
            (
                [rule, "problematic" if p > self.threshold_ else "not problematic", n, p]
                for rule, (n, p) in zip([*rules, "Otherwise"], figures, strict=True)
            ),
            "The first rule that holds decides. The figures are from the turns it learned from.",
        )
        return [table, *super().explain()]
