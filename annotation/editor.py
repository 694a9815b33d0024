"""The form in which a requester writes a questionnaire. It says all that the YAML format can."""

import re
from typing import Any

from django import forms
from django.http import QueryDict

from annotation.questionnaires import Option, Questionnaire, from_spec
from annotation.questionnaires.spec import NOT_APPLICABLE
from dialjury.errors import InputError
from dialjury.typed import comma_list

_UNITS = {
    "dialog": "Each whole dialog",
    "turn user": "Each user turn",
    "turn system": "Each system turn",
    "turn": "Every turn",
    "snippet": "Each system reply, in a four-turn snippet",
}
_KINDS = {
    "ordinal": "A scale, from low to high",
    "nominal": "One of several options",
    "several": "Any of several options",
    "number": "A number",
    "text": "Free text",
}
_RULES = {"mean": "The mean", "sum": "The sum", "one_of": "Yes or no, by the reply"}


def _text(label: str | None = None, help_text: str = "", *, rows: int = 0) -> forms.CharField:
    widget = forms.Textarea({"rows": rows}) if rows else forms.TextInput()
    return forms.CharField(
        label=label, help_text=help_text, required=False, max_length=20_000, widget=widget
    )


class AboutForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="Short, for commands and exports.")
    title = _text()
    unit = forms.ChoiceField(label="Asked about", choices=list(_UNITS.items()))
    instructions = _text(
        "Instructions for workers", "A line that starts with “- ” is a list item.", rows=4
    )
    description = _text()
    citation = _text()
    show_recognition = forms.BooleanField(
        label="Show what the system heard and understood", required=False, initial=True
    )


class QuestionForm(forms.Form):
    text = _text("Question")
    name = _text(None, "Its column in exports.")
    kind = forms.ChoiceField(label="Reply", choices=list(_KINDS.items()), initial="ordinal")
    options = _text(None, "One a line: “Rude”, or “1 = Rude | a hint for workers”.", rows=5)
    minimum = forms.FloatField(required=False)
    maximum = forms.FloatField(required=False)
    optional = forms.BooleanField(label="May be left unanswered", required=False)
    not_applicable = forms.BooleanField(label="Offer “Not applicable”", required=False)
    off_scale = _text("Other replies that are no rating", "Such as “Cannot tell”.", rows=2)
    hint = _text("Hint for workers")
    title = _text("Title in results")
    ordered = forms.BooleanField(label="The options have an order all the same", required=False)


class ScoreForm(forms.Form):
    name = _text(None, "“satisfaction” or “task_success” teaches that model.")
    title = _text()
    rule = forms.ChoiceField(label="Worked out as", choices=list(_RULES.items()), initial="mean")
    of = _text("Of the questions", "Their names, between commas.")
    values = _text("Yes for the values")
    without = _text("Neither for the values")


_Questions = forms.formset_factory(QuestionForm, extra=0, can_delete=True, max_num=200)
_Scores = forms.formset_factory(ScoreForm, extra=0, can_delete=True, max_num=200)


class Editor:
    """Adding a row is a submit button, so the page needs no script."""

    def __init__(self, data: QueryDict | None, start: Questionnaire | None) -> None:
        about, questions, scores = _initial(start) if start and not data else ({}, [{}], [])
        self.is_growing = bool(data and data.get("add") in ("questions", "scores"))
        if data and self.is_growing:
            data = data.copy()
            total = f"{data['add']}-TOTAL_FORMS"
            n = int(text) if re.fullmatch("[0-9]{1,3}", text := data.get(total, "")) else 0
            data[total] = str(n + 1)
            data[f"questions-{n}-kind" if "questions" in total else f"scores-{n}-rule"] = (
                "ordinal" if "questions" in total else "mean"
            )
        self.about = AboutForm(data, initial=about)
        self.questions = _Questions(data, prefix="questions", initial=questions)
        self.scores = _Scores(data, prefix="scores", initial=scores)

    def is_valid(self) -> bool:
        return all(part.is_valid() for part in (self.about, self.questions, self.scores))

    def questionnaire(self) -> Questionnaire:
        unit, _, speaker = self.about.cleaned_data["unit"].partition(" ")
        questions = [
            _question(number, row)
            for number, row in enumerate(_kept(self.questions, "text", "name", "options"), 1)
        ]
        if not questions:
            raise InputError("Write at least one question.")
        scores = [
            {name: row[name] for name in ("name", "title", "rule")}
            | {"of": comma_list(row["of"])}
            | {name: list(map(_value, comma_list(row[name]))) for name in ("values", "without")}
            for row in _kept(self.scores, "name", "of")
        ]
        parts = {"unit": unit, "speaker": speaker or None, "questions": questions, "scores": scores}
        instructions = self.about.cleaned_data["instructions"].replace("\r\n", "\n")
        return from_spec(self.about.cleaned_data | parts | {"instructions": instructions})


def _kept(formset: Any, *telling: str) -> list[dict[str, Any]]:
    rows = [form.cleaned_data for form in formset]
    return [row for row in rows if not row.get("DELETE") and any(map(row.get, telling))]


def _question(number: int, row: dict[str, Any]) -> dict[str, Any]:
    if not row["text"]:
        raise InputError(f"Question {number} needs its text.")
    question = {name: row[name] for name in ("text", "kind", "title", "hint", "ordered")}
    question |= {"name": row["name"] or f"q{number}", "required": not row["optional"]}
    if row["kind"] == "number":
        return question | {"minimum": row["minimum"], "maximum": row["maximum"]}
    if row["kind"] == "text":
        return question
    options = _options(row["options"], is_numbered=row["kind"] == "ordinal")
    if not options:
        raise InputError(f"Question {number} needs its options, one a line.")
    options += [option | {"off_scale": True} for option in _options(row["off_scale"])]
    return question | {"options": options, "not_applicable": row["not_applicable"]}


def _options(text: str, *, is_numbered: bool = False) -> list[dict[str, Any]]:
    options = []
    for number, line in enumerate(filter(str.strip, text.splitlines()), 1):
        main, _, hint = (part.strip() for part in line.partition(" | "))
        written, equals, label = (part.strip() for part in main.partition("="))
        value = _value(written)
        if not equals and isinstance(value, str):
            value, label = number if is_numbered else value, main
        options.append({"value": value, "label": label, "hint": hint})
    return options


def _value(text: str) -> int | float | str:
    if re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,14})", text):
        return int(text)
    return float(text.replace(",", ".")) if re.fullmatch(r"-?[0-9]{1,15}[.,][0-9]+", text) else text


def _initial(start: Questionnaire) -> tuple[dict[str, Any], list[Any], list[Any]]:
    speaker = start.speaker if start.unit == "turn" else None
    about = dict(start) | {"unit": f"{start.unit} {speaker or ''}".strip()}
    not_applicable = Option.model_validate(NOT_APPLICABLE)
    questions = [
        dict(question)
        | {
            "optional": not question.required,
            "not_applicable": not_applicable in question.options,
            "options": _lines([o for o in question.options if not o.off_scale]),
            "off_scale": _lines(
                [o for o in question.options if o.off_scale and o != not_applicable]
            ),
        }
        for question in start.questions
    ]
    scores = [
        dict(score)
        | {n: ", ".join(map(str, getattr(score, n))) for n in ("of", "values", "without")}
        for score in start.scores
    ]
    return about, questions, scores


def _lines(options: list[Option]) -> str:
    return "\n".join(f"{o.value} = {o.label}" + f" | {o.hint}" * bool(o.hint) for o in options)
