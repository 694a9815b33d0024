"""What a user turn's n-best list says of its best hypothesis."""

import math
from functools import lru_cache
from sys import intern
from typing import NamedTuple

from annotation.formats.dialog import TurnData
from scoring.features.examples import Example
from scoring.features.recognition import spoken

N_HYPOTHESES = 10
N_NUMBERS = 12


class HypothesisFeatures(NamedTuple):
    numbers: list[float]  # How far the others agree with it; NaN without any.
    whole: tuple[str, ...]  # Terms for its whole text, its triples of words, its start and end.
    rivals: tuple[str, ...]  # Terms for the words that the others add or drop.


def hypothesis_features(example: Example) -> HypothesisFeatures:
    turn = example.dialog["turns"][example.turn or 0]
    best = spoken(turn["text"])
    listed = [spoken(hypothesis["text"]) for hypothesis in turn.get("nbest", ())[:N_HYPOTHESES]]
    if len(listed) < 2:
        return HypothesisFeatures([math.nan] * N_NUMBERS, _whole(best), ())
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
    return HypothesisFeatures(numbers, _whole(best), tuple(map(intern, set(changes))))


@lru_cache(maxsize=16_384)
def _whole(words: tuple[str, ...]) -> tuple[str, ...]:
    edges = ("<", *words, ">")
    triples = map(" ".join, zip(edges, edges[1:], edges[2:], strict=False))
    terms = ("=" + " ".join(words), *triples, " ".join(edges[:2]), " ".join(edges[-2:]))
    return tuple(map(intern, terms))  # The same few recur in a million examples.


def _posteriors(turn: TurnData, n: int) -> list[float]:
    """Scores from 0 to 1 are taken for probabilities, others for logarithms; ranks stand in."""
    scores = [h.get("score", -1.0 - rank) for rank, h in enumerate(turn["nbest"][:n])]
    if not 0 <= min(scores) <= max(scores) <= 1 or not any(scores):
        top = max(scores)
        scores = [math.exp(score - top) for score in scores]
    total = sum(scores)
    return [score / total for score in scores]
