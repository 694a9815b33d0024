"""The dialog that every reader gives and every other part takes: a plain, validated dict.

A value that was not logged is missing, never None or 0. Turns count from 0.
"""

from typing import Annotated, Any, Literal, Required

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from annotation.formats.dates import iso_time, moment_in
from annotation.formats.numbers import MISSING, number_in, whole
from dialjury.errors import InputError

MAX_TURNS = 10_000
MAX_NAME_LENGTH = 200

Speaker = Literal["system", "user"]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)]

_NUMERIC_LABELS = {
    *("satisfaction", "task_success"),
    *("turn_satisfaction", "miscommunication", "anger", "asr_error"),
}
_CONFIG = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


def _iso_time(text: str) -> str:
    return iso_time(moment_in(text))


def _numeric_targets(labels: dict[str, Any]) -> dict[str, Any]:
    """A target's label that was saved as text, such as "4" or "true", is still a number."""
    for name in _NUMERIC_LABELS.intersection(labels):
        if isinstance(labels[name], str):
            text = labels[name].strip().lower()
            number = number_in({"true": "1", "false": "0"}.get(text, text).replace(",", "."), ".")
            if number is not None:
                labels[name] = whole(number)
            elif text in MISSING:
                del labels[name]
    return labels


Labels = Annotated[dict[str, bool | int | float | str], AfterValidator(_numeric_targets)]


@with_config(_CONFIG)
class AnswerData(TypedDict, total=False):
    """One rater's replies about the dialog or turn that holds it."""

    values: Required[dict[str, Any]]
    study: Name
    worker: Name  # Missing when the rater is unknown.
    counted: bool  # False for one that was rejected or never confirmed.
    simulated: bool  # Answers about a simulated dialog are simulated unless this says no.
    meta: dict[str, Any]


@with_config(_CONFIG)
class DecisionData(TypedDict):
    """An adjudication. An export has it among the `consensus`, marked `is_decided`."""

    study: Name
    question: Name
    label: int | float | str


@with_config(_CONFIG)
class ItemData(TypedDict, total=False):
    """A study asks about the dialog or turn that holds this. An answer there says so too."""

    study: Required[Name]
    gold: dict[str, Any]  # The right replies, by which the consensus weighs workers.
    simulated: bool


@with_config(_CONFIG)
class SelectionData(TypedDict, total=False):
    """How a study's dialogs were chosen."""

    why: str
    filters: dict[str, str | int]
    sample: int | None
    seed: int
    n_matching: int
    n_dialogs: int
    is_random: bool
    scale: Literal["nominal", "ordinal", "interval"]


@with_config(_CONFIG)
class Hypothesis(TypedDict, total=False):
    text: Required[str]
    score: float  # On the recogniser's own scale.


@with_config(_CONFIG)
class EventData(TypedDict, total=False):
    """Something logged that nobody said to the user: a system prompt, a tool call, its result."""

    kind: Required[str]
    before_turn: Required[int]
    text: str


@with_config(_CONFIG)
class TurnData(TypedDict, total=False):
    # What the system logged. Models may use these, since a live system has them too.
    speaker: Required[Speaker]
    text: Required[str]
    start: float
    end: float
    confidence: float
    nbest: list[Hypothesis]
    acts: list[str]  # The system's own acts, or those it understood from the user.
    acts_confidence: float
    parse: str  # What the system understood, where that is not a list of acts.
    barge_in: bool
    dtmf: bool
    audio: str
    meta: dict[str, Any]
    # What people added afterwards.
    transcript: str
    annotated_acts: list[str]
    labels: Labels
    feedback: bool
    answers: list[AnswerData]
    decisions: list[DecisionData]
    asked_in: list[ItemData]


