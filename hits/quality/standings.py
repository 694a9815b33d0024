"""Leave a worker's answers out, or give them no more work. Neither touches their pay."""

from django.contrib.auth.models import User
from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone

from annotation.models import Answer, Study
from annotation.signals import answers_imported
from hits import sql
from hits.models import Standing


def standing_of(study_id: int, worker_id: int) -> Standing:
    found = sql.select(Standing, "study_id = %s AND worker_id = %s", [study_id, worker_id])
    return found[0] if found else Standing(study_id=study_id, worker_id=worker_id)


@transaction.atomic
def set_standing(
    study: Study,
    worker_id: int,
    *,
    by: User | None,
    reason: str = "",
    is_left_out: bool | None = None,
    is_barred: bool | None = None,
) -> None:
    """None leaves that part as it is. Leaving out covers the worker's later answers too."""
    standing, _ = Standing.objects.select_for_update().get_or_create(
        study=study, worker_id=worker_id
    )
    changes = []
    if is_left_out not in (None, standing.is_left_out):
        standing.is_left_out = bool(is_left_out)
        changes.append("Left out" if is_left_out else "Counted again")
        mark_answers(study, worker_id, is_excluded=standing.is_left_out)
    if is_barred not in (None, standing.is_barred):
        standing.is_barred = bool(is_barred)
        changes.append("Given no more work" if is_barred else "Allowed to work again")
    who = f"by {by.username}" if by else "automatically"
    for change in changes:
        line = f"{timezone.now():%Y-%m-%d %H:%M} UTC: {change} {who}. {reason}"
        standing.note += line.replace("\0", "").strip() + "\n"
    standing.save()


@receiver(answers_imported)
def _keep_left_out(study: Study, **details: object) -> None:
    for standing in study.standings.filter(is_left_out=True):
        mark_answers(study, standing.worker_id, is_excluded=True)


def mark_answers(study: Study, worker_id: int, *, is_excluded: bool) -> None:
    answers = Answer.objects.filter(worker=worker_id, study=study, is_excluded=not is_excluded)
    if answers.update(is_excluded=is_excluded):
        study.touch()
