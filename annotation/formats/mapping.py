"""What a person tells us about a file whose columns or speakers have names that we do not know."""

from dataclasses import dataclass, field
from typing import Any

from annotation.formats.dates import DATE_ORDERS
from annotation.formats.dialog import speaker_named
from dialjury.errors import InputError

# What a column may hold.
ROLES = {
    "dialog": "Dialog id",
    "speaker": "Speaker",
    "text": "Text of the turn",
    "conversation": "Whole transcript (“User: …” lines)",
    "user_text": "User’s text in an exchange",
    "system_text": "System’s reply in an exchange",
    "turn": "Turn number",
    "time": "Date and time",
    "caller": "Caller id",
    "system": "System or version",
    "worker": "Rater id",
    "goal": "User’s task",
    "transcript": "What a person heard",
    "confidence": "Recogniser’s confidence",
    "start": "Start, in seconds",
    "end": "End, in seconds",
    "barge_in": "Barge-in",
    "feedback": "User’s thumbs up or down",
    "audio": "Audio file",
}
# The roles that several columns may have.
SHARED_ROLES = {"label": "Label", "rating": "A rater’s answer", "meta": "Keep as metadata"}
SIDES = {
    "user": "User",
    "system": "System",
    "event": "Neither: keep as an event",
    "text": "No speaker: part of the text",
}

_EVENTS = {"tool", "function", "function_call", "observation", "developer"}


@dataclass(frozen=True)
class Mapping:
    columns: dict[str, str] = field(default_factory=dict)  # A role by the column's name.
    speakers: dict[str, str] = field(default_factory=dict)  # One of SIDES by the speaker's name.
    gap_minutes: float | None = None
    date_order: str = ""
    ask_first: bool = False  # Show a table's preview even where its names are understood.

    def __post_init__(self) -> None:
        roles = list(self.columns.values())
        for role in roles:
            _require(role, ROLES | SHARED_ROLES, "A column cannot be")
            if role in ROLES and roles.count(role) > 1:
                names = " and ".join(f"“{c}”" for c, given in self.columns.items() if given == role)
                raise InputError(f"Only one column can be “{ROLES[role]}”, but {names} are.")
        for side in self.speakers.values():
            _require(side, SIDES, "A speaker cannot be")
        if self.date_order:
            _require(self.date_order, DATE_ORDERS, "Dates cannot be")
        if self.gap_minutes is not None and not 0 < self.gap_minutes < float("inf"):
            raise InputError("The gap between dialogs should be a number of minutes above 0.")

    def side_of(self, name: str) -> str | None:
        key = name.strip().casefold()
        for given, side in self.speakers.items():
            if given.strip().casefold() == key:
                return side
        return "event" if key in _EVENTS else speaker_named(key)


class MappingNeeded(InputError):
    """A person must say what is meant. `advice` is for the command line, `preview` for a page."""

    def __init__(self, cause: str, advice: str, **preview: Any) -> None:
        super().__init__(f"{cause} {advice}")
        self.cause = cause
        self.preview = preview


def unknown_speakers(place: str, names: list[str], **preview: Any) -> MappingNeeded:
    listed = ", ".join(f"“{name[:40]}”" for name in names[:8]) + (", …" if len(names) > 8 else "")
    return MappingNeeded(
        f"{place}: we do not know whether the user or the system is meant by {listed}.",
        f'Say which, as in --speaker "{names[0][:40]}=user" (or system, event or text).',
        speakers=names[:100],
        **preview,
    )


def date_question(place: str, text: str, **preview: Any) -> MappingNeeded:
    return MappingNeeded(
        f"{place}: “{text[:60]}” could have the day or the month first.",
        "Say which, with --dates day-first or --dates month-first.",
        **preview,
    )


def _require(value: str, allowed: Any, what: str) -> None:
    if value not in allowed:
        raise InputError(f"{what} “{value}”. Choose from: {', '.join(allowed)}.")
