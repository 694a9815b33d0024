"""Find the items that raters disagree on, and record a person's decision on them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import orjson
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.models import Answer, Item, Study
from annotation.questionnaires import Question, check_values
from hits.models import Adjudication

ITEMS_PER_LOOK, ANSWERS_PER_LOOK = 3000, 6000
Values = dict[str, Any]


@dataclass(frozen=True)
class Dispute:
    item_id: int
    ties: list[Question]
    splits: list[Question]


def answered_items(study: Study, *, after: int = 0) -> tuple[dict[int, list[Values]], int | None]:
    """The counted answers to the next stretch of items, and where the one after it starts.

    Items are in random order, so a stretch is a fair sample, and its cost does not grow.
    """
    later = study.items.filter(pk__gt=after).order_by("pk").values_list("pk", flat=True)
    ids = list(later[: ITEMS_PER_LOOK + 1])
    rows = Answer.objects.counted().filter(item__in=ids[:ITEMS_PER_LOOK]).order_by("item", "pk")
    answers: dict[int, list[Values]] = defaultdict(list)
    texts = rows.values_list("item", Cast("values", TextField()))[:ANSWERS_PER_LOOK]
    for item_id, text in texts:
        answers[item_id].append(orjson.loads(text))
    if len(texts) == ANSWERS_PER_LOOK:
        last = max(answers)  # It may have been cut short.
        answers[last] = list(rows.filter(item=last).values_list("values", flat=True))
        return answers, last if last < ids[-1] else None
    return answers, ids[ITEMS_PER_LOOK - 1] if len(ids) > ITEMS_PER_LOOK else None


def open_disputes(study: Study, *, after: int = 0) -> tuple[list[Dispute], int | None]:
    """Undecided ones in a stretch of items, ties first; and where the next stretch starts."""
    answers, onward = answered_items(study, after=after)
    decided = study.items.filter(pk__in=list(answers), decision__isnull=False)
    decisions = dict(decided.values_list("pk", "decision"))
    questions = study.questionnaire.questions
    found = [dispute_on(questions, pk, given, decisions.get(pk)) for pk, given in answers.items()]
    disputes = [dispute for dispute in found if dispute.ties or dispute.splits]
    return sorted(disputes, key=lambda d: (-len(d.ties), -len(d.splits))), onward


def dispute_on(
    questions: tuple[Question, ...], item_id: int, answers: list[Values], decision: Values | None
) -> Dispute:
    dispute = Dispute(item_id, [], [])
    for question in questions:
        if question.measure is None or question.name in (decision or ()):
            continue
        given = [v for v in map(question.measure.value_of, answers) if v is not None]
        if len(set(given)) < 2:
            continue
        if _is_tie(question, given):
            dispute.ties.append(question)
        elif _is_split(question, given):
            dispute.splits.append(question)
    return dispute


def _is_tie(question: Question, given: list[Any]) -> bool:
    if question.kind == "nominal":
        (_, first), (_, second) = Counter(given).most_common(2)
        return first == second
    ordered = sorted(given)
    return question.kind == "ordinal" and ordered[(len(given) - 1) // 2] != ordered[len(given) // 2]


def _is_split(question: Question, given: list[Any]) -> bool:
    """Categories: the winner has under 70% of votes. Scales: replies span over half the scale."""
    if question.kind == "nominal":
        return Counter(given).most_common(1)[0][1] < 0.7 * len(given)
    assert question.measure
    low, high = question.measure.low, question.measure.high
    return low is not None and high is not None and max(given) - min(given) > (high - low) / 2


@transaction.atomic
def decide(item: Item, values: Mapping[str, Any], *, by: User | None, note: str = "") -> None:
    """Override the consensus on these questions. With no values, the consensus stands again."""
    decision = check_values(item.study.questionnaire, values)
    Item.objects.filter(pk=item.pk).update(decision=decision or None)
    Adjudication.objects.create(item=item, values=decision, note=note, decided_by=by)
    item.study.touch()
