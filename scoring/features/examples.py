"""What every estimator takes as X: a dialog, and for turn targets a turn in it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from annotation.formats.dialog import ADDED_TURN_FIELDS, DialogData

if TYPE_CHECKING:
    from scoring.features.voice.clips import Voice

T = TypeVar("T")
Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]

# What people added after the call. A model that saw these could not run on live traffic.
ADDED_LATER = frozenset({*ADDED_TURN_FIELDS, "goal", "answers", "questionnaires"})


def _read_local_file(name: str) -> bytes:
    return Path(name).read_bytes()


class History(NamedTuple):
    """A caller's utterances over all their calls, in time order: 1 for each that barged in."""

    barge_ins: bytes
    start: int  # Where this dialog's begin.
    n_calls: int


@dataclass(eq=False, slots=True)
class Example:
    """`read_file` gives the content of an `audio` that the dialog or one of its turns names."""

    dialog: DialogData
    turn: int | None = None
    read_file: Callable[[str], bytes] = _read_local_file
    history: History | None = None  # See `barge_ins.histories_of`.
    voices: "Mapping[int, Voice] | None" = None  # Its dialog's, by turn. See `clips.voices_of`.
    _memo: dict[Callable[..., Any], Any] = field(default_factory=dict, repr=False, init=False)

    def once(self, extract: Callable[["Example"], T]) -> T:
        """Return `extract(self)`, computed once however many folds ask.

        `extract` is a module-level function that has learned nothing, so no fold leaks by it.
        """
        if extract not in self._memo:
            self._memo[extract] = extract(self)
        return self._memo[extract]


def dialogs_of(examples: Iterable[Example]) -> list[DialogData]:
    """Each dialog once. Examples of one dialog share its dict."""
    return list({id(example.dialog): example.dialog for example in examples}.values())


@dataclass(frozen=True)
class Feature:
    name: str
    title: str
    group: str


def feature_matrix(
    examples: Sequence[Example],
    extract: Callable[[Example], Mapping[str, float]],
    features: Sequence[Feature],
) -> Floats:
    """A row per example and a column per feature, with NaN for what was not logged."""
    rows = (example.once(extract) for example in examples)
    values = [[row.get(feature.name, np.nan) for feature in features] for row in rows]
    return np.array(values, dtype=float).reshape(len(examples), len(features))


def as_logged(dialog: DialogData, *, keep: Collection[str] = ()) -> DialogData:
    """A copy of the dialog without what people added later, except the fields in `keep`."""
    hidden = ADDED_LATER.difference(keep)
    logged = _without(hidden, dialog)
    logged["turns"] = [
        turn if hidden.isdisjoint(turn) else _without(hidden, turn) for turn in dialog["turns"]
    ]
    return cast(DialogData, logged)


def _without(hidden: frozenset[str], record: Mapping[str, Any]) -> dict[str, Any]:
    kept = dict(record)  # Several times faster than picking the fields.
    for name in hidden:
        kept.pop(name, None)
    return kept
