"""The jobs that erase a person: first their own rows, then all that was made from those."""

import secrets
from contextlib import suppress
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, F, QuerySet, Sum
from django.db.models.functions import Greatest
from django.urls import reverse

from annotation.models import Answer, Dialog, Import, Item, Recording, Study, Worker
from annotation.rows import chunks
from annotation.signals import worker_erased
from dialjury.accounts.models import Project
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress
from hits.batches.budget import lock
from hits.models import Assignment, AuditEvent, Batch, Check, Hit, LedgerEntry
from hits.removal.erasing import ERASED
from hits.removal.obstacles import unpaid_work
from hits.removal.traces import discard_jobs, flush_freed_space, other_jobs, wait_for
from hits.work.allocation import release
from scoring.models import Results, Run, TroubleReport
from scoring.training import start_training
from scoring.training.predicting import delete_run

DIALOGS_PER_COMMIT = 200


def forget_worker(
    progress: Progress, *, worker_ids: list[int], study_ids: list[int]
) -> dict[str, Any]:
    project = _project_of(progress)
    wait_for(other_jobs(project), progress)
    since = Answer.objects.filter(worker__in=worker_ids).values_list("study", flat=True)
    studies = Study.with_unfinished.filter(pk__in={*study_ids, *since.distinct()})
    for worker in Worker.objects.filter(pk__in=worker_ids).exclude(channel=ERASED):
        _erase_worker(worker)
    return _erase_derived(project, studies, Run.objects.filter(study__in=studies), progress)


def forget_caller(
    progress: Progress, *, dialog_ids: list[int], corpus_ids: list[int]
) -> dict[str, Any]:
    project = _project_of(progress)
    wait_for(other_jobs(project), progress)
    for number, chunk in enumerate(chunks(dialog_ids, DIALOGS_PER_COMMIT)):
        progress(number * DIALOGS_PER_COMMIT, len(dialog_ids), "Erasing their dialogs")
        _erase_dialogs(chunk)
    studies = Study.with_unfinished.filter(corpus__in=corpus_ids)
    # Even a model that only scored their dialogs may quote them in its report.
    return _erase_derived(project, studies, Run.objects.filter(corpus__in=corpus_ids), progress)


def _project_of(progress: Progress) -> Project:
    assert progress.job is not None
    return progress.job.project


@transaction.atomic
def _erase_worker(worker: Worker) -> None:
    """Their assignments stay, empty and nameless, so that places and money still add up."""
    theirs = Assignment.objects.filter(worker=worker)
    for assignment in theirs.select_for_update():
        release(assignment)
    if obstacle := unpaid_work(theirs):
        raise InputError(obstacle)
    stand_in = f"{ERASED}-{secrets.token_hex(4)}"
    if worker.channel == Batch.Channel.MTURK:
        sent = Hit.objects.filter(batch__study__project=worker.project_id).exclude(remote_id="")
        hit_ids = list(sent.values_list("remote_id", flat=True))
        worker_erased.send(Worker, key=worker.key, stand_in=stand_in, hit_ids=hit_ids)
    _delete_answers(Answer.objects.filter(worker=worker))
    for rows in (worker.sightings, worker.consents, worker.standings, worker.invitations):
        rows.all().delete()
    if not theirs.exists():
        worker.delete()
        return
    blank = dict.fromkeys(("comment", "feedback", "problem"), "")
    theirs.update(item_ids=[], replies=[], quality={}, doubt=None, has_answers=False, **blank)
    LedgerEntry.objects.filter(assignment__in=theirs).update(reason="", problem="")
    AuditEvent.objects.filter(assignment__in=theirs).exclude(action="paid").update(detail="")
    # On no channel, so that their old addresses and cookies lead nowhere.
    Worker.objects.filter(pk=worker.pk).update(channel=ERASED, key=stand_in)


