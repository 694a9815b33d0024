"""Whether a user says again what they said before, in the classes of Lopes et al. (2016)."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from annotation.formats.dialog import TurnData
from scoring.features.recognition import content_words

KINDS = ("total", "partial", "mixed")  # The strongest first.
N_TURNS_BACK = 20
# One shared word in two long turns is chance.
MIN_MIXED_SHARE = 1 / 3
# Saying yes to two questions repeats nothing.
_REPLIES = content_words("yes yeah yep no nope ok okay right sure thanks thank hi hello")


class Repetition(NamedTuple):
    kind: str
    of: int  # The earlier turn.


def repetitions(turns: Sequence[TurnData]) -> dict[int, Repetition]:
    """By number, the user turns that repeat an earlier one: the latest of the strongest kind.

    It goes by the content words of the transcript, or without one of the text.
    """
    found: dict[int, Repetition] = {}
    earlier: deque[tuple[int, frozenset[str]]] = deque(maxlen=N_TURNS_BACK)
    for number, turn in enumerate(turns):
        if turn["speaker"] != "user" or turn.get("dtmf"):
            continue
        if not (said := content_words(turn.get("transcript", turn["text"])) - _REPLIES):
            continue
        matches = [
            (0 if said == other else 1 if said < other else 2, -before)
            for before, other in earlier
            if len(said & other) >= MIN_MIXED_SHARE * len(said)
        ]
        if matches:
            kind, back = min(matches)
            found[number] = Repetition(KINDS[kind], -back)
        earlier.append((number, said))
    return found
