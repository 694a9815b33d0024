"""What is measured of each turn: recognition, timing, cues, and what it repeats or takes up."""

from collections.abc import Mapping, Sequence
from operator import methodcaller
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from scoring.features import cues
from scoring.features.examples import Flags, Floats, Integers
from scoring.features.terms import (
    Terms,
    act_parts,
    bag,
    codes_of,
    mixed,
    numbered,
    terms_of,
    tokens,
    words_and_stems,
)

# Stored models depend on this order.
MEASURES = {
    "position": "Position in the dialog",
    "continues": "Several turns in a row",
    "words": "Length in words",
    "is_empty": "Empty turns",
    "question": "Questions",
    "help": "Requests for help",
    "corrects": "Corrections",
    "not_understood": "Apologies and requests to repeat",
    "same_text": "Saying the same as just before",
    "text_count": "Saying the same as earlier",
    "words_repeated": "Words repeated from the turn before",
    "words_echoed": "Words taken up from the other side",
    "words_known": "Words said earlier",
    "pairs_known": "Phrases said earlier",
    "confidence": "Recognition score",
    "margin": "Lead of the best hypothesis",
    "spread": "Spread of the hypotheses' scores",
    "hypotheses": "Number of hypotheses",
    "acts_confidence": "Understanding score",
    "barge_in": "Barge-ins",
    "dtmf": "Touch tones",
    "duration": "Duration",
    "pause": "Pause before speaking",
    "rate": "Speaking rate",
    "acts": "Number of acts",
    "no_acts": "Turns without an act",
    "same_acts": "The same acts as just before",
    "acts_count": "The same acts as earlier",
    "kinds_known": "Kinds of act made earlier",
    "slots_echoed": "Slots taken up from the other side",
    "slots_ignored": "The other side's slots passed over",
    "values_echoed": "Values taken up from the other side",
    "values_known": "Values given earlier",
    "values_changed": "Values changed",
}
_LOGGED = ("confidence", "acts_confidence", "barge_in", "dtmf", "start", "end")
_LIMIT = 1e9  # No logged number may overflow the sums of squares that models take.


def latest(is_wanted: Flags, dialog: Integers) -> Integers:
    """For each row, the last wanted one before it in its dialog, or -1."""
    found = np.maximum.accumulate(np.where(is_wanted, np.arange(len(dialog)), -1))
    found = np.concatenate([[-1], found[:-1]])
    return np.where(dialog[found] == dialog, found, -1)


def values_at(values: NDArray[Any], rows: Integers) -> NDArray[Any]:
    """Those of the rows, and NaN for -1."""
    found = values[rows].astype(np.result_type(values, np.float32), copy=False)
    found[rows < 0] = np.nan
    return found


def measure_turns(
    turns: Sequence[Mapping[str, Any]], lengths: Integers
) -> tuple[Flags, NDArray[np.float32], csr_array, csr_array]:
    """For the turns of dialogs of these lengths: who speaks, `MEASURES`, words and acts."""
    order = _Order(np.array([turn["speaker"] == "user" for turn in turns]), lengths)
    of_text, words = _text_measures(turns, order)
    of_acts, acts = _act_measures(turns, order)
    found = of_text | of_acts | _logged_measures(turns, order, of_text["words"])
    found["position"] = order.position
    found["continues"] = (order.own == order.previous) & (order.own >= 0)
    measures = np.array([found[name] for name in MEASURES], dtype=float).T.clip(-_LIMIT, _LIMIT)
    return order.is_user, measures.astype(np.float32, order="C"), words, acts


class _Order:
    """Which turn came before which, and how much of the one is in the other."""

    def __init__(self, is_user: Flags, lengths: Integers) -> None:
        self.is_user, self.n = is_user, len(is_user)
        self.dialog = np.repeat(np.arange(len(lengths)), lengths)
        self.position = np.arange(self.n) - (np.cumsum(lengths) - lengths)[self.dialog]
        user, system = latest(is_user, self.dialog), latest(~is_user, self.dialog)
        self.previous = np.maximum(user, system)
        self.own, self.other = np.where(is_user, user, system), np.where(is_user, system, user)
        self.voice = 2 * self.dialog + is_user

    def counts(self, terms: Terms) -> Integers:
        return np.bincount(terms.rows, minlength=self.n)

    def n_earlier(self, terms: Terms) -> Integers:
        """For each occurrence, how often its speaker has used the term before in the dialog."""
        steps = np.arange(len(terms.rows))
        # With its position in a code's low bits, a plain sort does for a stable, far slower one.
        n_bits = len(steps).bit_length()
        keys = np.sort(terms.marked(self.voice).codes.view(np.int64) >> n_bits << n_bits | steps)
        keys, order = keys >> n_bits, keys & ((1 << n_bits) - 1)
        earlier = np.empty_like(steps)
        earlier[order] = steps - np.maximum.accumulate(steps * (keys != np.roll(keys, 1)))
        return earlier

    def n_known(self, terms: Terms) -> Floats:
        return np.bincount(terms.rows, self.n_earlier(terms) > 0, self.n).astype(float)

    def share_known(self, terms: Terms) -> Floats:
        return self.n_known(terms) / self.counts(terms).clip(1)

    def shared(self, terms: Terms, *partners: Integers) -> list[tuple[Floats, Floats]]:
        """Per partner: how many distinct terms each turn shares with it, and how many it has."""
        held = bag(self.n + 1, terms.marked(np.zeros(self.n)))  # The last row, -1, is empty.
        sizes = np.diff(held.indptr)
        return [
            (np.diff(held[:-1].multiply(held[rows]).indptr).astype(float), sizes[rows])
            for rows in partners
        ]

    def repeats(self, numbers: Integers) -> tuple[Flags, Integers]:
        """Whether each equals its speaker's last, and how many earlier ones it equals."""
        earlier = self.n_earlier(Terms(np.arange(self.n), numbers.astype(np.uint64)))
        return (numbers[self.own] == numbers) & (self.own >= 0), earlier