@with_config(_CONFIG)
class DialogData(TypedDict, total=False):
    id: Name
    system: Name
    caller: Name
    started_at: Annotated[str, AfterValidator(_iso_time)]
    simulated: bool
    meta: dict[str, Any]
    audio: str  # A recording of the whole call.
    events: list[EventData]
    goal: str  # The task that the user was given.
    labels: Labels
    turns: Required[Annotated[list[TurnData], Field(min_length=1, max_length=MAX_TURNS)]]
    answers: list[AnswerData]
    decisions: list[DecisionData]
    asked_in: list[ItemData]
    # By study. Each is needed once, no later than the study's first answer or item.
    questionnaires: dict[str, dict[str, Any]]
    study_selections: dict[str, SelectionData]


# A later import may add these to a known dialog or turn; the other fields never change.
ADDED_DIALOG_FIELDS = ("goal", "labels")
ADDED_TURN_FIELDS = ("transcript", "annotated_acts", "labels", "feedback")

# Exports carry these. They are worked out from answers and models, so an import leaves them out.
_DERIVED = {"consensus", "predictions", "format_version"}

SPEAKER_NAMES = {
    **dict.fromkeys(["user", "usr", "customer", "caller", "human", "u"], "user"),
    **dict.fromkeys(["system", "sys", "assistant", "agent", "bot", "s"], "system"),
}

_ADAPTER = TypeAdapter(DialogData)


def speaker_named(name: str) -> str | None:
    """`user` or `system` for one of their usual names, in any letter case."""
    return SPEAKER_NAMES.get(name.strip().lower())


def validate_dialog(raw: object) -> DialogData:
    """Check a dialog, or raise an InputError that names the field and the cause."""
    try:
        return _ADAPTER.validate_python(raw)
    except ValidationError:
        pass  # Tidying is slower than validating, so only dialogs that need it pay for it.
    try:
        return _ADAPTER.validate_python(_tidy_dialog(raw))
    except ValidationError as error:
        raise InputError(_explain(error)) from None


def _tidy_dialog(raw: object) -> object:
    dialog = _tidy(raw, DialogData)
    if isinstance(dialog, dict) and isinstance(dialog.get("turns"), list):
        dialog["turns"] = [_tidy(turn, TurnData) for turn in dialog["turns"]]
    return dialog


def _tidy(raw: object, shape: type) -> Any:
    """Drop blanks and derived values, and keep fields that we do not know under `meta`."""
    if not isinstance(raw, dict):
        return raw
    known = shape.__annotations__
    tidy: dict[str, Any] = {}
    unknown = {}
    for key, value in raw.items():
        field = str(key).strip().lower()
        if value is None or field in _DERIVED:
            continue
        if field not in known or (field != key and field in raw):
            unknown[key] = value
        elif value != "" or field in ("text", "transcript"):
            tidy[field] = value
    if isinstance(raw.get("consensus"), list) and "decisions" in known:
        decided = [c for c in raw["consensus"] if isinstance(c, dict) and c.get("is_decided")]
        if decided:
            tidy["decisions"] = [
                {k: c.get(k) for k in DecisionData.__annotations__} for c in decided
            ]
    if unknown and isinstance(tidy.setdefault("meta", {}), dict):
        tidy["meta"] = unknown | tidy["meta"]
    if isinstance(tidy.get("speaker"), str):
        tidy["speaker"] = speaker_named(tidy["speaker"]) or tidy["speaker"]
    if isinstance(tidy.get("labels"), dict):
        tidy["labels"] = {k: v for k, v in tidy["labels"].items() if v is not None}
    if isinstance(tidy.get("answers"), list):
        tidy["answers"] = [_tidy(answer, AnswerData) for answer in tidy["answers"]]
    return tidy


def field_path(location: tuple[int | str, ...]) -> str:
    """Where pydantic found a fault, as in `turns[0].text`."""
    return "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in location).lstrip(".")


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    path = field_path(first["loc"])
    if not path:
        return 'a dialog should be an object, such as {"turns": […]}.'
    if first["type"] == "missing":
        return f"{path} is missing."
    cause = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
    value = first["input"]
    found = "" if isinstance(value, list | dict) else f", but is {repr(value)[:60]}"
    return f"{path} {cause}{found}." if cause.startswith("should") else f"{path}: {cause}{found}."
