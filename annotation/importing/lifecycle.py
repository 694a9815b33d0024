"""An import's beginning and end: one at a time per corpus, and nothing left of a failed one."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone
from filelock import FileLock, Timeout

from annotation.formats.dialog import MAX_NAME_LENGTH
from annotation.models import Answer, Corpus, Dialog, Import, Item, Recording, Study
from dialjury.accounts.models import Project
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress

KEPT_FOR = timedelta(days=1)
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
    lock = _lock(project.pk, name)
    while not _acquired(lock, wait_seconds=0.5):
        progress(0, 0, "Waiting for another import into this corpus")
    try:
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
    finally:
        lock.release()


@contextmanager
def writing(record: Import) -> Iterator[None]:
    """One short transaction, so that workers' answers never wait long for the database."""
    with transaction.atomic():
        # The lock is only this machine's, so an import on another may have taken over.
        if not Import.objects.filter(pk=record.pk, is_abandoned=False).update(title=record.title):
            raise InputError("Another import into this corpus has started. Try again after it.")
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
    """Only old ones, since a young one may be running on another machine."""
    old = Import.objects.filter(is_complete=False, created_at__lt=timezone.now() - KEPT_FOR)
    for record in old.select_related("corpus"):
        lock = _lock(record.corpus.project_id, record.corpus.name)
        if _acquired(lock, wait_seconds=0):
            try:
                discard(record)
            finally:
                lock.release()


def _lock(project_id: int, name: str) -> FileLock:
    """A file lock, since it ends with its process: a killed import can be repeated at once."""
    digest = hashlib.sha256(f"{project_id}/{name}".encode()).hexdigest()[:16]
    return FileLock(settings.HOME / "locks" / f"import-{digest}.lock")


def _acquired(lock: FileLock, *, wait_seconds: float) -> bool:
    try:
        lock.acquire(timeout=wait_seconds)
    except Timeout:
        return False
    return True
