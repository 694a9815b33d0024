"""A table's cells as the values of a questionnaire: the study's, or one worked out from them."""

import re
from dataclasses import dataclass
from typing import Any

from annotation.formats.answers import Sheet
from annotation.formats.answers.replies import numbers_of, shape_of, spellings, ticked
from annotation.formats.answers.sheet import LABEL, listed
from annotation.formats.numbers import MISSING, is_number
from annotation.formats.tables import column_key
from annotation.importing.ratings import canonical
from annotation.questionnaires import (
    Question,
    Questionnaire,
    Unit,
    check_values,
    infer_questionnaire,
)
from annotation.rows import to_json
from dialjury.errors import InputError

KINDS = {"nominal": "nominal", "ordinal": "ordinal", "interval": "number"}

_SPOILT = re.compile(r"\d|^#|^-?inf", re.IGNORECASE)  # “3 pts” or “#DIV/0!” is no “cannot tell”.


@dataclass(frozen=True)
class Values:
    questionnaire: Questionnaire
    texts: list[str]  # For each answer its JSON, or "" if it has no reply.
    left_out: list[str]  # Columns that the questionnaire does not ask.


def values_of(sheet: Sheet, known: Questionnaire | None, unit: Unit, scale: str) -> Values:
    columns = _matched(sheet, known)
    is_declared = known is not None and not known.inferred
    left_out = [c for c, question in columns.items() if is_declared and question is None]
    if known and len(left_out) == len(columns):
        asked = listed([question.name for question in known.questions])
        raise InputError(f"The questionnaire asks {asked}, but the file has {listed(left_out)}.")
    readings, kinds, numeric = {}, {}, []
    for column, question in columns.items():
        if column not in left_out:
            name, shape = question.name if question else column, shape_of(sheet, column)
            if question and (question.kind in ("several", "text") or is_declared):
                shape = question.kind
            readings[name] = column, _reading(sheet, column, shape, question)
            numeric += [name] if shape == "numbers" and scale != "nominal" else []
            if shape in ("text", "several") or (shape == "numbers" and scale):
                kinds[name] = KINDS[scale] if shape == "numbers" else shape
    rows = list(zip(*(sheet.replies[column] for column, _ in readings.values()), strict=True))
    # Replies repeat, so each distinct form is read and checked once.
    forms = {
        cells: {
            name: reading[cell]
            for (name, (_, reading)), cell in zip(readings.items(), cells, strict=True)
            if cell in reading
        }
        for cells in dict.fromkeys(rows)
    }
    if not any(forms.values()):
        raise InputError(f"{sheet.table.name} has no answers.")
    if known is None or known.inferred:
        known = infer_questionnaire(unit, forms.values(), known=known, kinds=kinds)
        # A word can stand beside the points of a scale, but makes categories of measurements.
        for question in (q for q in known.questions if q.name in numeric):
            column, reading = readings[question.name]
            for cell, value in reading.items():
                is_stray = (
                    question.kind == "text" or value in question.levels or _SPOILT.search(cell)
                )
                if isinstance(value, str) and is_stray:
                    place = sheet.place(sheet.replies[column].index(cell))
                    raise InputError(f"{place}: “{cell[:60]}” is not a number, as the others are.")
    texts = {}
    for cells, form in forms.items():
        try:
            texts[cells] = canonical(check_values(known, form)) if form else ""
        except InputError as error:
            place = sheet.place(rows.index(cells))
            raise InputError(f"{place}: {error} The row has {to_json(form)[:120]}.") from None
    return Values(known, list(map(texts.__getitem__, rows)), left_out)


def _matched(sheet: Sheet, known: Questionnaire | None) -> dict[str, Question | None]:
    """The question that each column replies to."""
    questions = {column_key(q.name): q for q in known.questions} if known else {}
    keys = {column: column_key(column) for column in sheet.replies}
    # An export puts this before a question that is named like one of its own columns.
    keys = {c: k if k in questions else k.removeprefix("answer:") for c, k in keys.items()}
    if len(questions) == len(keys) == 1 and {*questions, *keys.values()} & set(LABEL):
        return dict(zip(keys, questions.values(), strict=True))
    return {c: questions.get(k) or questions.get(k.removesuffix(".label")) for c, k in keys.items()}


def _reading(sheet: Sheet, column: str, shape: str, question: Question | None) -> dict[str, Any]:
    """The value of each distinct cell that holds a reply."""
    cells = [cell for cell in dict.fromkeys(sheet.replies[column]) if cell]
    if shape == "text":
        return {cell: cell for cell in cells}
    options = question.options if question else ()
    declared = {option.label.casefold(): option.value for option in options if option.label}
    declared |= {str(option.value).casefold(): option.value for option in options}
    if shape == "several":
        marks = "|" + "".join(m for m in ";," if options and not any(m in d for d in declared))
        return {c: [declared.get(o.casefold(), o) for o in ticked(c, marks)] for c in cells}
    spelled = spellings(sheet.replies[column])
    values: dict[str, Any] = {c: declared[k] for c in cells if (k := c.casefold()) in declared}
    rest = [cell for cell in cells if cell not in values]
    # Among numbers or on a declared scale NA is a missing reply. Among words it may be a label.
    if shape != "words" or all(cell.lower() in MISSING for cell in cells):
        rest = [cell for cell in rest if cell.lower() not in MISSING]
    values |= {cell: spelled[cell] for cell in rest}
    return values | numbers_of(sheet, column, [cell for cell in rest if is_number(cell)])
