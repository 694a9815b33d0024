"""The anger detectors of Lopes et al. (2016), section 4.1: speech, text, and their fusion."""

from collections.abc import Sequence
from itertools import compress
from typing import Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from dialjury.errors import InputError
from scoring.estimators import explanation
from scoring.estimators.base import Classifier, Columns, yes_or_no
from scoring.estimators.rules import RuleList, in_words
from scoring.estimators.voice.kernel import sample_per_class
from scoring.features.affect import AFFECT_FEATURES, Affect
from scoring.features.cues import words
from scoring.features.examples import Example, Flags, Floats
from scoring.features.voice.clips import Voice, voices_of
from scoring.features.voice.summary import VOICE_FEATURES

MAX_SELECTED = 20
MAX_TURNS_PER_CLASS = 10_000
MIN_TURNS_PER_CLASS = 2
# The paper's descriptors: pitch, energy, jitter and the first ten MFCCs.
_COLUMNS = np.flatnonzero(
    [
        feature.group in ("Pitch", "Energy", "Jitter", "MFCC")
        and not feature.name.startswith(("MFCC 11", "MFCC 12"))
        for feature in VOICE_FEATURES
    ]
)


def text_of(example: Example) -> str:
    return example.dialog["turns"][example.turn or 0]["text"]


def voice_of(example: Example) -> Voice | None:
    return voices_of([example])[0].get(example.turn or 0)


def has_words(example: Example) -> bool:
    return bool(words(text_of(example)))


def summaries(examples: Sequence[Example]) -> tuple[Floats, Flags]:
    """A row for each example that is heard, and which those are."""
    voices_of(examples)  # All at once, so that the turns of a dialog share the work.
    voices = [voice_of(example) for example in examples]
    rows = np.array([voice.summary for voice in voices if voice], dtype=float)
    is_heard = np.array([voice is not None for voice in voices], dtype=bool)
    return rows.reshape(-1, len(VOICE_FEATURES)), is_heard


def can_teach(y: Floats) -> bool:
    return min(np.sum(y == 0), np.sum(y == 1)) >= MIN_TURNS_PER_CLASS


class Anger(Classifier):
    """`evidence` says what a decision rests on: `speech`, `text`, `both` or `none`."""

    @property
    def scope(self) -> str:
        return "Only turns with words or with recorded speech count. "

    def covers(self, example: Example) -> bool:
        return has_words(example) or (self.listens and voice_of(example) is not None)


def with_evidence(columns: Columns, *, by_speech: Flags, by_text: Flags) -> Columns:
    evidence = np.array(["none", "speech", "text", "both"])[by_speech + 2 * by_text]
    return {**columns, "evidence": evidence}


class PaperAnger(Anger):
    """The mean of the posteriors that a turn has. Each takes both classes as equally common."""

    def __init__(
        self, speech: bool = True, text: bool = True, lexicon: str = "", random_state: int = 0
    ) -> None:
        self.speech = speech
        self.text = text
        self.lexicon = lexicon
        self.random_state = random_state

    @property
    def listens(self) -> bool:
        return self.speech

    @property
    def scope(self) -> str:
        if self.speech and self.text:
            return super().scope
        return f"Only turns with {'words' if self.text else 'recorded speech'} count. "

    def covers(self, example: Example) -> bool:
        return super().covers(example) if self.text else voice_of(example) is not None

    def fit(self, X: Sequence[Example], y: Floats, unrated: Sequence[Example] = ()) -> Self:
        self.rules_ = self.forest_ = None
        rows = sample_per_class(y, MAX_TURNS_PER_CLASS, self.random_state)
        sample, y = [X[row] for row in rows], y[rows]
        if self.speech:
            matrix, is_heard = summaries(sample)
            if can_teach(heard := y[is_heard]):
                self.selected_ = _COLUMNS[forward_selection(matrix[:, _COLUMNS], heard)]
                self.rules_ = RuleList(self.random_state).fit(matrix[:, self.selected_], heard)
                self.share_ = float(heard.mean())
        is_worded = np.array([has_words(example) for example in sample])
        if self.text and can_teach(y[is_worded]):
            self.affect_ = Affect(self.lexicon).fit([*X, *unrated])
            texts = [text_of(example) for example in compress(sample, is_worded)]
            self.forest_ = RandomForestClassifier(
                min_samples_leaf=3,
                max_leaf_nodes=256,
                class_weight="balanced",
                random_state=self.random_state,
            ).fit(self.affect_.transform(texts), y[is_worded])
        if self.rules_ is None and self.forest_ is None:
            raise InputError(f"Too few turns are rated angry, or not angry. {self.scope}".strip())
        return self

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        total, is_heard, is_read = np.zeros(len(X)), np.zeros(len(X), bool), np.zeros(len(X), bool)
        if self.rules_ is not None:
            matrix, is_heard = summaries(X)
            angry = self.rules_.predict(matrix[:, self.selected_])
            total[is_heard] += angry / (angry + (1 - angry) * self.share_ / (1 - self.share_)) - 0.5
        if self.forest_ is not None:
            is_read = np.array([has_words(example) for example in X])
            affect = self.affect_.transform([text_of(example) for example in X])
            total += (self.forest_.predict_proba(affect)[:, 1] - 0.5) * is_read
        angry = 0.5 + total / (1 + (is_heard & is_read))
        return with_evidence(yes_or_no(angry, 0.5 + 1e-9), by_speech=is_heard, by_text=is_read)

    def explain(self) -> list[explanation.Section]:
        sections = []
        if self.rules_ is not None:
            titles = [VOICE_FEATURES[column].title for column in self.selected_]
            conditions = [
                " and ".join(in_words(condition, titles[condition[0]]) for condition in rule)
                for rule in self.rules_.rules_
            ]
            rows = zip(
                [*conditions, "Otherwise"],
                self.rules_.n_covered_.tolist(),
                self.rules_.probabilities_.tolist(),
                strict=True,
            )
            note = f"The first that holds decides. Selection kept {len(titles)} statistics."
            sections.append(
                explanation.table("Rules on speech", ["If", "Turns", "Share angry"], rows, note)
            )
        if self.forest_ is not None:
            importances = self.forest_.feature_importances_
            order = np.argsort(-importances)
            titles = [AFFECT_FEATURES[column] for column in order]
            note = f"Each statistic's share of the forest's splits. {self.affect_.describe()}"
            sections.append(
                explanation.bars("What the words say", titles, importances[order], note)
            )
        return sections


def forward_selection(matrix: Floats, y: Floats) -> list[int]:
    """Adds the column that most raises the set's merit, for as long as one does.

    The merit is Hall's (1999): high for columns that go with y and not with each other.
    """
    columns = np.column_stack([matrix, y])
    z_scores = (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-9)
    correlations = np.abs(z_scores.T @ z_scores) / len(y)
    with_y, among = correlations[-1, :-1], correlations[:-1, :-1]
    chosen: list[int] = []
    best = -1.0
    while len(chosen) < MAX_SELECTED:
        overlap = among[np.ix_(chosen, chosen)].sum() + 2 * among[chosen].sum(axis=0) + 1
        merits = (with_y[chosen].sum() + with_y) / np.sqrt(overlap)
        merits[chosen] = -1
        if merits.max() <= best:
            break
        best = merits.max()
        chosen.append(int(merits.argmax()))
    return chosen
