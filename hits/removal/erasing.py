"""Finding all that a project holds about one worker or caller, and starting to erase it."""

from dataclasses import dataclass
from typing import Any

from annotation.models import Answer, Dialog, Recording
from annotation.pseudonyms import Pseudonyms
from dialjury.accounts.models import Project
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from dialjury.jobs.queue import enqueue
from hits.models import Assignment
from hits.removal.obstacles import unpaid_work
from hits.work.identities import keys_for
from scoring.models import Run

KINDS = ("worker", "caller")
ERASED = "erased"  # The channel of a worker who remains only for the ledger's sake.


@dataclass(frozen=True)
class Person:
    project: Project
    kind: str
    name: str
    places: list[str]  # The channels that know the worker, or the corpora that hold the caller.
    counts: dict[str, int]
    obstacle: str  # Why they cannot be erased yet, if so.
    # For the job. It gets rows' keys, never the name, and can resume once those rows are gone.
    arguments: dict[str, list[int]]


def find_person(project: Project, kind: str, name: str, *, channel: str = "") -> Person:
    """A worker's id may be known on several channels. `channel` chooses one of them."""
    name = name.strip()
    if kind not in KINDS:
        raise InputError("Choose between a worker and a caller.")
    if not name or "\0" in name:
        raise InputError(f"Give the {kind}’s id.")
    person = _worker(project, name, channel) if kind == "worker" else _caller(project, name)
    if not person.places:
        raise InputError(f"The project “{project}” has no {kind} “{name}”.")
    return person


def erasure_job(person: Person, typed: str) -> dict[str, Any]:
    """For `enqueue` or `run_now`."""
    if person.obstacle:
        raise InputError(person.obstacle)
    if typed.split() != person.name.split():
        raise InputError(f"Nothing was erased. To erase them, confirm with “{person.name}”.")
    return {
        "function": f"hits.removal.forgetting.forget_{person.kind}",
        "project": person.project,
        "title": f"Erase a {person.kind}",
        "arguments": person.arguments,
    }


def start_erasing(person: Person, typed: str) -> Job:
    return enqueue(**erasure_job(person, typed))


def _worker(project: Project, name: str, channel: str) -> Person:
    workers = project.workers.filter(key__in=keys_for(name)).exclude(channel=ERASED)
    workers = workers.filter(channel=channel) if channel else workers
    # An export that was imported again has them under their pseudonym.
    pseudonyms = [Pseudonyms(project).worker(*row) for row in workers.values_list("channel", "key")]
    workers |= project.workers.filter(key__in=pseudonyms)
    found = dict(workers.values_list("pk", "channel"))
    answers = Answer.objects.filter(worker__in=found)
    assignments = Assignment.objects.filter(worker__in=found)
    studies = sorted(answers.values_list("study", flat=True).distinct())
    counts = {
        "answers": answers.count(),
        "assignments": assignments.count(),
        "models": Run.objects.complete().filter(study__in=studies).count(),
    }
    arguments = {"worker_ids": sorted(found), "study_ids": studies}
    places = sorted(set(found.values()))
    return Person(project, "worker", name, places, counts, unpaid_work(assignments), arguments)


def _caller(project: Project, name: str) -> Person:
    names = [name, Pseudonyms(project).caller(name)]
    dialogs = Dialog.objects.filter(corpus__project=project, caller__in=names)
    found = list(dialogs.values_list("pk", "corpus", "corpus__name"))
    ids, corpora = [row[0] for row in found], {pk: title for _, pk, title in found}
    counts = {
        "dialogs": len(ids),
        "recordings": Recording.objects.filter(dialog__in=ids).count(),
        "answers": Answer.objects.filter(item__dialog__in=ids).count(),
        "models": Run.objects.complete().filter(corpus__in=corpora).count(),
    }
    arguments = {"dialog_ids": ids, "corpus_ids": sorted(corpora)}
    return Person(project, "caller", name, sorted(corpora.values()), counts, "", arguments)
