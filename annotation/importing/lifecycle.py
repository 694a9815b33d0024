"""An import's beginning and end: one at a time per corpus, and nothing left of a failed one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction

from annotation.formats.dialog import MAX_NAME_LENGTH
from annotation.models import Answer, Corpus, Dialog, Import, Item, Recording, Study
from dialjury.accounts.models import Project
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress
from dialjury.locks import attempt, locked

_N_DELETED_AT_ONCE = 2000


def clean_corpus_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(f"A corpus needs a name of 1 to {MAX_NAME_LENGTH} characters on one line.")
    return name


@contextmanager
def importing(project: Project, name: str, progress: Progress) -> Iterator[Import]:
    """A new, invisible import into the corpus of this name. It is deleted unless it completes."""
    name = clean_corpus_name(name)
    waiting = partial(progress, 0, 0, "Waiting for another import into this corpus")
    # The lock ends with its process, so a killed import can be repeated at once.
    with locked(_lock_name(project.pk, name), waiting):
        for killed in Import.objects.filter(
            corpus__project=project, corpus__name=name, is_complete=False
        ):
            discard(killed)
        with transaction.atomic():
            record = project.corpora.get_or_create(name=name)[0].imports.create()
        try:
            yield record
        finally:
            discard(record)


@contextmanager
def writing(record: Import) -> Iterator[None]:
    """One short transaction, so that workers' answers never wait long for the database."""
    with transaction.atomic():
        # A lost connection loses the lock, and a corpus may be deleted meanwhile.
        if not Import.objects.filter(pk=record.pk, is_abandoned=False).update(title=record.title):
            raise InputError("Another import has taken over, or the corpus was deleted. Try again.")
        yield


def discard(record: Import) -> None:
    """Delete what an incomplete import wrote. A complete one stays."""
    if not Import.objects.filter(pk=record.pk, is_complete=False).update(is_abandoned=True):
        return
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(record.audio_folder)[1]:
            default_storage.delete(f"{record.audio_folder}/{name}")
    for model in (Answer, Item, Recording, Dialog, Study):
        rows = model._base_manager.filter(imported_by=record)
        while pks := list(rows.values_list("pk", flat=True)[:_N_DELETED_AT_ONCE]):
            model._base_manager.filter(pk__in=pks).only("pk").delete()
    with transaction.atomic():
        Import.objects.filter(pk=record.pk).delete()
        Corpus.objects.filter(pk=record.corpus_id, imports=None).delete()


def discard_killed_imports() -> None:
    for record in Import.objects.filter(is_complete=False).select_related("corpus"):
        with attempt(_lock_name(record.corpus.project_id, record.corpus.name)) as is_idle:
            if is_idle:
                discard(record)


def _lock_name(project_id: int, name: str) -> str:
    return f"import {project_id}/{name}"
