"""Describing a whole dialog, or a turn in its context, from the table of turns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from scoring.features.turn_measures import MEASURES, latest, values_at
from scoring.features.turns import Integers, Turns

Numbers = NDArray[np.float32]
N_RECENT_TURNS = 8
RECENT_DECAY = 0.75


@dataclass
class Description:
    """A row per example, in `numbers` (NaN where not logged) and in each bag of hashed terms.

    `topics` says for each column of `numbers` what it is about. Explanations add up the
    columns of a topic, such as the mean and the lowest recognition score.
    """

    numbers: Numbers
    topics: list[str]
    bags: dict[str, csr_array]

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Integers) -> "Description":
        bags = {name: bag[rows] for name, bag in self.bags.items()}
        return Description(self.numbers[rows], self.topics, bags)

    def with_numbers(self, numbers: NDArray[np.floating], topic: str) -> "Description":
        joined = np.hstack([self.numbers, numbers], dtype=np.float32)
        return Description(joined, [*self.topics, *[topic] * numbers.shape[1]], self.bags)


def _topics(speaker: str) -> list[str]:
    return [f"{title} ({speaker})" for title in MEASURES.values()]


def describe_dialogs(turns: Turns) -> Description:
    n_dialogs = len(turns.lengths)
    blocks, topics = [], []
    for speaker, is_speaker in (("user", turns.is_user), ("system", ~turns.is_user)):
        summary = summarise(turns.measures[is_speaker], turns.dialog[is_speaker], n_dialogs)
        blocks += summary
        topics += _topics(speaker) * len(summary)
    whole = _weights(turns.dialog, np.arange(len(turns.dialog)), 1.0, n_dialogs, turns)
    ending = _recent(turns, turns.starts + turns.lengths)
    return Description(
        np.hstack(blocks),
        topics,
        {
            "Words": whole @ turns.words,
            "Words near the end": ending @ turns.words,
            "Acts": whole @ turns.acts,
            "Acts near the end": ending @ turns.acts,
        },
    )


def summarise(values: Numbers, dialog: Integers, n_dialogs: int) -> list[Numbers]:
    """Per dialog, each column's mean, sum, lowest, highest, and mean towards the end."""
    summary = np.full((5, n_dialogs, values.shape[1]), np.nan, dtype=np.float32)
    if len(dialog):
        starts = np.flatnonzero(np.diff(dialog, prepend=-1))
        lengths = np.diff(starts, append=len(dialog))
        to_end = np.repeat(starts + lengths, lengths) - np.arange(len(dialog)) - 1
        is_logged = ~np.isnan(values)
        filled, present = np.where(is_logged, values, 0), dialog[starts]
        shape, rows = (len(starts), len(dialog)), np.arange(len(dialog))
        for place, weights in ((0, np.ones(len(dialog))), (4, 0.6**to_end)):
            adder = csr_array((weights, rows, np.append(starts, len(dialog))), shape=shape)
            summary[place, present] = _mean(adder, filled, is_logged)
        summary[1, present] = summary[0, present] * lengths[:, None]
        summary[2, present] = np.fmin.reduceat(values, starts)
        summary[3, present] = np.fmax.reduceat(values, starts)
    return list(summary)


def _mean(adder: csr_array, filled: Numbers, is_logged: NDArray[np.bool_]) -> Numbers:
    with np.errstate(invalid="ignore"):
        return ((adder @ filled) / (adder @ is_logged)).astype(np.float32)


def describe_turns(turns: Turns, rows: Integers) -> Description:
    """These turns, each with what came before it and nothing that came after."""
    user, system = (
        latest(wanted, turns.dialog)[rows] for wanted in (turns.is_user, ~turns.is_user)
    )
    recent = _recent(turns, rows, turns.dialog[rows])
    places = {"this turn": rows, "the system's last turn": system, "the user's last turn": user}
    found = describe_places(turns, places)
    is_logged = ~np.isnan(turns.measures)
    earlier = _mean(recent, np.where(is_logged, turns.measures, 0), is_logged)
    return Description(
        np.hstack([found.numbers, earlier]),
        found.topics + _topics("earlier turns"),
        found.bags | {"Words (earlier turns)": recent @ turns.words},
    )


def describe_places(turns: Turns, places: Mapping[str, Integers]) -> Description:
    """Side by side, for each named place, the turn in that row of the table; -1 is none."""
    bags = {}
    for name, rows in places.items():
        examples = np.flatnonzero(rows >= 0)
        picker = _weights(examples, rows[examples], 1.0, len(rows), turns)
        bags |= {f"Words ({name})": picker @ turns.words, f"Acts ({name})": picker @ turns.acts}
    return Description(
        np.hstack([values_at(turns.measures, rows) for rows in places.values()]),
        [topic for name in places for topic in _topics(name)],
        bags,
    )


def _recent(turns: Turns, ends: Integers, dialogs: Integers | None = None) -> csr_array:
    """Weights on the turns before each end, which fade with their distance from it."""
    starts = turns.starts if dialogs is None else turns.starts[dialogs]
    examples, back = np.nonzero(np.arange(N_RECENT_TURNS) < (ends - starts)[:, None])
    return _weights(examples, ends[examples] - 1 - back, RECENT_DECAY**back, len(ends), turns)


def _weights(
    examples: Integers, rows: Integers, weights: float | Iterable[float], n: int, turns: Turns
) -> csr_array:
    data = np.broadcast_to(np.asarray(weights, dtype=np.float32), len(rows))
    places = (examples.astype(np.int32), rows.astype(np.int32))
    return csr_array((data, places), shape=(n, len(turns.dialog)))
