"""The learned tagger, for the utterances that neither patterns nor context rules reach.

Its features follow the paper's section 4.1: the words, the acts to the left, the utterance's
place in its turn, and the user's last words.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Self

from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from annotation.formats.dialog import DialogData
from scoring.features import cues
from scoring.features.date.scheme import Tag, with_subtask
from scoring.features.date.tagger import (
    LEARNED,
    UNTAGGED,
    OwnPattern,
    Utterance,
    tagger_for,
)

MAX_EXAMPLES = 4_000
MAX_USER_WORDS = 12
# A dialog's utterances, turn by turn; a user's turn has none.
Tagged = list[Sequence[Utterance]]


class ActClassifier(BaseEstimator):
    """A linear SVM from `describe`'s descriptions to any labels."""

    def fit(self, X: Sequence[str], y: Sequence[str]) -> Self:
        self.words_ = TfidfVectorizer(token_pattern=r"\S+", binary=True, max_features=8_000)
        self.svm_ = LinearSVC(random_state=0).fit(self.words_.fit_transform(X), y)
        return self

    def predict(self, X: Sequence[str]) -> list[str]:
        return self.svm_.predict(self.words_.transform(X)).tolist()


def describe(words: Sequence[str], left: Sequence[str], place: str, user_text: str) -> str:
    """An utterance's features. `left` has the speech acts before it, across turns."""
    return " ".join(
        [
            *words,
            *map("+".join, pairwise(["^", *words, "$"])),
            *(f"left:{'+'.join(left[-n:])}" for n in (1, 2)),
            f"place:{place}",
            *(f"user:{word}" for word in cues.words(user_text)[:MAX_USER_WORDS]),
        ]
    )


class DateTagger(BaseEstimator):
    """All three stages. `fit` learns from what the first two tag, so it needs no labels."""

    def __init__(self, patterns: Sequence[OwnPattern] = ()) -> None:
        self.patterns = patterns

    def fit(self, X: Sequence[DialogData], y: object = None) -> Self:
        examples: dict[tuple[str, ...], tuple[str, str]] = {}
        for dialog in X:
            tagged = self._by_rules(dialog)
            for turn, number, left in _places(tagged):
                _, words, tag, _ = tagged[turn][number]
                if tag and words not in examples:
                    description = _describe(dialog, tagged, turn, number, left)
                    examples[words] = description, f"{tag.domain}:{tag.speech_act}"
            if len(examples) >= MAX_EXAMPLES:
                break
        self.classifier_: ActClassifier | None = None
        if len({label for _, label in examples.values()}) > 1:
            self.classifier_ = ActClassifier().fit(*zip(*examples.values(), strict=True))
        return self

    def transform(self, X: Sequence[DialogData]) -> list[Tagged]:
        dialogs = [self._by_rules(dialog) for dialog in X]
        gaps = [
            (tagged, turn, number, _describe(dialog, tagged, turn, number, left))
            for dialog, tagged in zip(X, dialogs, strict=True)
            for turn, number, left in _places(tagged)
            if tagged[turn][number].stage == UNTAGGED
        ]
        if gaps and self.classifier_:
            labels = self.classifier_.predict([gap[-1] for gap in gaps])
            for (tagged, turn, number, _), label in zip(gaps, labels, strict=True):
                tagged[turn] = utterances = list(tagged[turn])
                text, words, _, _ = utterances[number]
                tag = with_subtask(Tag(*label.split(":")), list(words))
                utterances[number] = Utterance(text, words, tag, LEARNED)
        return dialogs

    def _by_rules(self, dialog: DialogData) -> Tagged:
        tag = tagger_for(self.patterns).tag
        return [
            tag(turn["text"]) if turn["speaker"] == "system" else () for turn in dialog["turns"]
        ]


def _places(tagged: Tagged) -> Iterator[tuple[int, int, tuple[str, str]]]:
    left = ("", "")
    for turn, utterances in enumerate(tagged):
        for number, utterance in enumerate(utterances):
            yield turn, number, left
            left = left[1], utterance.tag.speech_act if utterance.tag else "?"


def _describe(
    dialog: DialogData, tagged: Tagged, turn: int, number: int, left: Sequence[str]
) -> str:
    before = dialog["turns"][turn - 1]
    user_text = before["text"] if turn and before["speaker"] == "user" else ""
    place = f"{min(number, 3)}/{min(len(tagged[turn]), 4)}"
    return describe(tagged[turn][number].words, left, place, user_text)


def utterances_in(dialogs: Iterable[Tagged]) -> Counter[Utterance]:
    return Counter(utterance for tagged in dialogs for turn in tagged for utterance in turn)
