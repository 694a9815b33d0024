"""Describing turns for the `auto` models of miscommunication and of ASR errors."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from sys import intern

import numpy as np

from annotation.formats.dialog import TurnData
from scoring.features.barge_ins import window_features
from scoring.features.descriptions import Description, describe_places, describe_turns
from scoring.features.examples import Example, Floats
from scoring.features.recognition import content_words, spoken
from scoring.features.repetition import KINDS, repetitions
from scoring.features.terms import STEM_LENGTH, bag, terms_of, tokens
from scoring.features.turns import Integers, Turns

WINDOWS = (5, 30)
N_HYPOTHESES = 10
N_PAIRED_WORDS = 10
MAX_CHARACTERS = 1000


def describe_snippets(
    examples: Sequence[Example], turns: Turns, rows: Integers, *, online: bool
) -> Description:
    found, repeating = describe_turns(turns, rows), [rows - 1]
    if not online:
        repeating.append(reply := _next(turns, rows, turns.is_user))
        found = _joined(found, describe_places(turns, {"the user's reply": (reply, 0.45)}))
    found = _with(found, "Repetition by the user", _repetition(examples, rows, repeating))
    numbers, kinds, pairs, echoes = zip(*(e.once(_exchange) for e in examples), strict=True)
    found = _with(found, "Form and overlap of request and answer", np.array(numbers))
    found = _with_terms(_with_terms(found, "Kinds of exchange", kinds, 1.5), "Word pairs", pairs, 1)
    return _with_terms(found, "Shared words and whole turns", echoes, 0.5)


def describe_hearing(
    examples: Sequence[Example], turns: Turns, rows: Integers, *, online: bool
) -> Description:
    found, repeating = describe_turns(turns, rows), [rows]
    if not online:
        repeating.append(again := _next(turns, rows, turns.is_user))
        answer = _next(turns, rows, ~turns.is_user)
        places = {"the system's answer": (answer, 0.1), "the user's next turn": (again, 0.15)}
        found = _joined(found, describe_places(turns, places))
    found = _with(found, "Repetition by the user", _repetition(examples, rows, repeating))
    habits = window_features(examples, WINDOWS).reshape(len(rows), -1)
    found = _with(found, "The caller's barge-in rate", habits)
    numbers, wholes, rivals = zip(*(example.once(_hypotheses) for example in examples), strict=True)
    found = _with(found, "Agreement among the hypotheses", np.array(numbers))
    return _with_terms(_with_terms(found, "Whole hypothesis", wholes, 2), "Rivals", rivals, 1)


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


def _with_terms(
    found: Description, name: str, lists: Sequence[Sequence[str]], emphasis: float
) -> Description:
    terms = bag(len(lists), terms_of(lists).marked(np.zeros(len(lists))))
    return replace(
        found, bags=found.bags | {name: terms}, emphases=found.emphases | {name: emphasis}
    )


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


def _exchange(example: Example) -> tuple[tuple[float, ...], list[str], list[str], list[str]]:
    assert example.turn is not None
    turns = example.dialog["turns"][example.turn - 1 : example.turn + 1]
    return _fit(*(turn["text"][:MAX_CHARACTERS] for turn in turns))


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
def _fit(request: str, answer: str) -> tuple[tuple[float, ...], list[str], list[str], list[str]]:
    """How an answer goes with its request: as numbers, and as three lists of terms.

    A question fits after a statement, and a "yes" after some questions only, so terms are pairs.
    """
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
    return (
        of_request + of_answer + overlaps,
        _pairs(("", *opens), ("", *replies)),
        _pairs(asked[:N_PAIRED_WORDS], said[:N_PAIRED_WORDS]),
        [*set(asked) & set(said), "<" + " ".join(asked), ">" + " ".join(said)],
    )


def _pairs(firsts: Sequence[str], seconds: Sequence[str]) -> list[str]:
    # Terms are interned here and below, since the same few recur in a million examples.
    return [intern(f"{first}>{second}") for first in firsts for second in seconds]


def _hypotheses(example: Example) -> tuple[list[float], list[str], list[str]]:
    """What the n-best list says of the best hypothesis: as numbers, and as two lists of terms."""
    turn = example.dialog["turns"][example.turn or 0]
    best = spoken(turn["text"])
    text = " ".join(best)
    edges = ("<", *best, ">")
    whole = [f"={text}", *map(" ".join, zip(edges, edges[1:], edges[2:], strict=False))]
    whole = list(map(intern, [*whole, " ".join(edges[:2]), " ".join(edges[-2:])]))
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
    return numbers, whole, list(map(intern, set(changes)))


def _posteriors(turn: TurnData, n: int) -> list[float]:
    """Scores from 0 to 1 are taken for probabilities, others for logarithms; ranks stand in."""
    scores = [h.get("score", -1.0 - rank) for rank, h in enumerate(turn["nbest"][:n])]
    if not 0 <= min(scores) <= max(scores) <= 1 or not any(scores):
        top = max(scores)
        scores = [math.exp(score - top) for score in scores]
    total = sum(scores)
    return [score / total for score in scores]
