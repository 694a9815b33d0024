"""Set up a study: choose dialogs, cut them into items, and put those in a seeded random order."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from hashlib import blake2b
from heapq import nsmallest
from itertools import count
from typing import Any
from uuid import uuid4

from django.db import IntegrityError, transaction
from django.urls import reverse
from django.utils import timezone

from annotation.filters import Filters, dialogs_matching
from annotation.formats.dialog import MAX_NAME_LENGTH, TurnData
from annotation.models import Corpus, Dialog, Item, Study
from annotation.questionnaires import Questionnaire, built_in, from_spec
from annotation.rows import insert_rows, raw_rows
from annotation.snippets import judged_turns
from dialjury.errors import InputError

DIALOGS_PER_READ = 500
ITEMS_PER_COMMIT = 5_000
MAX_DIALOGS_TO_CHOOSE_FROM = 15_000
ABANDONED_AFTER = timedelta(days=1)

Report = Callable[[int, int, str], None]
Place = tuple[str, int, int | None]  # An item's key, its dialog's pk and its turn.


def create_study(
    corpus: Corpus,
    questionnaire: Questionnaire | str,
    *,
    name: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    filters: Filters | None = None,
    progress: Report = lambda done, total, message: None,
) -> Study:
    """A study of the dialogs that pass `filters`, or of `sample` of them, drawn at random.

    A large study is committed in chunks, so call this outside a transaction. It appears whole or
    not at all.
    """
    if isinstance(questionnaire, str):
        questionnaire = built_in(questionnaire)
    name = name_for_study(corpus, questionnaire, name)
    if sample is not None and sample < 1:
        raise InputError("A sample needs at least one dialog.")
    filters = filters or {}
    dialogs = dialogs_matching(corpus, filters, real_ids=True)  # Only requesters set up studies.
    matching = list(raw_rows(dialogs.values_list("key", "pk")))
    if not matching:
        raise InputError("No dialog passes this filter." if filters else "This corpus is empty.")
    lot = partial(_lot, seed)
    chosen = matching if sample is None else nsmallest(sample, matching, key=lot)
    places = list(_places(questionnaire, chosen, progress))
    if not places:
        wanted = "a system turn that answers the user"
        if questionnaire.unit == "turn":
            wanted = f"a {questionnaire.speaker} turn"
        raise InputError(f"None of these dialogs has {wanted}, so there is nothing to ask about.")

    selection = {
        "filters": filters,
        "sample": sample,
        "seed": seed,
        "n_matching": len(matching),
        "n_dialogs": len(chosen),
        # Choosing by system keeps that system's ratings representative; by content does not.
        "is_random": set(filters) <= {"system"},
    }
    return _build(corpus, questionnaire, name, places, selection, progress)


def create_study_of(
    corpus: Corpus,
    questionnaire: Questionnaire,
    chosen: Sequence[tuple[int, int | None]],
    *,
    why: str,
    name: str | None = None,
) -> Study:
    """A study of these items, each a dialog's pk and a turn; `why` says how they were picked."""
    name = name_for_study(corpus, questionnaire, name)
    dialogs = corpus.dialogs.visible().only("key", "corpus").in_bulk({pk for pk, _ in chosen})
    places = [
        (dialogs[pk].key if turn is None else f"{dialogs[pk].key}#{turn}", pk, turn)
        for pk, turn in dict.fromkeys(chosen)
        if pk in dialogs
    ]
    if not places:
        raise InputError("There is nothing here to ask about.")
    selection = {"why": why, "seed": 0, "n_dialogs": len(dialogs), "is_random": False}
    return _build(corpus, questionnaire, name, places, selection, lambda *_: None)


def _lot(seed: int, row: Sequence[Any]) -> bytes:
    # Drawn by id, so that neither the order of import nor Python's version changes a sample.
    return blake2b(f"{seed} {row[0]}".encode(), digest_size=8).digest()


def _build(
    corpus: Corpus,
    questionnaire: Questionnaire,
    name: str,
    places: list[Place],
    selection: dict[str, Any],
    progress: Report,
) -> Study:
    fields = {"spec": questionnaire.to_spec(), "is_simulated": corpus.is_simulated}
    with building(
        name, project=corpus.project, corpus=corpus, selection=selection, **fields
    ) as study:
        _store_items(study, sorted(places, key=partial(_lot, selection["seed"])), progress)
    return study


@contextmanager
def building(name: str, **fields: Any) -> Iterator[Study]:
    """A new study that shows only once the block has filled it, and is deleted if that fails."""
    with hidden_study(**fields) as study:
        yield study
        _reveal(study, name)  # The real name stays free until the study is whole.


