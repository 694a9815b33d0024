"""The result file of an MTurk batch: a row per assignment, which may rate several items."""

from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson

from annotation.formats.answers.numbered import slots_of
from annotation.formats.answers.sheet import ITEM, TURN, Layout, Sheet, listed, with_turns
from annotation.formats.numbers import readings
from annotation.formats.storable import json_in
from annotation.formats.tables import Table, check_span, column_key
from dialjury.errors import InputError

HEADER = ("HITId", "AssignmentId", "AssignmentStatus", "WorkTimeInSeconds")

Columns = dict[str, list[str]]

_IDS = (*ITEM, "id", "conversation", "uid")
_FLAGS = {"true", "false", ""}
_NO_REASON = {"", "na", "nan", "false"}
_TICKS = {"true": "1", "false": "0", "": ""}


def recognises(table: Table) -> bool:
    return any(name.lower().startswith("answer.") for name in table.columns)


def read(table: Table, layout: Layout) -> Sheet:
    if layout.columns == "raters":
        raise InputError("An MTurk result file has a row per rater, not a column.")
    inputs = _columns(table, "input.")
    replies, several = _replies(table)
    details, workers = _details(table), table.column(layout.worker or "WorkerId")
    # Downloads that were joined list an assignment twice, and the later is the newer.
    ids = _optional(table, "AssignmentId")
    rows = sorted({(ids[row] or row, workers[row]): row for row in range(len(table))}.values())
    item = layout.item[6:] if layout.item.lower().startswith("input.") else layout.item
    slots = slots_of(inputs, list(replies), [item] if item else _IDS, layout.columns)
    parts = []
    for number, slot in slots.items():
        own = {name: inputs[column] for name, column in slot.inputs.items()}
        by, items = _items(table, inputs | own, own or inputs, item, number)
        parts.append((items, {name: replies[field] for name, field in slot.fields.items()}))
    known = list(dict.fromkeys(name for slot in slots.values() for name in slot.fields))
    asked = [_question(name, known) for name in layout.questions] or known
    given = [
        (row, items[row], [own[name][row] if name in own else "" for name in asked])
        for row in rows
        for items, own in parts
    ]
    given = [answer for answer in given if any(answer[2])]
    # What was asked once for the whole assignment, such as a comment, is no reply about an item.
    for name in sorted(set(replies).difference(*(slot.fields.values() for slot in slots.values()))):
        for detail, cell in zip(details, replies[name], strict=True):
            detail["meta"] |= {name: cell} if cell else {}
    shape = f"{len(slots)} items" if len(slots) > 1 else "one item"
    return Sheet(
        table,
        [row for row, _, _ in given],
        [item for _, item, _ in given],
        [workers[row] for row, _, _ in given],
        {name: [cells[n] for _, _, cells in given] for n, name in enumerate(asked)},
        f"Read MTurk results with {shape} a row, known by {by}, and replies to {listed(asked)}.",
        {name for slot in slots.values() for name, f in slot.fields.items() if f in several},
        [details[row] for row, _, _ in given],
    )


def _columns(table: Table, prefix: str) -> Columns:
    names = [name for name in table.columns if name.lower().startswith(prefix)]
    return {name[len(prefix) :]: table.column(name) for name in names}


def _optional(table: Table, name: str) -> list[str]:
    return [""] * len(table) if table.find(name) is None else table.column(name)


def _question(name: str, known: list[str]) -> str:
    wanted = column_key(name).removeprefix("answer.")
    if found := [q for q in known if wanted in (column_key(q), column_key(q.partition(".")[0]))]:
        return found[0]
    raise InputError(f"There is no question “{name}”, only {listed(known)}.")


