"""What a deletion would take with it, and what must be typed to go ahead."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from annotation.models import Answer, Corpus, Dialog, Study
from dialjury.accounts.models import Project
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from dialjury.jobs.queue import enqueue
from hits.models import Batch, LedgerEntry
from hits.removal.obstacles import unfinished_business
from scoring.models import Run

Thing = Project | Corpus | Study | Batch | Run
KINDS: dict[str, type[Thing]] = {
    "project": Project,
    "corpus": Corpus,
    "study": Study,
    "batch": Batch,
    "model": Run,
}


@dataclass(frozen=True)
class Contents:
    """A thing and all that is within it."""

    project: Project
    corpora: QuerySet[Corpus]
    studies: QuerySet[Study]
    batches: QuerySet[Batch]
    runs: QuerySet[Run]


@dataclass(frozen=True)
class Holdings:
    title: str
    counts: dict[str, int]
    phrase: str  # What must be typed, if anything.
    obstacle: str  # Why it cannot be deleted yet, if so.


def contents_of(thing: Thing) -> Contents:
    corpora, studies = Corpus.objects.none(), Study.with_unfinished.none()
    if isinstance(thing, Batch):
        batches = Batch.objects.filter(pk=thing.pk)
        return Contents(thing.study.project, corpora, studies, batches, Run.objects.none())
    if isinstance(thing, Run):
        runs = Run.objects.filter(pk=thing.pk)
        return Contents(thing.corpus.project, corpora, studies, Batch.objects.none(), runs)
    if isinstance(thing, Project):
        project, corpora = thing, Corpus.objects.filter(project=thing)
        studies = Study.with_unfinished.filter(project=thing)
    elif isinstance(thing, Corpus):
        project, corpora = thing.project, Corpus.objects.filter(pk=thing.pk)
        studies = Study.with_unfinished.filter(corpus=thing)
    else:
        project, studies = thing.project, Study.with_unfinished.filter(pk=thing.pk)
    runs = Run.objects.filter(corpus__in=corpora) | Run.objects.filter(study__in=studies)
    return Contents(project, corpora, studies, Batch.objects.filter(study__in=studies), runs)


def holdings_of(thing: Thing) -> Holdings:
    within, kind = contents_of(thing), _kind_of(thing)
    counts = {
        "corpora": within.corpora.count(),
        "dialogs": Dialog.objects.filter(corpus__in=within.corpora).count(),
        "studies": within.studies.count(),
        "answers": Answer.objects.filter(study__in=within.studies).count(),
        "batches": within.batches.count(),
        "payments": LedgerEntry.objects.filter(batch__in=within.batches).count(),
        "models": within.runs.complete().count(),  # type: ignore[attr-defined]
    }
    if isinstance(thing, Batch):
        counts["assignments"] = thing.assignments.filter(has_answers=True).count()
    if isinstance(thing, Batch | Run):
        title = name = f"{kind} {thing.pk}"
    else:
        title, name = f"the {kind} “{thing.name}”", thing.name
    # Answers that were imported may have been paid for elsewhere.
    is_dear = kind == "project" or any(map(counts.get, ("answers", "assignments", "payments")))
    return Holdings(
        title,
        {noun: count for noun, count in counts.items() if count},
        name if is_dear else "",
        unfinished_business(within.batches),
    )


def deletion_job(thing: Thing, typed: str = "") -> dict[str, Any]:
    """For `enqueue` or `run_now`."""
    holdings = holdings_of(thing)
    if holdings.obstacle:
        raise InputError(holdings.obstacle)
    if holdings.phrase and typed.split() != holdings.phrase.split():
        raise InputError(f"Nothing was deleted. To delete it, confirm with “{holdings.phrase}”.")
    return {
        "function": "hits.removal.purging.delete",
        "project": contents_of(thing).project,
        "title": f"Delete {holdings.title}",
        "arguments": {"kind": _kind_of(thing), "pk": thing.pk},
        "key": f"delete:{_kind_of(thing)}:{thing.pk}",
    }


def start_deleting(thing: Thing, typed: str = "") -> Job:
    return enqueue(**deletion_job(thing, typed))


def _kind_of(thing: Thing) -> str:
    return next(kind for kind, model in KINDS.items() if isinstance(thing, model))
