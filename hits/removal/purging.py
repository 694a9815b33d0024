"""The job that deletes. It hides a thing first and deletes its own row last, so it can resume."""

from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from annotation.importing.lifecycle import discard
from annotation.models import Answer, Corpus, Dialog, Item, Study
from annotation.rows import chunks
from dialjury.accounts.models import Project
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from dialjury.jobs.queue import Progress, cancel
from hits.models import Batch
from hits.models.batches import new_key
from hits.removal.deleting import KINDS, Contents, contents_of
from hits.removal.obstacles import unfinished_business
from hits.removal.traces import delete_rows, discard_jobs, flush_freed_space, other_jobs
from scoring.training.predicting import delete_run

_LISTS = {"corpus": "corpora", "study": "studies", "batch": "batches", "model": "runs"}


def delete(progress: Progress, *, kind: str, pk: int) -> dict[str, Any]:
    thing = KINDS[kind]._base_manager.filter(pk=pk).first()
    if thing is None:
        return {"summary": f"The {kind} is deleted."}
    within = contents_of(thing)
    if obstacle := unfinished_business(within.batches):  # Work may have come in meanwhile.
        raise InputError(obstacle)
    jobs = other_jobs(within.project)
    jobs = jobs if kind == "project" else _about(within, jobs)
    for job in jobs.filter(status__in=Job.ACTIVE):
        cancel(job)
    discard_jobs(jobs)
    for batch in within.batches:
        _delete_batch(batch, progress, with_answers=kind == "batch")
    for run in within.runs.defer("sections"):
        delete_run(run)
    for study in within.studies:
        _delete_study(study, progress)
    for corpus in within.corpora:
        _delete_corpus(corpus, progress)
    _delete_idle_workers(within.project, progress)
    result = {"summary": f"The {kind} is deleted."}
    if kind == "project":
        within.project.delete()
    else:
        result["url"] = reverse(_LISTS[kind], args=[within.project.slug])
    flush_freed_space()
    return result


def _about(within: Contents, jobs: QuerySet[Job]) -> QuerySet[Job]:
    about = Q(pk=None)
    for name, rows in {
        "corpus": within.corpora,
        "corpus_id": within.corpora,
        "study_id": within.studies,
        "batch_id": within.batches,
        "run_id": within.runs,
    }.items():
        for pk in rows.values_list("pk", flat=True):
            about |= Q(pk__in=jobs.filter(**{f"arguments__{name}": pk}).values("pk"))
    for package, named in (("importing", within.corpora), ("collected", within.studies)):
        for name in named.values_list("name", flat=True):
            about |= Q(function__startswith=f"annotation.{package}.", arguments__name=name)
    return jobs.filter(pk__in=list(jobs.filter(about).values_list("pk", flat=True)))


def _delete_batch(batch: Batch, progress: Progress, *, with_answers: bool) -> None:
    # Under another key, no worker's address leads to it.
    Batch.objects.filter(pk=batch.pk).update(
        key=new_key(), expires_at=min(batch.expires_at, timezone.now()), resume_at=None
    )
    if with_answers:
        answered = batch.assignments.filter(has_answers=True).values_list("worker", "item_ids")
        for chunk in chunks(list(answered), 200):
            progress(0, 0, "Deleting answers")
            with transaction.atomic():
                for worker_id, item_ids in chunk:
                    Answer.objects.collected(worker_id, item_ids).delete()
                batch.study.touch()
    for rows in (batch.ledger, batch.events, batch.assignments, batch.hits):
        delete_rows(rows.all(), progress)
    batch.delete()


def _delete_study(study: Study, progress: Progress) -> None:
    Study.with_unfinished.filter(pk=study.pk).update(is_ready=False, name=uuid4().hex)
    delete_rows(Answer.objects.filter(study=study), progress)
    delete_rows(Item.objects.filter(study=study), progress)
    study.delete()


def _delete_corpus(corpus: Corpus, progress: Progress) -> None:
    with transaction.atomic():
        Corpus.objects.filter(pk=corpus.pk).update(name=uuid4().hex)
        corpus.imports.update(is_complete=False, is_abandoned=True)
    delete_rows(Dialog.objects.filter(corpus=corpus), progress)
    for record in corpus.imports.all():
        discard(record)
    Corpus.objects.filter(pk=corpus.pk).delete()


def _delete_idle_workers(project: Project, progress: Progress) -> None:
    """Those of whom nothing but their id is left. An import may be about to need its own."""
    if not other_jobs(project).filter(status=Job.Status.RUNNING).exists():
        unknown = dict.fromkeys(("answers", "assignments", "invitations", "consents", "standings"))
        delete_rows(project.workers.filter(sightings=None, **unknown), progress)