def _erase_dialogs(ids: list[int]) -> None:
    recordings = Recording.objects.filter(dialog__in=ids)
    paths = set(recordings.values_list("path", flat=True))
    # One file may serve many dialogs, as a system's prompt does.
    others = Recording.objects.filter(imported_by__in=recordings.values("imported_by"))
    for path in paths - set(others.exclude(dialog__in=ids).values_list("path", flat=True)):
        default_storage.delete(path)

    dialogs, items = Dialog.objects.filter(pk__in=ids), Item.objects.filter(dialog__in=ids)
    checks = Check.objects.filter(dialog__in=ids)
    gone = {*items.values_list("pk", flat=True), *(-c for c in checks.values_list("pk", flat=True))}
    studies = items.values("study").union(checks.values("study"))
    with transaction.atomic():
        for batch in Batch.objects.filter(study__in=studies).order_by("pk"):
            _withdraw(batch, gone)
        _delete_answers(Answer.objects.filter(item__in=items))
        _uncount(recordings, n_recordings=Count("pk"))
        _uncount(dialogs, n_dialogs=Count("pk"), n_turns=Sum("n_turns"))
        # Logs are often named after their callers.
        named = dialogs.values("imported_by").union(recordings.values("imported_by"))
        Import.objects.filter(pk__in=named).update(title="", ignored=[])
        dialogs.only("pk").delete()


def _delete_answers(answers: QuerySet[Answer]) -> None:
    _uncount(answers, n_answers=Count("pk"))
    answers.delete()


def _uncount(rows: QuerySet[Any], **sums: Any) -> None:
    """Pages add up what each import brought."""
    for pk, *lost in rows.values_list("imported_by").annotate(*sums.values()):
        less = {name: Greatest(F(name) - n, 0) for name, n in zip(sums, lost, strict=True)}
        Import.objects.filter(pk=pk).update(**less)


def _withdraw(batch: Batch, gone: set[int]) -> None:
    """Take items out of a batch's HITs and assignments. Finished work keeps its pay."""
    lock(batch)
    for assignment in _holding(batch.assignments.all(), gone):
        if assignment.status in Assignment.UNFINISHED and not assignment.ledger.exists():
            # A page that is open names its item by position, so it must not outlive the change.
            release(assignment)
            assignment.delete()
            continue
        pairs = zip(assignment.item_ids, assignment.replies, strict=False)
        assignment.replies = [reply for pk, reply in pairs if pk not in gone]
        assignment.item_ids = [pk for pk in assignment.item_ids if pk not in gone]
        assignment.comment = "\n".join(r["comment"] for r in assignment.replies if "comment" in r)
        assignment.save(update_fields=["replies", "item_ids", "comment"])
    for hit in _holding(batch.hits.all(), gone):
        kept = [pk for pk in hit.item_ids if pk not in gone]
        if hit.raters:
            batch.n_items -= len(hit.item_ids) - len(kept)
        if not kept:
            batch.n_places -= hit.free_places + hit.unfunded
            batch.n_unfunded -= hit.unfunded
            hit.void_places += hit.free_places
            hit.free_places = hit.unfunded = hit.raters = 0
        hit.item_ids = kept
        hit.save()
    batch.save(update_fields=["n_items", "n_places", "n_unfunded"])


def _holding(rows: QuerySet[Any], item_ids: set[int]) -> QuerySet[Any]:
    bundles = rows.values_list("pk", "item_ids").iterator(10_000)
    pks = [pk for pk, bundle in bundles if not item_ids.isdisjoint(bundle)]
    return rows.filter(pk__in=pks).select_for_update()


def _erase_derived(
    project: Project, studies: QuerySet[Study], runs: QuerySet[Run], progress: Progress
) -> dict[str, Any]:
    for study in studies:
        study.touch()
    wait_for(other_jobs(project), progress)
    Results.objects.filter(study__in=studies).delete()
    TroubleReport.objects.filter(corpus__project=project).delete()
    # Any of them may quote the person: in an upload, a preview, an error or a comparison.
    discard_jobs(other_jobs(project))
    doomed, n_retrained = list(runs.defer("sections")), 0
    for run in doomed:
        progress(0, 0, "Deleting the models that learned from them")
        delete_run(run)
        if run.is_current:
            with suppress(InputError):  # Its source may have gone with them.
                choices = {name: getattr(run, name) for name in ("settings", "seed", "retrains")}
                choices |= {"source": run.source_name, "model": run.requested_model}
                start_training(run.corpus, run.target, **choices)
                n_retrained += 1
    flush_freed_space()
    summary = "Their data is erased."
    if doomed:
        summary += f" Models deleted: {len(doomed):,}; to be trained again: {n_retrained:,}."
    return {"summary": summary, "url": reverse("erase", args=[project.slug])}