def _items(
    table: Table, inputs: Columns, shown: Columns, wanted: str, number: str
) -> tuple[str, list[str]]:
    """What names the items, and each row's. `shown` are the inputs that make up one item."""
    by_key = {column_key(name): name for name in inputs}
    names = [by_key[k] for k in map(column_key, [wanted] if wanted else _IDS) if k in by_key]
    turns = next((inputs[by_key[k]] for k in map(column_key, TURN) if k in by_key), None)
    for name in names:
        items = with_turns(inputs[name], turns) if turns else inputs[name]
        # An id that comes with different contents, say one reply per system, is not the item.
        if wanted or len(set(zip(items, *shown.values(), strict=True))) == len(set(items)):
            return f"Input.{name}", items
    hits = table.column(wanted or "HITId")
    return wanted or "HITId", [f"{hit}/{number}" if number and hit else hit for hit in hits]


def _replies(table: Table) -> tuple[Columns, set[str]]:
    """Each form field's cells, whichever of the three encodings the file has."""
    fields = _columns(table, "answer.")
    several: set[str] = set()
    for name in [name for name in fields if column_key(name) == "taskanswers"]:
        forms = [_form(cell, table, row, several) for row, cell in enumerate(fields.pop(name))]
        names = dict.fromkeys(field for form in forms for field in form)
        check_span(table.name, len(names) * len(forms))
        for field in names:
            fields[field] = [form.get(field, "") for form in forms]
    replies: Columns = {}
    groups: dict[str, Columns] = defaultdict(dict)
    for name, cells in fields.items():
        question, _, option = name.partition(".")
        lowered = [cell.lower() for cell in cells]
        if option and set(lowered) <= _FLAGS:
            groups[question][option] = lowered
        else:
            replies[name] = ["" if cell == "{}" else cell for cell in cells]
    for question, options in groups.items():
        if len(options) == 1:  # A checkbox on its own.
            replies[question] = [_TICKS[cell] for cell in next(iter(options.values()))]
            continue
        ticked = [
            [option for option, cell in zip(options, cells, strict=True) if cell == "true"]
            for cells in zip(*options.values(), strict=True)
        ]
        if any(len(chosen) > 1 for chosen in ticked):
            several.add(question)
            replies[question] = [orjson.dumps(c).decode() if c else "" for c in ticked]
        else:
            replies[question] = ["".join(chosen) for chosen in ticked]
    return dict(sorted(replies.items())), several


def _form(cell: str, table: Table, row: int, several: set[str]) -> dict[str, str]:
    """A `<crowd-form>`'s JSON, with its fields named as the other two encodings name them."""
    try:
        parsed = json_in(cell or "{}")
        parts = [
            pair for form in (parsed if type(parsed) is list else [parsed]) for pair in form.items()
        ]
    except (ValueError, AttributeError):
        raise InputError(f"{table.place(row)}: Answer.taskAnswers is not a form's JSON.") from None
    form = {}
    while parts:
        name, value = parts.pop()
        if isinstance(value, dict):
            parts += [(f"{name}.{key}", part) for key, part in reversed(value.items())]
        elif value is not None:
            form[name] = value.strip() if isinstance(value, str) else orjson.dumps(value).decode()
            if isinstance(value, list) and not any(isinstance(v, dict | list) for v in value):
                several.add(name)
    return form


def _details(table: Table) -> list[dict[str, Any]]:
    names = ("AssignmentStatus", "Reject", "WorkTimeInSeconds", "SubmitTime", "Reward")
    details = []
    for status, reason, seconds, submitted, reward in zip(
        *(_optional(table, name) for name in names), strict=True
    ):
        detail: dict[str, Any] = {"meta": {"reward": reward} if reward else {}}
        if status.lower().startswith("approved"):
            detail["state"] = "confirmed"
        elif status.lower().startswith("rejected") or reason.lower() not in _NO_REASON:
            detail["state"] = "rejected"
        # MTurk counts whole seconds, so 1.209 and 1,209 are both over a thousand.
        detail["seconds"] = max(readings(seconds).values(), default=None)
        # A spreadsheet may have respelled it, and dropped the zone.
        with suppress(ValueError, OverflowError):
            zoned = submitted.replace("PDT", "-0700").replace("PST", "-0800")
            detail["created_at"] = datetime.strptime(zoned, "%a %b %d %H:%M:%S %z %Y").astimezone(
                UTC
            )
        details.append(detail)
    return details
