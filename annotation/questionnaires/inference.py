"""Work out a questionnaire for ratings that came inside a corpus without one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from annotation.formats.answers.replies import MAX_CATEGORIES, MAX_CATEGORY_LENGTH
from annotation.questionnaires.answers import InvalidAnswer, as_number, check_values, replies_in
from annotation.questionnaires.loading import built_in, from_spec
from annotation.questionnaires.spec import Questionnaire, Unit

MAX_ORDINAL_LEVELS = 11
# In these, as in the built-in questionnaires, a 2 is "cannot tell" and no third grade.
_YES_NO_OR_UNSURE = {"miscommunication": "miscommunication", "asr_error": "asr"}


def infer_questionnaire(
    unit: Unit,
    answers: Iterable[Mapping[str, Any]],
    *,
    known: Questionnaire | None = None,
    kinds: Mapping[str, str] | None = None,
) -> Questionnaire:
    """A questionnaire that every one of `answers` fits. There must be a reply among them.

    `known` is the one that was inferred for the study's earlier answers: the result fits those too.
    `kinds` settles the kind of some questions.
    """
    seen: dict[str, set[Any]] = defaultdict(set)
    several = set()
    for values in answers:
        for name, value in values.items():
            if isinstance(value, list):
                several.add(name)
            for reply in replies_in(values, name):
                seen[name].add(reply if isinstance(reply, int | float) else str(reply).strip())

    satisfaction = built_in("satisfaction")
    if (
        unit == "dialog"
        and not kinds
        and known in (None, satisfaction)
        and _are_replies_to(satisfaction, seen)
    ):
        return satisfaction

    kinds = dict.fromkeys(several, "several") | dict(kinds or {})
    for question in known.questions if known else ():
        seen[question.name].update(option.value for option in question.options)
        if question.kind not in ("ordinal", "nominal"):
            kinds[question.name] = question.kind
    familiar, scores = _familiar(unit, {name: seen[name] for name in seen if name not in kinds})
    questions = [
        familiar.get(name) or _question(name, replies, kinds.get(name))
        for name, replies in seen.items()
    ]
    spec = {"name": "imported", "title": "Imported ratings", "unit": unit, "inferred": True}
    return from_spec(
        spec | {"questions": questions, "scores": [s for s in scores if s["name"] not in seen]}
    )


def _familiar(unit: Unit, seen: Mapping[str, set[Any]]) -> tuple[dict[str, Any], list[Any]]:
    """The built-in questions that some of these are, in any letter case, and their scores."""
    spelled = {name.lower(): name for name in seen}
    wanted = ["satisfaction"] if unit == "dialog" else []
    wanted += [
        source
        for name, source in _YES_NO_OR_UNSURE.items()
        if 2 in seen.get(spelled.get(name, ""), ())
    ]
    questions, scores = {}, []
    for questionnaire in map(built_in, wanted):
        names = [question.name for question in questionnaire.questions]
        if _are_replies_to(questionnaire, {n: seen[spelled[n]] for n in names if n in spelled}):
            spec = questionnaire.to_spec()
            for question in spec["questions"]:
                name = spelled[question["name"]]
                questions[name] = question | {"name": name, "required": False}
            scores += [s | {"of": [spelled[n] for n in s["of"]]} for s in spec.get("scores", [])]
    return questions, scores


def _are_replies_to(questionnaire: Questionnaire, seen: Mapping[str, set[Any]]) -> bool:
    if set(seen) != {question.name for question in questionnaire.questions}:
        return False
    try:
        for name, replies in seen.items():
            for reply in replies:
                check_values(questionnaire, {name: reply})
    except InvalidAnswer:
        return False
    return True


def _question(name: str, replies: set[Any], kind: str | None) -> dict[str, Any]:
    """`kind` is given where the replies' shape or earlier answers have already settled it."""
    question = {"name": name, "text": name.replace("_", " ").capitalize(), "required": False}
    numbers = {number for reply in replies if (number := as_number(reply)) is not None}
    words = sorted(str(reply) for reply in replies if as_number(reply) is None)

    def choice(kind: str, values: Iterable[Any], off_scale: Iterable[str] = ()) -> dict[str, Any]:
        options = [{"value": value} for value in values]
        options += [{"value": word, "off_scale": True} for word in off_scale]
        return question | {"kind": kind, "options": options}

    if kind == "ordinal" and numbers:
        return choice(kind, sorted(numbers), words)
    if kind in ("several", "nominal"):
        return choice(kind, [*sorted(numbers), *words])
    is_prose = len(words) > MAX_CATEGORIES or any(len(w) > MAX_CATEGORY_LENGTH for w in words)
    if kind == "text" or is_prose or (kind == "number" and words):
        return question | {"kind": "text"}
    if kind is None and numbers and all(isinstance(number, int) for number in numbers):
        low, high = int(min(numbers)), int(max(numbers))
        # A word among the points of a scale, such as "n/a", is a reply but no rating.
        if numbers <= {0, 1}:
            return choice("nominal", [0, 1], words)
        if high - low < MAX_ORDINAL_LEVELS:
            return choice("ordinal", range(low, high + 1), words)
    if words:
        return choice("nominal", [*sorted(numbers), *words])
    return question | {"kind": "number"}
