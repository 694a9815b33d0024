"""Anger from a turn's words, its sound, and its sound beside the caller's other turns."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, logit
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression

from scoring.estimators import explanation
from scoring.estimators.base import Columns, yes_or_no
from scoring.estimators.folds import group_numbers, inner_splits
from scoring.estimators.registry import EXTRAS
from scoring.estimators.voice.anger import (
    Anger,
    can_teach,
    has_words,
    summaries,
    text_of,
    with_evidence,
)
from scoring.estimators.voice.kernel import KernelScorer, Odds
from scoring.features.affect import Affect
from scoring.features.examples import Example, Flags, Floats, Integers
from scoring.features.terms import numbered
from scoring.features.voice.clips import voices_of
from scoring.features.voice.summary import VOICE_FEATURES

# Fewer turns than this say too little about how a caller usually sounds.
MIN_TURNS_FOR_CONTRAST = 4
# A caller's own spread is mixed with everyone's, which counts as this many turns.
SPREAD_PRIOR_TURNS = 5
_TITLES = ("Words", "Sound", "Sound beside the dialog's other turns")
_PHRASES = HashingVectorizer(
    token_pattern=r"\w+|[!?]", ngram_range=(1, 2), n_features=2**16, alternate_sign=False
)


class AutoAnger(Anger):
    """Three scores, each available only with the one before, weighed by held-out performance.

    So there is a weighing for words alone, one with sound, and one with the contrast too.
    """

    n_curve_folds = 2

    def __init__(self, lexicon: str = "", random_state: int = 0) -> None:
        self.lexicon = lexicon
        self.random_state = random_state

    @property
    def listens(self) -> bool:
        if hasattr(self, "scorers_"):
            return bool(self.scorers_)
        return find_spec(EXTRAS["audio"]) is not None

    def fit(
        self,
        X: Sequence[Example],
        y: Floats,
        groups: Integers | None = None,
        unrated: Sequence[Example] = (),
    ) -> Self:
        groups = group_numbers(X) if groups is None else groups
        self.share_ = float(y.mean())
        self.affect_ = Affect(self.lexicon).fit([*X, *unrated])
        scores = np.full((len(X), len(_TITLES)), np.nan)
        scores[:, 0] = self._fit_words(self._words(X), y, groups)
        self.scorers_: list[KernelScorer] = []
        matrix, is_heard = summaries(X if find_spec(EXTRAS["audio"]) else [])
        if len(matrix) and can_teach(y[is_heard]):
            self.mean_, self.variance_ = matrix.mean(axis=0), matrix.var(axis=0) + 1e-9
            for column, (rows, has) in enumerate([(matrix, is_heard), self._contrasts(X)], 1):
                if can_teach(y[has]):
                    scorer = KernelScorer(1, self.random_state).fit(rows, y[has], groups[has])
                    scores[has, column] = scorer.held_out_
                    self.scorers_.append(scorer)
        self.odds_ = [Odds().fit(scores[:, : n + 1], y) for n in range(len(self.scorers_) + 1)]
        self.spreads_ = np.array([np.nanstd(column) for column in scores.T[: len(self.odds_)]])
        return self

    def _words(self, X: Sequence[Example]) -> sparse.csr_matrix:
        texts, rows = numbered(text_of(example) for example in X)
        is_shouted = [[float(text.isupper())] for text in texts]
        parts = [_PHRASES.transform(texts), self.affect_.transform(texts), np.array(is_shouted)]
        return sparse.hstack([sparse.csr_matrix(part) for part in parts], format="csr")[rows]

    def _fit_words(self, matrix: sparse.csr_matrix, y: Floats, groups: Integers) -> Floats:
        """Returns held-out scores, or else fitted ones where no caller can be held out."""
        # Most columns are empty, and the solver would still pay for each.
        self.columns_ = np.union1d(matrix.indices, [0])
        matrix = matrix[:, self.columns_]
        self.regression_ = LogisticRegression(C=2, class_weight="balanced", solver="liblinear")
        scores = np.full(len(y), np.nan)
        folds = inner_splits(groups, len(y), seed=self.random_state)
        for _, test in folds:
            train = ~np.isin(groups, groups[test])
            if train.any() and np.ptp(y[train]):
                rows = np.flatnonzero(~train)
                self.regression_.fit(matrix[train], y[train])
                scores[rows] = self.regression_.decision_function(matrix[rows])
        self.regression_.fit(matrix, y)
        return self.regression_.decision_function(matrix) if np.isnan(scores).all() else scores

    def _contrasts(self, X: Sequence[Example]) -> tuple[Floats, Flags]:
        """How far each turn lies from its dialog's others, in that caller's own deviations."""
        rows, has = [], np.zeros(len(X), dtype=bool)
        by_dialog: dict[int, dict[int, Floats]] = {}
        for row, (example, voices) in enumerate(zip(X, voices_of(X), strict=True)):
            if example.turn not in voices or len(voices) < MIN_TURNS_FOR_CONTRAST:
                continue
            if id(voices) not in by_dialog:
                own = np.array([voice.summary for voice in voices.values()]) - self.mean_
                # The overall mean, now zero, stands in as one more of the other turns.
                gaps = own - (own.sum(axis=0) - own) / len(own)
                squares = len(own) * gaps.var(axis=0) + SPREAD_PRIOR_TURNS * self.variance_
                gaps /= np.sqrt(squares / (len(own) + SPREAD_PRIOR_TURNS))
                by_dialog[id(voices)] = dict(zip(voices, gaps, strict=True))
            rows.append(by_dialog[id(voices)][example.turn or 0])
            has[row] = True
        return np.array(rows), has

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        scores = np.zeros((len(X), len(self.odds_)))
        scores[:, 0] = self.regression_.decision_function(self._words(X)[:, self.columns_])
        log_odds, is_heard = self.odds_[0].predict(scores[:, :1]), np.zeros(len(X), dtype=bool)
        views = zip(self.scorers_, (summaries, self._contrasts), strict=False)
        for column, (scorer, view) in enumerate(views, 1):
            rows, has = view(X)
            if has.any():
                scores[has, column] = scorer.score(rows)
                log_odds[has] = self.odds_[column].predict(scores[has, : column + 1])
                is_heard |= has
        is_read = np.array([has_words(example) for example in X])
        # Through the same functions as the probabilities, so that even odds are a no.
        threshold = float(expit(logit(self.share_)))
        columns = yes_or_no(expit(log_odds + logit(self.share_)), threshold)
        return with_evidence(columns, by_speech=is_heard, by_text=is_read)

    def explain(self) -> list[explanation.Section]:
        note = (
            "How far the log-odds of anger move with one standard deviation of each score. The "
            f"model decides “angry” above a probability of {self.share_:.0%}, the share of angry "
            f"turns that it learned from. {self.affect_.describe()}"
        )
        if not find_spec(EXTRAS["audio"]):
            note += " It listened to no recording: that needs the extra “audio”."
        weights = self.odds_[-1].weights_ * self.spreads_
        sections = [explanation.bars("What it goes by", _TITLES[: len(weights)], weights, note)]
        if self.scorers_:
            note = "How far angry turns lie above the others, in standard deviations."
            sections.append(self.scorers_[-1].explain("How anger sounds", VOICE_FEATURES, note))
        return sections