def _text_measures(
    turns: Sequence[Mapping[str, Any]], order: _Order
) -> tuple[dict[str, Any], csr_array]:
    texts, numbers = numbered([turn["text"] for turn in turns])
    words, stems = (terms.spread(numbers) for terms in words_and_stems(list(map(tokens, texts))))
    found: dict[str, Any] = {"words": order.counts(words), "is_empty": order.counts(words) == 0}
    for name, of_user, of_system in (
        ("question", cues.is_user_question, cues.is_system_question),
        ("help", cues.asks_for_help, None),
        ("corrects", cues.corrects, None),
        ("not_understood", None, cues.signals_non_understanding),
    ):
        found[name] = np.full(order.n, np.nan)
        for cue, is_speaker in ((of_user, order.is_user), (of_system, ~order.is_user)):
            if cue:
                distinct, back = np.unique(numbers[is_speaker], return_inverse=True)
                found[name][is_speaker] = np.array([cue(texts[n]) for n in distinct.tolist()])[back]
    found["same_text"], found["text_count"] = order.repeats(numbers)
    (repeated, n_own), (echoed, n_other) = order.shared(stems, order.own, order.other)
    found["words_repeated"] = repeated / np.sqrt(n_own * found["words"]).clip(1)
    found["words_echoed"] = echoed / n_other.clip(1)
    pairs = words.pairs()
    found["words_known"], found["pairs_known"] = order.share_known(stems), order.share_known(pairs)
    return found, bag(order.n, *(terms.marked(order.is_user) for terms in (words, stems, pairs)))


def _act_measures(
    turns: Sequence[Mapping[str, Any]], order: _Order
) -> tuple[dict[str, Any], csr_array]:
    lists, numbers = numbered([tuple(turn["acts"]) if "acts" in turn else None for turn in turns])
    parts = [act_parts(acts or ()) for acts in lists]
    kinds, slots, values = (terms_of(part).spread(numbers) for part in zip(*parts, strict=True))
    n_acts = np.array([np.nan if acts is None else len(acts) for acts in lists])[numbers]
    [(slots_echoed, n_slots)] = order.shared(slots, order.other)
    [(values_echoed, n_values)] = order.shared(values, order.other)
    found: dict[str, Any] = {
        "acts": n_acts,
        "no_acts": n_acts == 0,
        "kinds_known": order.share_known(kinds),
        "slots_echoed": slots_echoed,
        "slots_ignored": n_slots - slots_echoed,
        "values_echoed": values_echoed / n_values.clip(1),
        "values_known": order.n_known(values),
    }
    filled = terms_of([[value.partition("=")[0] for value in part.values] for part in parts])
    found["values_changed"] = order.n_known(filled.spread(numbers)) - found["values_known"]
    found["same_acts"], found["acts_count"] = order.repeats(numbers)
    found = {name: np.where(np.isnan(n_acts), np.nan, column) for name, column in found.items()}
    # A turn's move is its kinds of act without their slots. Moves count in twos, too.
    moves = codes_of(" ".join(sorted({k for k in part.kinds if "(" not in k})) for part in parts)
    moves, rows = moves[numbers], np.flatnonzero(~np.isnan(n_acts) & (order.previous >= 0))
    steps = Terms(rows, mixed(moves[rows - 1], moves[rows]))
    return found, bag(order.n, kinds.marked(order.is_user), steps.marked(order.is_user))


def _logged_measures(
    turns: Sequence[Mapping[str, Any]], order: _Order, n_words: Integers
) -> dict[str, Any]:
    logged = set().union(*turns)
    found = dict.fromkeys(_LOGGED, np.full(order.n, np.nan))
    for name in logged.intersection(_LOGGED):
        found[name] = np.fromiter(map(methodcaller("get", name, np.nan), turns), float, order.n)
    seconds = found["end"] - found["start"]
    found["duration"] = seconds = np.where(seconds >= 0, seconds, np.nan)
    found["pause"] = found["start"] - values_at(found["end"], order.previous)
    found["rate"] = n_words / seconds.clip(0.2)
    ranked = np.full((order.n, 3), np.nan)
    if rows := [row for row, turn in enumerate(turns) if turn.get("nbest")]:
        ranked[rows] = [_ranking(turns[row]["nbest"]) for row in rows]
    return found | dict(zip(("margin", "spread", "hypotheses"), ranked.T, strict=True))


def _ranking(nbest: Sequence[Mapping[str, Any]]) -> tuple[float, float, int]:
    if len(nbest) == 1:
        return np.nan, np.nan, 1
    best = nbest[0].get("score", np.nan)
    return best - nbest[1].get("score", np.nan), best - nbest[-1].get("score", np.nan), len(nbest)