@contextmanager
def hidden_study(**fields: Any) -> Iterator[Study]:
    """A place for rows that nobody may see yet. It is deleted if the block fails."""
    _discard_abandoned()
    study = Study.objects.create(name=uuid4().hex, is_ready=False, **fields)
    pk = study.pk
    try:
        yield study
    except BaseException:
        Study.with_unfinished.filter(pk=pk).delete()
        raise


def create_study_job(
    progress: Report, *, corpus_id: int, spec: dict[str, Any], name: str, **selection: Any
) -> dict[str, Any]:
    corpus, questionnaire = Corpus.objects.get(pk=corpus_id), from_spec(spec)
    study = Study.objects.filter(corpus=corpus, name=name).first()
    is_repeat = (
        study is not None
        and study.questionnaire == questionnaire
        and selection.items() <= study.selection.items()
    )
    if study is None or not is_repeat:
        study = create_study(corpus, questionnaire, name=name, progress=progress, **selection)
    return job_result(study)


def job_result(study: Study) -> dict[str, Any]:
    return {"study": study.name, "url": reverse("study", args=[study.project.slug, study.pk])}


def is_slow_to_search(corpus: Corpus) -> bool:
    """Whether choosing among its dialogs takes longer than a page may, and so needs a job."""
    return corpus.dialogs.all()[MAX_DIALOGS_TO_CHOOSE_FROM:].exists()


def name_for_study(corpus: Corpus, questionnaire: Questionnaire, wanted: str | None) -> str:
    """The wanted name if it is free, or without one `CORPUS/QUESTIONNAIRE`, numbered if need be."""
    taken = set(Study.objects.filter(project=corpus.project_id).values_list("name", flat=True))
    if not (name := (wanted or "").strip()):
        stem = f"{corpus.name}/{questionnaire.name}"[:MAX_NAME_LENGTH]
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(name for name in names if name not in taken)
    if name in taken:
        raise _name_is_taken(name)
    return check_study_name(name)


def check_study_name(name: str) -> str:
    if not name or not name.isprintable():
        raise InputError("A study needs a name, on one line.")
    if name.endswith(("/dialogs", "/turns")):
        raise InputError(f"“{name}” is kept for ratings that come inside a corpus. Choose another.")
    if len(name) > Study.MAX_NAME_LENGTH:
        raise InputError(f"A study's name can have at most {Study.MAX_NAME_LENGTH} characters.")
    return name


@transaction.atomic
def delete_study(study: Study) -> None:
    if not study.is_deletable():
        raise InputError("A study that has been published or answered cannot be deleted.")
    study.delete()


def _name_is_taken(name: str) -> InputError:
    return InputError(f"There is already a study named “{name}”. Choose another name.")


def _places(
    questionnaire: Questionnaire, dialogs: list[tuple[str, int]], progress: Report
) -> Iterator[Place]:
    if questionnaire.unit == "dialog":
        yield from ((key, pk, None) for key, pk in dialogs)
        return
    pks = sorted(pk for _, pk in dialogs)
    for start in range(0, len(pks), DIALOGS_PER_READ):
        progress(start, len(pks), "Reading dialogs")
        chunk = Dialog.objects.filter(pk__in=pks[start : start + DIALOGS_PER_READ])
        for pk, dialog in chunk.documents():
            for turn in turns_asked_about(questionnaire, dialog["turns"]):
                yield f"{dialog['id']}#{turn}", pk, turn


def turns_asked_about(questionnaire: Questionnaire, turns: list[TurnData]) -> list[int]:
    if questionnaire.unit == "snippet":
        return judged_turns(turns)
    return [n for n, turn in enumerate(turns) if questionnaire.speaker in (None, turn["speaker"])]


def _store_items(study: Study, places: list[Place], progress: Report) -> None:
    for start in range(0, len(places), ITEMS_PER_COMMIT):
        progress(start, len(places), "Storing items")
        chunk = enumerate(places[start : start + ITEMS_PER_COMMIT], start)
        rows = [(position, *place) for position, place in chunk]
        with transaction.atomic():
            insert_rows(Item, ["position", "key", "dialog", "turn"], rows, study=study)


def _reveal(study: Study, name: str) -> None:
    study.name, study.is_ready = name, True
    try:
        with transaction.atomic():
            study.save(update_fields=["name", "is_ready"])
    except IntegrityError:
        raise _name_is_taken(name) from None


def _discard_abandoned() -> None:
    """Remove what a killed process left half made."""
    long_ago = timezone.now() - ABANDONED_AFTER
    Study.with_unfinished.filter(is_ready=False, created_at__lt=long_ago).delete()
