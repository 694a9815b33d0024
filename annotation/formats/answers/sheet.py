"""What every reader of answers gives, and the choices that a person can make for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from annotation.formats.tables import Table

DIALOG = ("dialog", "dialog_id", "dialogue", "dialogue_id", "conversation_id", "call_id")
ITEM = ("item", "item_id", "task", "task_id", *DIALOG, "hit_id", "instance_id", "unit_id")
TURN = ("turn", "turn_index", "turn_number")
WORKER = (
    *("worker", "worker_id", "rater", "rater_id", "annotator", "annotator_id"),
    *("coder", "coder_id", "judge", "participant", "participant_id", "prolific_pid"),
)
LABEL = ("label", "answer", "rating")
READINGS = ("questions", "raters", "items")


@dataclass(frozen=True)
class Layout:
    """What is left empty is worked out from the table.

    `columns` says what the columns of replies stand for, and is one of READINGS. `unless_unclear`
    is the reading to take where the table does not show it, instead of refusing.
    """

    item: str = ""
    worker: str = ""
    questions: Sequence[str] = ()
    columns: str = ""
    unless_unclear: str = ""


@dataclass
class Sheet:
    """Lists with a place for each answer. A blank worker is unknown, and a blank cell no reply.

    `details` is empty, or has for each answer any of `state`, `seconds`, `created_at` and `meta`.
    """

    table: Table
    rows: Sequence[int]  # In the table.
    items: list[str]
    workers: list[str]
    replies: dict[str, list[str]]
    description: str  # How the table was read, for a person to check.
    several: set[str] = field(default_factory=set)  # Questions whose cells are JSON lists.
    details: list[dict[str, Any]] = field(default_factory=list)

    def place(self, answer: int) -> str:
        return self.table.place(self.rows[answer])


def with_turns(items: list[str], turns: Sequence[str]) -> list[str]:
    """The keys that studies give to turns: `DIALOG#TURN`."""
    numbers = {turn: turn.removesuffix(".0").removesuffix(",0") for turn in set(turns)}
    pairs = zip(items, turns, strict=True)
    return [f"{item}#{numbers[turn]}" if item and turn else item for item, turn in pairs]


def listed(names: Sequence[str]) -> str:
    return ", ".join(f"“{name[:40]}”" for name in names[:8]) + ", …" * (len(names) > 8)
