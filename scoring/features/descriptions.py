"""Describing a whole dialog, or a turn in its context, from the table of turns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from scoring.features.examples import Flags, Integers
from scoring.features.terms import bag, numbered, terms_of
from scoring.features.turn_measures import MEASURES, latest, values_at
from scoring.features.turns import Turns

Numbers = NDArray[np.float32]
N_RECENT_TURNS = 8
RECENT_DECAY = 0.75
ENDING_DECAY = 0.6


@dataclass
class Description:
    """A row per example, in `numbers` (NaN where not logged) and in each bag of hashed terms.

    `topics` says for each column of `numbers` what it is about. Explanations add up the
    columns of a topic, such as the mean and the lowest recognition score.
    """

    numbers: Numbers
    topics: list[str]
    bags: dict[str, csr_array]
    emphases: dict[str, float] = field(default_factory=dict)  # Of bags; 1 unless given.

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Integers) -> "Description":
        bags = {name: terms[rows] for name, terms in self.bags.items()}
        return replace(self, numbers=self.numbers[rows], bags=bags)

    def with_numbers(self, numbers: NDArray[np.floating], topics: list[str]) -> "Description":
        joined = np.hstack([self.numbers, numbers], dtype=np.float32)
        return replace(self, numbers=joined, topics=self.topics + topics)

    def with_topic(self, topic: str, numbers: NDArray[np.floating]) -> "Description":
        """With further columns that are all about one topic."""
        return self.with_numbers(numbers, [topic] * numbers.shape[1])

    def with_terms(
        self, name: str, lists: Sequence[tuple[str, ...]], emphasis: float
    ) -> "Description":
        """With a further bag, from each example's terms."""
        distinct, rows = numbered(lists)
        terms = bag(len(distinct), terms_of(distinct).marked(np.zeros(len(distinct))))[rows]
        return replace(
            self, bags=self.bags | {name: terms}, emphases=self.emphases | {name: emphasis}
        )

    def beside(self, other: "Description") -> "Description":
        """Both descriptions of the same examples, as one."""
        found = self.with_numbers(other.numbers, other.topics)
        return replace(found, bags=self.bags | other.bags, emphases=self.emphases | other.emphases)


def _topics(speaker: str) -> list[str]:
    return [f"{title} ({speaker})" for title in MEASURES.values()]


def describe_dialogs(turns: Turns) -> Description:
    n_dialogs = len(turns.lengths)
    blocks, topics = [], []
    for speaker, is_speaker in (("user", turns.is_user), ("system", ~turns.is_user)):
        summary = _summarise(turns.measures[is_speaker], turns.dialog[is_speaker], n_dialogs)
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


def _summarise(values: Numbers, dialog: Integers, n_dialogs: int) -> list[Numbers]:
    """Per dialog, each column's mean, sum, lowest, highest, and mean towards the end."""
    summary = np.full((5, n_dialogs, values.shape[1]), np.nan, dtype=np.float32)
    if len(dialog):
        starts = np.flatnonzero(np.diff(dialog, prepend=-1))
        lengths = np.diff(starts, append=len(dialog))
        to_end = np.repeat(starts + lengths, lengths) - np.arange(len(dialog)) - 1
        is_logged = ~np.isnan(values)
        filled, present = np.where(is_logged, values, 0), dialog[starts]
        shape, rows = (len(starts), len(dialog)), np.arange(len(dialog))
        for place, weights in ((0, np.ones(len(dialog))), (4, ENDING_DECAY**to_end)):
            adder = csr_array((weights, rows, np.append(starts, len(dialog))), shape=shape)
            summary[place, present] = _mean(adder, filled, is_logged)
        summary[1, present] = summary[0, present] * lengths[:, None]
        summary[2, present] = np.fmin.reduceat(values, starts)
        summary[3, present] = np.fmax.reduceat(values, starts)
    return list(summary)


def _mean(adder: csr_array, filled: Numbers, is_logged: Flags) -> Numbers:
    with np.errstate(invalid="ignore"):
        return ((adder @ filled) / (adder @ is_logged)).astype(np.float32)


def describe_turns(turns: Turns, rows: Integers) -> Description:
    """These turns, each with what came before it and nothing that came after."""
    user, system = (latest(is_of, turns.dialog)[rows] for is_of in (turns.is_user, ~turns.is_user))
    own, other = np.where(turns.is_user[rows], (user, system), (system, user))
    places = {
        "this turn": (rows, 1.0),
        "the turn that it answers": (other, 0.3),
        "the speaker's last turn": (own, 0.0),
    }
    is_logged = ~np.isnan(turns.measures)
    recent = _recent(turns, rows, turns.dialog[rows])
    earlier = _mean(recent, np.where(is_logged, turns.measures, 0), is_logged)
    return describe_places(turns, places).with_numbers(earlier, _topics("earlier turns"))


def describe_places(turns: Turns, places: Mapping[str, tuple[Integers, float]]) -> Description:
    """Side by side, the turns in each named place.

    A place has a row of the table per example, -1 for none, and the emphasis on its words and
    acts, 0 to leave them out.
    """
    bags, emphases = {}, {}
    for name, (rows, emphasis) in places.items():
        if emphasis:
            examples = np.flatnonzero(rows >= 0)
            picker = _weights(examples, rows[examples], 1.0, len(rows), turns)
            for kind, terms in (("Words", turns.words), ("Acts", turns.acts)):
                bags[f"{kind} ({name})"], emphases[f"{kind} ({name})"] = picker @ terms, emphasis
    return Description(
        np.hstack([values_at(turns.measures, rows) for rows, _ in places.values()]),
        [topic for name in places for topic in _topics(name)],
        bags,
        emphases,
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
