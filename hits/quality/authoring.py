"""Make and retire a study's worked examples, practice, test, gold and attention checks."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from random import Random
from typing import Any

import orjson
from django.db import transaction
from django.db.models import Exists, OuterRef, TextField
from django.db.models.functions import Cast

from annotation.models import Dialog, Item, Study
from annotation.questionnaires import Question, check_values
from annotation.rows import raw_rows
from annotation.studies import turns_asked_about
from dialjury.errors import InputError
from hits.models import Check, Hit
from hits.quality.checks import is_close
from hits.quality.disputes import answered_items

Kind = Check.Kind
Place = tuple[Dialog, int | None]
DIALOGS_TO_TRY = 300
MIN_AGREEING = 3


def place_named(study: Study, key: str) -> Place:
    """The dialog and turn for `DIALOG` or `DIALOG#TURN`, anywhere in the study's corpus."""
    dialogs, key = Dialog.objects.visible().filter(corpus=study.corpus_id), key.strip()
    is_whole = study.questionnaire.unit == "dialog"
    name, _, turn = (key, "", "") if is_whole or "#" not in key else key.rpartition("#")
    dialog = dialogs.filter(key=name).first() if "\0" not in name else None
    if dialog is None:
        raise InputError(f"The corpus has no dialog “{name}”.")
    if is_whole:
        return dialog, None
    turns = turns_asked_about(study.questionnaire, dialog.turns)
    if turn not in map(str, turns):
        listed = ", ".join(map(str, turns[:20])) or "none"
        raise InputError(f"Write {name}#TURN. The turns that this study can ask about: {listed}.")
    return dialog, int(turn)


def spare_places(study: Study, rng: Random) -> Iterator[Place]:
    """In dialogs that no check uses; first those outside the study, which cost it no item."""
    dialogs = Dialog.objects.visible().filter(corpus=study.corpus_id, n_turns__gt=0)
    unused = dialogs.exclude(pk__in=study.checks.filter(is_retired=False).values("dialog"))
    inside = Exists(study.items.filter(dialog=OuterRef("pk")))
    for pool in (unused.exclude(inside), unused.filter(inside)):
        ids = list(pool.order_by("pk").values_list("pk", flat=True)[:DIALOGS_TO_TRY])
        for pk in rng.sample(ids, len(ids)):
            dialog = Dialog.objects.get(pk=pk)
            if study.questionnaire.unit == "dialog":
                yield dialog, None
            elif turns := turns_asked_about(study.questionnaire, dialog.turns):
                yield dialog, rng.choice(turns)


@transaction.atomic
def add_check(
    study: Study,
    place: Place,
    *,
    kind: str,
    expected: Mapping[str, Any],
    tolerance: float = 1,
    explanation: str = "",
) -> Check:
    """If the place is one of the study's items, new batches leave that item out."""
    dialog, turn = place
    expected = check_values(study.questionnaire, expected)
    if not expected:
        raise InputError("Give the right answer to at least one question.")
    _lock(study)
    if study.checks.filter(dialog=dialog, turn=turn, is_retired=False).exists():
        raise InputError(f"“{dialog.key}” is already a check. Retire that one first.")
    check = Check(
        study=study,
        kind=kind,
        dialog=dialog,
        turn=turn,
        item=study.items.filter(dialog=dialog, turn=turn).first(),
        expected=expected,
        tolerance=tolerance,
        explanation=explanation,
    )
    _store(study, [check])
    return check


def _lock(study: Study) -> None:
    Study.objects.select_for_update(no_key=True, of=["self"]).get(pk=study.pk)


def _store(study: Study, checks: list[Check]) -> None:
    """A check that is one of the study's items makes it gold, and notes the HITs that hold it."""
    Check.objects.bulk_create(checks)
    of_item = {check.item_id: check for check in checks if check.item_id}
    if not of_item:
        return
    hits = Hit.objects.filter(batch__study=study).values_list("pk", Cast("item_ids", TextField()))
    Check.hits.through.objects.bulk_create(
        Check.hits.through(check_id=of_item[item_id].pk, hit_id=hit_id)
        for hit_id, bundle in list(raw_rows(hits))
        for item_id in orjson.loads(bundle)
        if item_id in of_item
    )
    Item.objects.bulk_update([Item(pk=pk, gold=c.expected) for pk, c in of_item.items()], ["gold"])
    study.touch()


@transaction.atomic
def retire(check: Check) -> None:
    """Stop giving it out, and stop holding misses of it against anyone."""
    was_active = Check.objects.filter(pk=check.pk, is_retired=False).update(is_retired=True)
    if was_active and check.item_id:
        Item.objects.filter(pk=check.item_id).update(gold=None)
        check.study.touch()


def add_attention_checks(study: Study, number: int, *, rng: Random | None = None) -> int:
    """Ordinary dialogs in which one turn tells the reader what to answer."""
    questions = [q for q in study.questionnaire.questions if q.kind in ("ordinal", "nominal")]
    if not questions:
        raise InputError("An attention check needs a question with options.")
    rng, checks = rng or Random(), []
    for dialog, turn in islice(spare_places(study, rng), number):
        question = rng.choice(questions)
        expected = {question.name: rng.choice(question.options).value}
        checks.append(
            Check(study=study, kind=Kind.ATTENTION, dialog=dialog, turn=turn, expected=expected)
        )
    return len(Check.objects.bulk_create(checks))


def add_agreed_gold(study: Study, number: int, *, tolerance: float = 1) -> int:
    """Gold from items on which the crowd agreed, spread over the different answers.

    Were all gold of the commonest answer, giving that answer every time would pass.
    """
    questions = [q for q in study.questionnaire.questions if q.measure]
    n_alike: Counter[str] = Counter()
    ranked = []
    for item_id, answers in answered_items(study)[0].items():
        agreed = {q.name: _agreed(q, answers, tolerance) for q in questions}
        if agreed and None not in agreed.values():
            n_alike[str(agreed)] += 1
            ranked.append((n_alike[str(agreed)], item_id, agreed))
    ranked.sort(key=lambda row: row[:2])
    with transaction.atomic():
        _lock(study)
        taken = set(study.checks.filter(is_retired=False).values_list("dialog", "turn"))
        items = Item.objects.filter(dialog__isnull=False, decision__isnull=True)
        found = items.filter(pk__in=[pk for _, pk, _ in ranked]).values_list("pk", "dialog", "turn")
        places = {pk: (dialog, turn) for pk, dialog, turn in found if (dialog, turn) not in taken}
        gold = {"study": study, "kind": Kind.GOLD, "tolerance": tolerance}
        checks = [
            Check(item_id=pk, dialog_id=places[pk][0], turn=places[pk][1], expected=agreed, **gold)
            for _, pk, agreed in [row for row in ranked if row[1] in places][:number]
        ]
        _store(study, checks)
    return len(checks)


def _agreed(question: Question, answers: list[dict[str, Any]], tolerance: float) -> Any:
    """The reply that most raters gave, if every one of them would have passed against it."""
    assert question.measure
    given = [question.measure.value_of(values) for values in answers]
    if len(given) < MIN_AGREEING or None in given:
        return None
    middle = sorted(given, key=str if question.kind == "nominal" else float)[len(given) // 2]
    has_majority = question.kind == "number" or given.count(middle) * 2 > len(given)
    is_agreed = has_majority and all(is_close(question, g, middle, tolerance) for g in given)
    return middle if is_agreed else None
