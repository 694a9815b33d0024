"""How often a caller has barged in lately, across their calls.

Komatani, Kawahara and Okuno (2008), "Predicting ASR Errors by Exploiting Barge-In Rate of
Individual Users for Spoken Dialogue Systems", section 3.1.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import accumulate
from typing import TypeVar

import numpy as np

from annotation.formats.dialog import DialogData
from scoring.features.examples import Example, Floats, History

Key = TypeVar("Key", bound=Hashable)


def _flags(dialog: DialogData) -> bytes:
    return bytes(
        turn.get("barge_in", False) for turn in dialog["turns"] if turn["speaker"] == "user"
    )


def histories_of(dialogs: Iterable[tuple[Key, DialogData]]) -> dict[Key, History]:
    """For each dialog that has a caller. Calls without a time come last, in the order given."""
    calls: dict[str, list[tuple[float, Key, bytes]]] = defaultdict(list)
    for key, dialog in dialogs:
        if "caller" in dialog:
            started_at = dialog.get("started_at")
            seconds = datetime.fromisoformat(started_at).timestamp() if started_at else np.inf
            calls[dialog["caller"]].append((seconds, key, _flags(dialog)))
    histories = {}
    for own in calls.values():
        own.sort(key=lambda call: call[0])
        barge_ins, start = b"".join(flags for _, _, flags in own), 0
        for _, key, flags in own:
            histories[key] = History(barge_ins, start, len(own))
            start += len(flags)
    return histories


def history_of(example: Example) -> History:
    """A call of an unknown caller is all their history."""
    return example.history or History(_flags(example.dialog), 0, 1)


def _places(examples: Sequence[Example]) -> Iterator[tuple[bytes, int]]:
    """For each, the caller's utterances, and how many of them came before this one."""
    by_dialog: dict[int, tuple[bytes, list[int]]] = {}
    for example in examples:
        if id(example.dialog) not in by_dialog:
            flags, start, _ = history_of(example)
            is_user = (turn["speaker"] == "user" for turn in example.dialog["turns"])
            by_dialog[id(example.dialog)] = flags, list(accumulate(is_user, initial=start))
        flags, n_before = by_dialog[id(example.dialog)]
        yield flags, n_before[example.turn or 0]


def window_features(examples: Sequence[Example], windows: Sequence[int]) -> Floats:
    """Per example and window: the rate over the previous utterances, and its variance.

    The variance is that of the running rate as it stood after each of those utterances. Both are
    NaN for a caller's first utterance.
    """
    places = list(_places(examples))
    starts, size = dict.fromkeys((flags for flags, _ in places), 0), 0
    for flags in starts:  # Callers with the same utterances share a stretch.
        starts[flags], size = size, size + len(flags)
    all_flags = np.frombuffer(b"".join(starts), dtype=np.uint8).astype(float)
    n_so_far = np.arange(size) + 1 - np.repeat(list(starts.values()), list(map(len, starts)))
    last = np.array([starts[flags] + n - 1 for flags, n in places])
    has_past = np.array([n > 0 for _, n in places])

    def running(values: Floats, window: int) -> Floats:
        sums, counts = np.concatenate([[0], values.cumsum()]), np.minimum(n_so_far, window)
        return (sums[1:] - sums[np.arange(size) + 1 - counts]) / counts

    found = np.full((len(examples), len(windows), 2), np.nan)
    for column, window in enumerate(windows):
        rate = running(all_flags, window)
        variance = (running(rate**2, window) - running(rate, window) ** 2).clip(0)
        # Rounded, since the sums' last digits depend on which other callers are here.
        found[has_past, column] = np.column_stack([rate, variance.round(8)])[last[has_past]]
    return found


def whole_rates(examples: Sequence[Example]) -> Floats:
    """Over all of the caller's utterances, later ones too: for reports, never for a prediction."""
    flags = [history_of(example).barge_ins for example in examples]
    rates = {own: own.count(1) / len(own) for own in set(flags)}
    return np.array([rates[own] for own in flags])
