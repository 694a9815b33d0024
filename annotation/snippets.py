"""Four-turn snippets S1 U2 S3 U4, in which the system turn S3 is judged.

Lopes et al. (2016), "The SpeDial Datasets", section 3. Consecutive turns of one speaker merge, so
each part is a range of turn numbers. A snippet goes by the number of S3's first turn.
"""

from collections.abc import Sequence
from typing import NamedTuple

from annotation.formats.dialog import TurnData


class Snippet(NamedTuple):
    s1: range  # Empty at the dialog's start.
    u2: range
    s3: range
    u4: range  # Empty at the dialog's end.


def judged_turns(turns: Sequence[TurnData]) -> list[int]:
    """Where each system turn that answers a user starts."""
    return [
        number
        for number in range(1, len(turns))
        if turns[number]["speaker"] == "system" and turns[number - 1]["speaker"] == "user"
    ]


def snippet_at(turns: Sequence[TurnData], turn: int) -> Snippet:
    """The snippet whose S3 holds this turn."""
    s3 = _run_around(turns, turn)
    u2 = _run_around(turns, s3.start - 1)
    s1 = _run_around(turns, u2.start - 1)
    return Snippet(s1, u2, s3, _run_around(turns, s3.stop))


def _run_around(turns: Sequence[TurnData], turn: int) -> range:
    if not 0 <= turn < len(turns):
        return range(0)
    speaker, start, stop = turns[turn]["speaker"], turn, turn + 1
    while start > 0 and turns[start - 1]["speaker"] == speaker:
        start -= 1
    while stop < len(turns) and turns[stop]["speaker"] == speaker:
        stop += 1
    return range(start, stop)
