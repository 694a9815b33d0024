"""Exchanges: what a user says, and what the system says to it."""

from collections.abc import Sequence
from typing import NamedTuple

from annotation.formats.dialog import TurnData


class Exchange(NamedTuple):
    """Turn numbers. An opening prompt has no request, and the last request may lack a response."""

    request: range
    response: range


def exchanges_until(turns: Sequence[TurnData], last: int, *, limit: int) -> list[Exchange]:
    """At most `limit` exchanges, in order, as they stood after the turn `last`."""
    exchanges: list[Exchange] = []
    stop = last + 1
    while stop and len(exchanges) < limit:
        middle = _start_of_run(turns, stop, "system")
        start = _start_of_run(turns, middle, "user")
        exchanges.append(Exchange(range(start, middle), range(middle, stop)))
        stop = start
    return exchanges[::-1]


def _start_of_run(turns: Sequence[TurnData], stop: int, speaker: str) -> int:
    while stop and turns[stop - 1]["speaker"] == speaker:
        stop -= 1
    return stop
