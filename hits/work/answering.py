"""Store what a worker says, and turn a finished assignment into answers."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation.models import Answer, Worker
from dialjury.errors import InputError
from hits import sql
from hits.models import Assignment, Batch, Check
from hits.quality.checks import record
from hits.quality.standings import standing_of
from hits.work.allocation import free_place, take_place

Status = Assignment.Status


def worker_named(batch: Batch, key: str, *, form: str = "") -> Worker:
    """The worker whom this batch's channel knows by `key`."""
    return Worker.objects.get_or_create(
        project_id=batch.study.project_id,
        channel=batch.channel,
        key=key,
        defaults={"first_form": form},
    )[0]


def save_reply(
    assignment: Assignment,
    position: int,
    values: dict[str, Any],
    *,
    saves: int = 0,
    seconds: float | None = None,
    comment: str = "",
    signs: Sequence[str] = (),
) -> bool:
    """Store checked `values` for the item at `position`; the last item's finishes the assignment.

    `saves` is how often that item had been saved when its page was drawn. A page that is out of
    date, as in a double submit, changes nothing and gives False. `seconds` is the time spent on
    the item; by default, all since the last save. `signs` are those of `hits.quality.signs`.
    """
    if assignment.worker.channel == Worker.SIMULATED and not assignment.batch.study.is_simulated:
        raise InputError("A simulated worker cannot answer in a real study.")
    with transaction.atomic(savepoint=False):
        fresh = sql.by_id(Assignment, assignment.pk, only="status has_place replies", lock=True)
        assignment.status, assignment.has_place = fresh.status, fresh.has_place
        assignment.replies = fresh.replies
        replies = assignment.replies
        if assignment.status not in Assignment.UNFINISHED or position > len(replies):
            return False
        earlier: dict[str, Any] = {"saves": 0, "seconds": 0}
        if position < len(replies):
            earlier = replies[position]
        if earlier["saves"] != saves:
            return False
        now = timezone.now()
        if seconds is None:
            seconds = max(
                0, (now - assignment.accepted_at).total_seconds() - assignment.work_seconds
            )
        seconds = round(earlier["seconds"] + seconds, 1)
        notes = {"comment": comment, "signs": sorted({*signs, *earlier.get("signs", ())})}
        replies[position : position + 1] = [
            {"values": values, "seconds": seconds, "saves": saves + 1}
            | {name: note for name, note in notes.items() if note}
        ]
        if comment or "comment" in earlier:
            assignment.comment = "\n".join(r["comment"] for r in replies if "comment" in r)
            sql.save(assignment, "comment")
        if not assignment.is_answered:
            sql.save(assignment, "replies")
        elif assignment.remote_id:
            assignment.status = Status.SAVED
            sql.save(assignment, "replies", "status")
        else:
            submit(assignment, at=now)
    return True


def submit(assignment: Assignment, *, at: datetime) -> None:
    """Make answers of an assignment's replies. The caller holds its row in a transaction.

    Late work takes a free place if there is one, and is otherwise kept as surplus. An assignment
    that a marketplace lists without all its replies gives no answers and waits for a person.
    """
    if assignment.is_answered:
        assignment.has_place = assignment.has_place or take_place(assignment.hit_id)
        is_left_out = standing_of(assignment.batch.study_id, assignment.worker_id).is_left_out
        _record_checks(assignment, is_excluded=is_left_out)
        try:
            with transaction.atomic():
                for answer in _answers(assignment, at, is_excluded=is_left_out):
                    sql.insert(answer)
            assignment.has_answers = True
        except IntegrityError:
            # While this lease had lapsed, the worker answered some of its items in another.
            if assignment.has_place:
                free_place(assignment.hit_id)
            assignment.has_place = False
        if assignment.has_place:
            assignment.batch.study.touch()
    assignment.status, assignment.submitted_at = Status.SUBMITTED, at
    sql.save(assignment, "status", "submitted_at", "has_place", "has_answers", "replies")


def _record_checks(assignment: Assignment, *, is_excluded: bool) -> None:
    for shown_id, reply in zip(assignment.item_ids, assignment.replies, strict=True):
        if shown_id < 0:
            check, values = sql.by_id(Check, -shown_id), reply["values"]
            marks = {"seconds": reply["seconds"], "is_excluded": is_excluded}
            record(assignment.batch.study, check, assignment.worker_id, values, **marks)


def _answers(assignment: Assignment, at: datetime, *, is_excluded: bool) -> list[Answer]:
    # A further rater is asked for only once all of an item's first answers are in.
    further = assignment.batch.further_raters if assignment.batch.max_raters else None
    extra = further.filter(item__in=assignment.item_ids).values_list("item") if further else []
    return [
        Answer(
            study_id=assignment.batch.study_id,
            item_id=item_id,
            worker_id=assignment.worker_id,
            values=reply["values"],
            seconds=reply["seconds"],
            is_surplus=not assignment.has_place,
            is_excluded=is_excluded,
            is_extra=(item_id,) in extra,
            created_at=at,
        )
        for item_id, reply in zip(assignment.item_ids, assignment.replies, strict=True)
        if item_id > 0
    ]
