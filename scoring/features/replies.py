"""How a system's answer goes with the user's request before it."""

from functools import lru_cache
from sys import intern
from typing import NamedTuple

from scoring.features.examples import Example
from scoring.features.recognition import content_words
from scoring.features.terms import STEM_LENGTH, tokens

N_PAIRED_WORDS = 10
MAX_CHARACTERS = 1000


class ReplyFeatures(NamedTuple):
    """A question fits after a statement, and a "yes" after some questions only, hence the pairs."""

    numbers: tuple[float, ...]  # How each text is written, and how far the two overlap.
    kinds: tuple[str, ...]  # Pairs of how each opens and closes.
    pairs: tuple[str, ...]  # Pairs of a word from each.
    echoes: tuple[str, ...]  # The words in both, and each whole text.


def reply_features(example: Example) -> ReplyFeatures:
    assert example.turn is not None
    request, answer = example.dialog["turns"][example.turn - 1 : example.turn + 1]
    return _fit(request["text"][:MAX_CHARACTERS], answer["text"][:MAX_CHARACTERS])


@lru_cache(maxsize=16_384)
def _shape(text: str) -> tuple[tuple[float, ...], tuple[str, ...]]:
    """Measures of how a text is written, and terms for how it opens and closes."""
    words, text = tokens(text), text.strip()
    n = len(words) or 1
    numbers = (
        len(text),
        len(text) / n,
        len(set(words)) / n,
        text[:1].isupper(),
        sum(map(str.isupper, text)) / (len(text) or 1),
        sum(map(text.count, ".,;。、")) / n,
        any(map(str.isdigit, text)),
    )
    closing = "" if text[-1:].isalnum() else text[-1:]
    terms = (" ".join(words[:1]), " ".join(words[:2]) + "…", f"…{closing}", f"#{n.bit_length()}")
    return numbers, terms


@lru_cache(maxsize=16_384)
def _fit(request: str, answer: str) -> ReplyFeatures:
    (of_request, opens), (of_answer, replies) = _shape(request), _shape(answer)
    asked, said = tokens(request), tokens(answer)
    stems, others = ({w[:STEM_LENGTH] for w in content_words(text)} for text in (request, answer))
    runs, other_runs = (
        {text[at : at + 3] for at in range(len(text))} for text in (request.lower(), answer.lower())
    )
    n_shared = len(stems & others)
    overlaps = (
        n_shared,
        n_shared / (len(stems) or 1),
        n_shared / (len(others) or 1),
        len(others) - n_shared,
        len(runs & other_runs) / ((len(runs) * len(other_runs)) ** 0.5 or 1),
    )
    return ReplyFeatures(
        of_request + of_answer + overlaps,
        _pairs(("", *opens), ("", *replies)),
        _pairs(tuple(asked[:N_PAIRED_WORDS]), tuple(said[:N_PAIRED_WORDS])),
        (*set(asked) & set(said), "<" + " ".join(asked), ">" + " ".join(said)),
    )


@lru_cache(maxsize=16_384)
def _pairs(firsts: tuple[str, ...], seconds: tuple[str, ...]) -> tuple[str, ...]:
    # Interned, since the same few recur in a million examples.
    return tuple([intern(f"{first}>{second}") for first in firsts for second in seconds])
