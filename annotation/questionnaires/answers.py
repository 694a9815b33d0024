"""Check replies against their questionnaire, whether a form posted them or a file held them."""

import math
from collections.abc import Mapping
from typing import Any

from annotation.formats.numbers import whole
from annotation.questionnaires.spec import MAX_TEXT_LENGTH, Question, Questionnaire, Value
from dialjury.errors import InputError

MAX_MAGNITUDE = 1e24  # One reply far beyond this would overflow its whole study's statistics.

# What can be wrong with a reply. Worker pages say the same in the worker's language.
_CAUSES = {
    "missing": "needs an answer",
    "option": "has no such option",
    "single": "takes only one answer",
    "number": "needs a number",
    "range": "is outside its range",
    "length": f"takes at most {MAX_TEXT_LENGTH:,} characters",
    "unknown": "is not in the questionnaire",
}


class InvalidAnswer(InputError):
    """`errors` gives the kind of fault for each bad question, and `values` the good replies."""

    def __init__(self, errors: dict[str, str], values: dict[str, Any]) -> None:
        super().__init__(" ".join(f"Question “{q}” {_CAUSES[e]}." for q, e in errors.items()))
        self.errors = errors
        self.values = values


class _BadReply(Exception):
    pass


def clean_answer(questionnaire: Questionnaire, form: Mapping[str, Any]) -> dict[str, Any]:
    """The values to store for a posted form, or InvalidAnswer. Other fields are ignored.

    `form` is a dict or has `getlist`, as Django's `request.POST` does.
    """
    return _clean(questionnaire, form, is_complete=True, errors={})


def check_values(questionnaire: Questionnaire, values: Mapping[str, Any]) -> dict[str, Any]:
    """The same for an imported answer, which may leave questions out but may not add any."""
    known = {question.name for question in questionnaire.questions}
    added = [name for name in values if name not in known and replies_in(values, name)]
    errors = dict.fromkeys(added, "unknown")
    return _clean(questionnaire, values, is_complete=False, errors=errors)


def replies_in(form: Mapping[str, Any], name: str) -> list[Any]:
    """What was given for one question, without blanks."""
    given = form.getlist(name) if hasattr(form, "getlist") else form.get(name)
    replies = given if isinstance(given, list) else [given]
    return [r for r in replies if r is not None and not (isinstance(r, str) and not r.strip())]


def _clean(
    questionnaire: Questionnaire,
    form: Mapping[str, Any],
    *,
    is_complete: bool,
    errors: dict[str, str],
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for question in questionnaire.questions:
        try:
            if replies := replies_in(form, question.name):
                values[question.name] = _value(question, replies)
            elif is_complete and question.required:
                errors[question.name] = "missing"
            elif form.get(question.name) == [] and question.kind == "several":
                values[question.name] = []
        except _BadReply as fault:
            errors[question.name] = str(fault)
    if errors:
        raise InvalidAnswer(errors, values)
    return values


def _value(question: Question, replies: list[Any]) -> Value | list[Value]:
    if question.kind == "several":
        chosen = {_option(question, reply) for reply in replies}
        return [option.value for option in question.options if option.value in chosen]
    if len(replies) > 1:
        raise _BadReply("single")
    if question.has_options:
        return _option(question, replies[0])
    if question.kind == "number":
        return _number_in_range(question, replies[0])
    # Browsers post CRLF, and PostgreSQL cannot store NUL.
    text = str(replies[0]).replace("\r\n", "\n").replace("\0", "").strip()
    if len(text) > MAX_TEXT_LENGTH:
        raise _BadReply("length")
    return text


def _option(question: Question, reply: Any) -> Value:
    options = question.option_values
    for spelling in (reply, str(reply).strip()):
        if isinstance(spelling, str) and spelling in options:
            return options[spelling]
    number = as_number(reply)  # 4.0 is the option 4.
    for option in question.options:
        if option.value == number:
            return option.value
    raise _BadReply("option")


def _number_in_range(question: Question, reply: Any) -> int | float:
    number = as_number(reply)
    if number is None:
        raise _BadReply("number")
    low, high = question.minimum, question.maximum
    is_outside = (low is not None and number < low) or (high is not None and number > high)
    if is_outside or abs(number) > MAX_MAGNITUDE:
        raise _BadReply("range")
    return number


def as_number(reply: Any) -> int | float | None:
    try:
        number = float(reply)
    except (TypeError, ValueError, OverflowError):
        return None
    return whole(number) if math.isfinite(number) else None
