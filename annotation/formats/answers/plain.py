"""Long tables (item, worker, label) and wide ones (a column per question or per rater)."""

import re
from collections import Counter
from dataclasses import replace

from annotation.formats.answers.sheet import (
    ITEM,
    LABEL,
    TURN,
    WORKER,
    Layout,
    Sheet,
    listed,
    with_turns,
)
from annotation.formats.tables import Table, check_span, column_key
from dialjury.errors import InputError

_QUESTION = ("question", "question_id", "criterion", "aspect", "dimension")
_ID = ("id", "unit", "subject", "conversation", "example", "question", "question_id")
_EMAIL = ("email", "email_address")  # An online form knows its raters by this.
# These describe the row or the thing rated. `--question` takes one all the same.
_NO_REPLY = re.compile(
    r"|id|index|unnamed:\d+|text|utterance|context|system|model|caller|source|study|batch|channel"
    r"|gold|truth|groundtruth|goldlabel|truelabel|majority|consensus|mean|average|total"
    r"|date|time|timestamp|seconds|duration|(created|started|submitted|updated)at|assignmentid"
    r"|counted|state|status|purpose|isexcluded|issurplus|simulated|startedat|nturns|email(address)?"
    r"|(label|consensus|prediction):.*"
)
_RATER = re.compile(r"(rater|annotator|worker|coder|judge|observer|labell?er|expert).+|[rwaj]\d+")
_REMARK = re.compile(r"(note|comment|remark)s?")  # It may be a question, but is no rater.
_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean):?", re.IGNORECASE)
_NUMBERED_QUESTION = re.compile(r"(q|question)\d+")
_NOT_COUNTED = {"counted": ("false", "0", "no"), "status": ("rejected",), "state": ("rejected",)}


def read(table: Table, layout: Layout) -> Sheet:
    item = _named(table, layout.item) or _first(table, *ITEM, *_ID)
    if not item:
        raise InputError(
            f"{table.name} has no column “item”. Its columns are {listed(table.columns)}. "
            "Name the one that says what was rated with --item."
        )
    worker, turn = (
        _named(table, layout.worker) or _first(table, *WORKER, *_EMAIL),
        _first(table, *TURN),
    )
    items = table.column(item)
    if items and items[-1] not in items[:-1] and _TOTAL.fullmatch(items[-1]):
        table = replace(table, cells=[cells[:-1] for cells in table.cells], lines=table.lines[:-1])
        items.pop()
    if turn and turn != item:
        items = with_turns(items, table.column(turn))
    workers = table.column(worker) if worker else [""] * len(table)
    sheet = Sheet(table, range(len(table)), items, workers, {}, "", details=_details(table))
    rest = [name for name in table.columns if name not in (item, worker, turn)]
    label, question = _first(table, *LABEL), _first(table, *_QUESTION)
    if label and question in rest and _varies_within(items, table.column(question)):
        return _by_question(sheet, question, label, layout)
    names = [_named(table, name) for name in layout.questions]
    names = names or [name for name in rest if not _NO_REPLY.fullmatch(column_key(name))]
    if label in names and not layout.questions and not layout.columns:
        names = [label]
    if not names:
        raise InputError(f"{table.name} has no column “label”, only {listed(table.columns)}.")
    if _reading(sheet, names, layout, has_worker=bool(worker)) == "raters":
        raters = [name for name in names if not _REMARK.fullmatch(column_key(name))]
        return _by_rater(sheet, raters, item)
    sheet.replies = {name: table.column(name) for name in names}
    by = f"by “{worker}”" if worker else "by unknown raters"
    sheet.description = f"Read {listed(names)} as replies about “{item}”, {by}."
    return sheet


def _first(table: Table, *names: str) -> str:
    position = table.find(*names)
    return "" if position is None else table.columns[position]


def _named(table: Table, name: str) -> str:
    if name and not (name := _first(table, wanted := name)):
        raise InputError(f"{table.name} has no column “{wanted}”, only {listed(table.columns)}.")
    return name


def _varies_within(items: list[str], cells: list[str]) -> bool:
    return len(set(zip(items, cells, strict=True))) > len(set(items))


def _details(table: Table) -> list[dict[str, str]]:
    flags = [
        [cell.lower() in words for cell in table.column(name)]
        for name, words in _NOT_COUNTED.items()
        if table.find(name) is not None
    ]
    return [{"state": "rejected"} if any(row) else {} for row in zip(*flags, strict=True)]


def _reading(sheet: Sheet, names: list[str], layout: Layout, *, has_worker: bool) -> str:
    if layout.columns == "items":
        raise InputError("--columns items is for the numbered fields of an MTurk result file.")
    if layout.columns:
        return layout.columns
    keys = [column_key(name) for name in names]
    if has_worker or len(names) == 1 or any(map(_NUMBERED_QUESTION.fullmatch, keys)):
        return "questions"
    if any(map(_RATER.fullmatch, keys)):
        names[:] = [name for name, key in zip(names, keys, strict=True) if _RATER.fullmatch(key)]
        if len(names) == len(keys) or len(names) > 1:
            return "raters"
    elif len(set(sheet.items)) < len(sheet.items):  # A row is one rater's form.
        return "questions"
    elif layout.unless_unclear:
        return layout.unless_unclear
    raise InputError(
        f"{sheet.table.name} names no worker, so its columns could be raters or questions. "
        "Say which with --columns raters or --columns questions."
    )


def _by_rater(sheet: Sheet, raters: list[str], item: str) -> Sheet:
    columns = [sheet.table.column(name) for name in raters]
    given = [
        (row, rater, cell)
        for row, cells in enumerate(zip(*columns, strict=True))
        for rater, cell in zip(raters, cells, strict=True)
        if cell
    ]
    rows = [row for row, _, _ in given]
    return Sheet(
        sheet.table,
        rows,
        [sheet.items[row] for row in rows],
        [rater for _, rater, _ in given],
        {"label": [cell for _, _, cell in given]},
        f"Read {listed(raters)} as raters of “{item}”.",
        details=[sheet.details[row] for row in rows if sheet.details],
    )


def _by_question(sheet: Sheet, question: str, label: str, layout: Layout) -> Sheet:
    """A row per reply. A worker's second reply to a question starts their second answer."""
    names, cells = sheet.table.column(question), sheet.table.column(label)
    if "" in names:
        raise InputError(f"{sheet.place(names.index(''))}: the question is blank.")
    seen: Counter[tuple[str, str, str]] = Counter()
    forms: dict[tuple[str, str, int], tuple[int, dict[str, str]]] = {}
    for row, key in enumerate(zip(sheet.items, sheet.workers, names, strict=True)):
        seen[key] += 1
        forms.setdefault((*key[:2], seen[key]), (row, {}))[1][key[2]] = cells[row]
    known = list(dict.fromkeys(names))
    if unknown := [name for name in layout.questions if name not in known]:
        raise InputError(f"There is no question “{unknown[0]}”, only {listed(known)}.")
    asked, rows = list(layout.questions) or known, [row for row, _ in forms.values()]
    check_span(sheet.table.name, len(asked) * len(rows))
    return Sheet(
        sheet.table,
        rows,
        [item for item, _, _ in forms],
        [worker for _, worker, _ in forms],
        {name: [form.get(name, "") for _, form in forms.values()] for name in asked},
        f"Read a reply a row, to the questions {listed(asked)}.",
        details=[sheet.details[row] for row in rows if sheet.details],
    )
