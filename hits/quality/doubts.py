"""Give each submitted assignment its reasons for doubt, and approve those that have none.

Nothing here rejects, and nothing here looks at what other workers answered.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from django.db import transaction
from django.db.models import Count, Q

from annotation.models import Answer, Dialog, Item, Study
from annotation.questionnaires import Questionnaire
from hits import sql
from hits.models import Assignment, Batch, Check, Sighting
from hits.money.review import approve
from hits.quality import signs
from hits.quality.checks import is_passed
from hits.quality.options import options_of
from hits.quality.standings import mark_answers

Status = Assignment.Status
Reason = tuple[float, str]  # Its weight in the queue's order, and its words.
CHUNK, CHUNKS_PER_ROUND = 200, 10
MIN_CHECKS, MIN_ACCURACY = 3, 0.6


def assess(batch: Batch, *, n_chunks: int = CHUNKS_PER_ROUND) -> None:
    waiting = batch.assignments.filter(status=Status.SUBMITTED, doubt=None)
    for _ in range(n_chunks):
        chunk = list(waiting.only("batch", "worker", "item_ids", "replies", "has_answers")[:CHUNK])
        if chunk:
            _assess(batch.study, chunk)
        if len(chunk) < CHUNK:
            break


def approve_clean(batch: Batch) -> int:
    if options_of(batch).review_all:
        return 0
    clean = batch.assignments.filter(doubt=0, has_answers=True, status=Status.SUBMITTED)
    return approve(batch, clean) if clean.exists() else 0


def check_tallies(study: Study, worker_ids: Iterable[int]) -> dict[int, dict[str, tuple[int, int]]]:
    """By worker and kind of check: how many were right, and how many answered."""
    sightings = Sighting.objects.filter(
        worker__in=worker_ids, shown__study=study, shown__is_retired=False, is_right__isnull=False
    )
    rows = sightings.values_list("worker", "shown__kind").annotate(
        n_right=Count("pk", filter=Q(is_right=True)), n=Count("pk")
    )
    tallies: dict[int, dict[str, tuple[int, int]]] = defaultdict(dict)
    for worker_id, kind, n_right, n in rows:
        tallies[worker_id][kind] = (n_right, n)
    return tallies


def _assess(study: Study, assignments: list[Assignment]) -> None:
    shown = {pk for assignment in assignments for pk in assignment.item_ids}
    checks = {-check.pk: check for check in Check.objects.filter(pk__in=[-pk for pk in shown])}
    n_words = _lengths(study, shown, checks)
    records = _records(study, {assignment.worker_id for assignment in assignments})
    questionnaire = study.questionnaire
    for assignment in assignments:
        words = [n_words[pk] for pk in assignment.item_ids]
        found = [*_reasons(questionnaire, assignment, words, checks)]
        found = sorted(found + records[assignment.worker_id], reverse=True)
        assignment.doubt = sum(weight for weight, _ in found)
        assignment.quality = {"words": words, "reasons": [reason for _, reason in found]}
    with transaction.atomic():
        for assignment in assignments:
            sql.save(assignment, "doubt", "quality")


def _lengths(study: Study, shown: set[int], checks: Mapping[int, Check]) -> dict[int, int]:
    rows = Item.objects.filter(pk__in=shown).values_list("pk", "dialog", "turn")
    places = [*rows, *((pk, check.dialog_id, check.turn) for pk, check in checks.items())]
    dialogs = Dialog.objects.filter(pk__in={dialog for _, dialog, _ in places})
    turns, unit = dict(dialogs.values_list("pk", "turns")), study.questionnaire.unit
    return {pk: signs.words_to_read(unit, turns[dialog], turn) for pk, dialog, turn in places}


def _reasons(
    questionnaire: Questionnaire,
    assignment: Assignment,
    words: Sequence[int],
    checks: Mapping[int, Check],
) -> Iterator[Reason]:
    """From this assignment alone."""
    replies = assignment.replies
    if not assignment.is_answered:
        yield 10, "The ratings were not finished here"
        return
    if not assignment.has_answers:
        yield 10, "They had already answered some of these items, so none of this counts"
    n_hasty = sum(
        reply["seconds"] < signs.least_seconds(questionnaire, n_words)
        for reply, n_words in zip(replies, words, strict=True)
    )
    if n_hasty * 2 >= len(replies):
        seconds = assignment.work_seconds
        yield 2, f"Faster than it can be read: {sum(words):,} words in {seconds:,.0f} s"
    missed = [
        check.kind
        for pk, reply in zip(assignment.item_ids, replies, strict=True)
        if (check := checks.get(pk))
        and not check.is_retired
        and not is_passed(questionnaire, check, reply["values"])
    ]
    if Check.Kind.ATTENTION in missed:
        yield 3, "Failed an attention check"
    if n_missed := missed.count(Check.Kind.GOLD):
        yield n_missed, f"Missed {n_missed} gold item{'s' * (n_missed > 1)}"
    if any(signs.is_pasted(questionnaire, reply) for reply in replies):
        yield 1, "Pasted text"
    seen = {sign for reply in replies for sign in reply.get("signs", ())}
    yield from ((3, words) for sign, words in signs.AUTOMATION.items() if sign in seen)


def _records(study: Study, worker_ids: set[int]) -> dict[int, list[Reason]]:
    """From each worker's other work in the study."""
    records: dict[int, list[Reason]] = defaultdict(list)
    for standing in study.standings.filter(worker__in=worker_ids, is_left_out=True):
        records[standing.worker_id].append((1, "This worker is left out of the results"))
        # An answer that was committed while they were being left out has escaped so far.
        mark_answers(study, standing.worker_id, is_excluded=True)
    rejected = Assignment.objects.filter(worker__in=worker_ids, status=Status.REJECTED)
    for worker_id in set(rejected.filter(batch__study=study).values_list("worker", flat=True)):
        records[worker_id].append((1, "Earlier work of theirs was rejected"))
    for worker_id, tally in check_tallies(study, worker_ids).items():
        n_right, n = (sum(tally.get(kind, (0, 0))[i] for kind in Check.HIDDEN) for i in (0, 1))
        if n >= MIN_CHECKS and n_right < MIN_ACCURACY * n:
            records[worker_id].append((2, f"Passed only {n_right} of {n} hidden checks so far"))
    for worker_id in worker_ids:
        records[worker_id] += _habits(study, worker_id)
    return records


def _habits(study: Study, worker_id: int) -> Iterator[Reason]:
    where, params = "worker_id = %s ORDER BY id DESC LIMIT %s", [worker_id, signs.LONGEST_RUN]
    latest = sql.select(Answer, where, params, only="study values seconds")
    latest = [answer for answer in latest if answer.study_id == study.pk]
    n_same = signs.same_in_a_row([answer.values for answer in latest])
    if n_same >= signs.suspect_run(study.questionnaire):
        yield 2, f"The same answer to their last {n_same} items"
    if signs.is_clockwork([answer.seconds for answer in latest if answer.seconds]):
        yield 2, "The same time on every item"
