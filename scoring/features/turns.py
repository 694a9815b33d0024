"""A table with a row for every turn of many dialogs, on which the `auto` models build.

A row says what was logged about its turn, and how it relates to the turns before. Nothing in it
depends on a later turn, or on another dialog.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from annotation.formats.dialog import DialogData
from scoring.features.examples import Example, Flags, Integers
from scoring.features.terms import numbered, ranges
from scoring.features.turn_measures import measure_turns

N_DIALOGS_AT_ONCE = 2000


@dataclass(eq=False)
class Turns:
    """`measures` has the columns of `turn_measures.MEASURES`, with NaN for what was not logged."""

    lengths: Integers  # Per dialog.
    is_user: Flags
    measures: NDArray[np.float32]
    words: csr_array
    acts: csr_array

    @classmethod
    def of(cls, dialogs: Sequence[DialogData]) -> "Turns":
        lengths = np.array([len(dialog["turns"]) for dialog in dialogs], dtype=np.intp)
        turns = [turn for dialog in dialogs for turn in dialog["turns"]]
        return cls(lengths, *measure_turns(turns, lengths))

    @classmethod
    def joined(cls, tables: Sequence["Turns"]) -> "Turns":
        return cls(
            np.concatenate([table.lengths for table in tables]),
            np.concatenate([table.is_user for table in tables]),
            np.concatenate([table.measures for table in tables]),
            vstack([table.words for table in tables], format="csr"),
            vstack([table.acts for table in tables], format="csr"),
        )

    def take(self, rows: Integers, lengths: Integers) -> "Turns":
        """These rows, as dialogs of these lengths."""
        words, acts = self.words[rows], self.acts[rows]
        return Turns(lengths, self.is_user[rows], self.measures[rows], words, acts)

    def take_dialogs(self, numbers: Integers) -> "Turns":
        if np.array_equal(numbers, np.arange(len(self.lengths))):
            return self
        return self.take(ranges(self.starts[numbers], self.lengths[numbers]), self.lengths[numbers])

    def first_rows(self, rows: Integers) -> Integers:
        """For each row, the one at which its dialog starts."""
        return self.starts[self.dialog[rows]]

    def following(self, rows: Integers, is_wanted: Flags) -> Integers:
        """For each row, the first wanted one after it in its dialog, or -1."""
        wanted = np.append(np.flatnonzero(is_wanted), -1)
        found = wanted[np.searchsorted(wanted[:-1], rows, side="right")]
        return np.where(self.dialog[found] == self.dialog[rows], found, -1)

    @cached_property
    def starts(self) -> Integers:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def dialog(self) -> Integers:
        """Each row's dialog."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)


def turns_of(examples: Sequence[Example]) -> tuple[Turns, Integers]:
    """The table of these examples' dialogs, and each example's row: its turn, or else the first.

    A dialog is read once, however many folds ask.
    """
    # Examples of one dialog share its dict.
    dialog_numbers = numbered(id(example.dialog) for example in examples)[1]
    firsts = [examples[row] for row in np.unique(dialog_numbers, return_index=True)[1]]
    notes = [example.once(_where_read) for example in firsts]
    unread = [(example, note) for example, note in zip(firsts, notes, strict=True) if not note]
    for start in range(0, len(unread), N_DIALOGS_AT_ONCE):
        batch = unread[start : start + N_DIALOGS_AT_ONCE]
        table = Turns.of([example.dialog for example, _ in batch])
        for number, (_, note) in enumerate(batch):
            note += (table, number)
    tables, table_numbers = numbered(table for table, _ in notes)
    numbers = np.array([number for _, number in notes])
    parts = [table.take_dialogs(numbers[table_numbers == n]) for n, table in enumerate(tables)]
    back = np.argsort(np.argsort(table_numbers, kind="stable"))
    turns = Turns.joined(parts).take_dialogs(back) if len(parts) > 1 else parts[0]
    within = np.array([example.turn or 0 for example in examples], dtype=np.intp)
    return turns, turns.starts[dialog_numbers] + within


def _where_read(example: Example) -> list[Any]:
    """Filled in with the table that holds the example's dialog, and its number there."""
    return []
