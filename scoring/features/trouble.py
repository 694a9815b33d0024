"""Describing turns for the `auto` models of miscommunication and of ASR errors."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from annotation.formats.dialog import TurnData
from scoring.features.barge_ins import window_features
from scoring.features.descriptions import Description, describe_places, describe_turns
from scoring.features.examples import Example, Floats
from scoring.features.recognition import spoken
from scoring.features.repetition import KINDS, repetitions
from scoring.features.terms import bag, terms_of, tokens
from scoring.features.turns import Integers, Turns

WINDOWS = (5, 30)
N_HYPOTHESES = 10


def describe_snippets(
    examples: Sequence[Example], turns: Turns, rows: Integers, *, online: bool
) -> Description:
    found, repeating = describe_turns(turns, rows), [rows - 1]
    if not online:
        repeating.append(reply := _next(turns, rows, turns.is_user))
        found = _joined(found, describe_places(turns, {"the user's reply": (reply, 0.45)}))
    found = _with(found, "Repetition by the user", _repetition(examples, rows, repeating))
    found = _with(found, "Form of the turns", np.array([e.once(_form) for e in examples]))
    return _with_terms(found, "Kinds of exchange", [e.once(_exchange_terms) for e in examples])


def describe_hearing(
    examples: Sequence[Example], turns: Turns, rows: Integers, *, online: bool
) -> Description:
    found, repeating = describe_turns(turns, rows), [rows]
    if not online:
        repeating.append(again := _next(turns, rows, turns.is_user))
        answer = _next(turns, rows, ~turns.is_user)
        places = {"the system's answer": (answer, 0.2), "the user's next turn": (again, 0.3)}
        found = _joined(found, describe_places(turns, places))
    found = _with(found, "Repetition by the user", _repetition(examples, rows, repeating))
    habits = window_features(examples, WINDOWS).reshape(len(rows), -1)
    found = _with(found, "The caller's barge-in rate", habits)
    numbers, wholes, rivals = zip(*(example.once(_hypotheses) for example in examples), strict=True)
    found = _with(found, "Agreement among the hypotheses", np.array(numbers))
    return _with_terms(_with_terms(found, "Whole hypothesis", wholes), "Rivals", rivals)


def _next(turns: Turns, rows: Integers, is_wanted: np.ndarray) -> Integers:
    """For each row, the first wanted one after it in its dialog, or -1."""
    wanted = np.append(np.flatnonzero(is_wanted), -1)
    found = wanted[np.searchsorted(wanted[:-1], rows, side="right")]
    return np.where(turns.dialog[found] == turns.dialog[rows], found, -1)


def _joined(first: Description, second: Description) -> Description:
    found = first.with_numbers(second.numbers, second.topics)
    return replace(found, bags=first.bags | second.bags, emphases=first.emphases | second.emphases)


def _with(found: Description, topic: str, numbers: Floats) -> Description:
    return found.with_numbers(numbers, [topic] * numbers.shape[1])


def _with_terms(found: Description, name: str, lists: Sequence[Sequence[str]]) -> Description:
    terms = bag(len(lists), terms_of(lists).marked(np.zeros(len(lists))))
    return replace(found, bags=found.bags | {name: terms})


def _repetition(examples: Sequence[Example], rows: Integers, places: list[Integers]) -> Floats:
    """For each place, a row of the table or -1, a column per kind of repetition."""
    dialogs = {id(example.dialog): example for example in examples}
    repeated = {key: example.once(_repetitions) for key, example in dialogs.items()}
    own = [repeated[id(example.dialog)] for example in examples]
    firsts = rows - [example.turn or 0 for example in examples]
    kinds = [list(map(dict.get, own, (place - firsts).tolist())) for place in places]
    return np.array([[k == kind for k in column] for column in kinds for kind in KINDS], float).T


def _repetitions(example: Example) -> dict[int, str]:
    return {number: found.kind for number, found in repetitions(example.dialog["turns"]).items()}


def _exchange(example: Example) -> tuple[str, str]:
    assert example.turn is not None
    turns = example.dialog["turns"]
    return turns[example.turn - 1]["text"], turns[example.turn]["text"]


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


def _form(example: Example) -> tuple[float, ...]:
    request, answer = _exchange(example)
    return _shape(request)[0] + _shape(answer)[0]


def _exchange_terms(example: Example) -> list[str]:
    """A question fits after a statement, and a "yes" after some questions only."""
    request, answer = (_shape(text)[1] for text in _exchange(example))
    return [f"{first}>{second}" for first in ("", *request) for second in ("", *answer)]


def _hypotheses(example: Example) -> tuple[list[float], list[str], list[str]]:
    """What the n-best list says of the best hypothesis: as numbers, and as two lists of terms."""
    turn = example.dialog["turns"][example.turn or 0]
    best = spoken(turn["text"])
    text = " ".join(best)
    edges = ("<", *best, ">")
    whole = [f"={text}", *map(" ".join, zip(edges, edges[1:], edges[2:], strict=False))]
    whole += [" ".join(edges[:2]), " ".join(edges[-2:])]
    listed = [spoken(hypothesis["text"]) for hypothesis in turn.get("nbest", ())[:N_HYPOTHESES]]
    if len(listed) < 2:
        return [math.nan] * 12, whole, []
    shares, own = _posteriors(turn, len(listed)), set(best)
    weighted = list(zip(shares, listed, strict=True))
    support = [sum(share for share, words in weighted if word in words) for word in own] or [0]
    votes = [sum(word in words for words in listed) / len(listed) for word in own] or [0]
    rivals = [words for words in listed if words != best] or [best]
    added = [word for words in rivals for word in set(words) - own]
    numbers = [
        sum(share for share, words in weighted if words == best),
        -sum(share * math.log(share) for share in shares if share),
        min(support),
        sum(support) / len(support),
        min(votes),
        sum(votes) / len(votes),
        sum(share * len(words) for share, words in weighted) - len(best),
        sum(len(words) > len(best) for words in listed) / len(listed),
        sum(len(words) < len(best) for words in listed) / len(listed),
        len(rivals[0]) - len(best),
        max(map(added.count, added), default=0) / len(listed),
        len(set(added)),
    ]
    changes = [f"+{word}" for word in added]
    changes += [f"-{word}" for words in rivals for word in own.difference(words)]
    changes += [f"2{word in own}{word}" for word in own.symmetric_difference(rivals[0])]
    return numbers, whole, changes


def _posteriors(turn: TurnData, n: int) -> list[float]:
    """Scores from 0 to 1 are taken for probabilities, others for logarithms; ranks stand in."""
    scores = [h.get("score", -1.0 - rank) for rank, h in enumerate(turn["nbest"][:n])]
    if not 0 <= min(scores) <= max(scores) <= 1 or not any(scores):
        top = max(scores)
        scores = [math.exp(score - top) for score in scores]
    total = sum(scores)
    return [score / total for score in scores]
