"""Comparing what the recogniser heard with what a person transcribed."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache

# Transcribers note noises as these words, or in brackets.
_NOISES = frozenset({"noise", "sil", "unintelligible", "cough", "breathing", "inaudible"})
_BRACKETED = re.compile(r"\[[^][]*\]|<[^<>]*>")
# Kana and Chinese characters count singly. \w alone would cut Indic words at their vowel signs.
_SINGLE = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_SINGLE}]|(?:[^\W{_SINGLE}]|[\u0300-\u036f\u0900-\u0963\u0981-\u0e4e])+")
# English. Words such as "no" and "not" are content: mishearing them changes the meaning.
_FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the this that these those some any i im id ill ive me my we us our you your it its
        they them their there theres thats is are am was were be been do does did have has had can
        could may might will would shall should to of in on at for from with by about as and or but
        so if then just please well like want need what whats uh um er erm ah oh eh hmm mm""",
    )
)


@lru_cache(maxsize=16_384)
def spoken(text: str) -> tuple[str, ...]:
    """The words, without case, punctuation, apostrophes or notes of noise."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("'", "").replace("’", "")
    return tuple(word for word in _WORD.findall(_BRACKETED.sub(" ", text)) if word not in _NOISES)


@lru_cache(maxsize=16_384)
def content_words(text: str) -> frozenset[str]:
    return frozenset(spoken(text)) - _FUNCTION_WORDS


# By the name of the source: a text and its transcript agree if this makes the same of both.
COMPARISONS: dict[str, Callable[[str], object]] = {
    "transcripts": spoken,
    "content_words": content_words,
}


def edit_distance(said: Sequence[str], heard: Sequence[str]) -> int:
    if said == heard:
        return 0
    costs = list(range(len(heard) + 1))
    for row, word in enumerate(said, 1):
        above, costs = costs, [row]
        for column, other in enumerate(heard):
            costs.append(min(above[column] + (word != other), above[column + 1] + 1, costs[-1] + 1))
    return costs[-1]
