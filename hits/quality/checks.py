"""Items with known answers: who may get them, how they are shown, and how they are marked."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from django.db import IntegrityError, connection, transaction
from django.utils import timezone
from django.utils.translation import gettext

from annotation.models import Answer, Dialog, Item, Study
from annotation.questionnaires import Question, Questionnaire
from hits import sql
from hits.models import Check, Sighting
from hits.work.pending import items_in, pending_of

Kind = Check.Kind
SHARE_TO_PASS = 0.75
_IN_AN_OPEN_HIT = """EXISTS (
    SELECT 1 FROM hits_check_hits c JOIN hits_hit h ON h.id = c.hit_id
    JOIN hits_batch b ON b.id = h.batch_id
    WHERE c.check_id = hits_check.id AND h.free_places > 0 AND b.expires_at > %s)"""


def unseen_checks(study_id: int, worker_id: int, kinds: Sequence[str]) -> list[Check]:
    """Those that may be given to this worker now."""
    where = f"""study_id = %s AND NOT is_retired AND kind IN ({sql.placeholders(kinds)})
        AND NOT EXISTS (SELECT 1 FROM hits_sighting s
            WHERE s.shown_id = hits_check.id AND s.worker_id = %s)
        AND NOT EXISTS (SELECT 1 FROM annotation_answer a
            WHERE a.source = '' AND a.item_id = hits_check.item_id AND a.worker_id = %s)
        AND NOT {_IN_AN_OPEN_HIT} ORDER BY id"""
    found = sql.select(Check, where, [study_id, *kinds, worker_id, worker_id, _now()])
    if any(check.item_id for check in found):
        in_hand = items_in(pending_of(worker_id))
        return [check for check in found if check.item_id not in in_hand]
    return found


def waiting_checks(study: Study) -> set[int]:
    """Those whose items the crowd is still rating."""
    found = sql.select(Check, f"study_id = %s AND {_IN_AN_OPEN_HIT}", [study.pk, _now()])
    return {check.pk for check in found}


def has_hidden_checks(study_id: int) -> bool:
    where = "study_id = %s AND kind IN (%s, %s) LIMIT 1"
    return bool(sql.select(Check, where, [study_id, *Check.HIDDEN], only="kind"))


def _now() -> Any:
    return connection.ops.adapt_datetimefield_value(timezone.now())


def item_for(study: Study, shown_id: int) -> Item:
    """What to show for an entry of `Assignment.item_ids`, with its study and dialog loaded."""
    check = sql.by_id(Check, -shown_id) if shown_id < 0 else None
    item = Item(dialog_id=check.dialog_id, turn=check.turn) if check else sql.by_id(Item, shown_id)
    assert item.dialog_id, "Only a study with dialogs can be published."
    item.study, item.dialog = study, sql.by_id(Dialog, item.dialog_id, only="turns audio")
    if check and check.kind == Kind.ATTENTION:
        turns = item.dialog.turns
        turn = turns[len(turns) * 2 // 3 if item.turn is None else item.turn]
        for field in turn.keys() & {"text", "transcript"}:
            turn[field] += " " + _request(study.questionnaire, check.expected)
    return item


def _request(questionnaire: Questionnaire, expected: Mapping[str, Any]) -> str:
    number, question = next(
        (n, q) for n, q in enumerate(questionnaire.questions, 1) if q.name in expected
    )
    words = gettext("To show that you are reading, answer question %(number)s with “%(label)s”.")
    return words % {"number": number, "label": wording(question, expected[question.name])}


def wording(question: Question, value: Any) -> str:
    labels = {option.value: option.label for option in question.options}
    parts = value if isinstance(value, list) else [] if value is None else [value]
    return ", ".join(labels.get(part) or str(part) for part in parts)


def is_close(question: Question, given: Any, expected: Any, tolerance: float) -> bool:
    """Tolerance counts steps on an ordinal scale, and is a distance between numbers."""
    if given is None:
        return False
    if question.kind == "number":
        return bool(abs(given - expected) <= tolerance + 1e-9)
    if question.kind == "ordinal" and given in question.levels and expected in question.levels:
        return abs(question.levels.index(given) - question.levels.index(expected)) <= tolerance
    if question.kind == "text":
        return re.findall(r"\w+", given.casefold()) == re.findall(r"\w+", expected.casefold())
    return bool(given == expected)


def marks(questionnaire: Questionnaire, check: Check, values: Mapping[str, Any]) -> dict[str, bool]:
    """Whether each question that the check has an answer for was answered rightly."""
    return {
        q.name: is_close(q, values.get(q.name), check.expected[q.name], check.tolerance)
        for q in questionnaire.questions
        if q.name in check.expected
    }


def is_passed(questionnaire: Questionnaire, check: Check, values: Mapping[str, Any]) -> bool:
    right = marks(questionnaire, check, values)
    return sum(right.values()) >= SHARE_TO_PASS * len(right)


def record(
    study: Study,
    check: Check,
    worker_id: int,
    values: dict[str, Any],
    *,
    seconds: float | None = None,
    is_excluded: bool = False,
) -> None:
    """Mark a worker's first answer to a check. A second one changes nothing."""
    Sighting.objects.get_or_create(shown=check, worker_id=worker_id)
    unanswered = Sighting.objects.filter(shown=check, worker_id=worker_id, is_right=None)
    is_right = is_passed(study.questionnaire, check, values)
    if unanswered.update(values=values, is_right=is_right) and check.item_id:
        # They may have rated it as work since, while this lease had lapsed.
        with suppress(IntegrityError), transaction.atomic():
            Answer.objects.create(
                study=study,
                item_id=check.item_id,
                worker_id=worker_id,
                values=values,
                seconds=seconds,
                is_excluded=is_excluded,
                purpose=Answer.Purpose.GOLD if check.kind == Kind.GOLD else Answer.Purpose.PRACTICE,
            )
