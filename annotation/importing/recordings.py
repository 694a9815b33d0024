"""Copying an import's recordings into storage."""

import hashlib
from collections.abc import Sequence

from django.core.files import File as StoredFile
from django.core.files.storage import default_storage

from annotation.formats.files import File
from annotation.formats.recordings import audio_type
from annotation.importing.lifecycle import writing
from annotation.models import Dialog, Import, Recording
from annotation.rows import chunks
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress

Named = tuple[str, str, File | None]  # A dialog's id, the name that it gives, and that file.


def store_recordings(record: Import, named: Sequence[Named], progress: Progress) -> set[str]:
    """Returns the ids of the dialogs from earlier imports that gain a recording."""
    updated = set()
    copies: dict[str, str] = {}  # By digest, since many turns may play one prompt.
    for number, chunk in enumerate(chunks(named, 200)):
        progress(number * 200, len(named), "Storing the recordings")
        dialogs = Dialog.objects.filter(corpus=record.corpus, key__in={row[0] for row in chunk})
        rows = {key: (pk, by) for key, pk, by in dialogs.values_list("key", "pk", "imported_by")}
        stored = Recording.objects.filter(dialog__in=[pk for pk, _ in rows.values()])
        known = {(r.dialog_id, r.name): r.digest for r in stored}
        added = []
        for key, name, file in chunk:
            pk, imported_by = rows[key]
            if file is None or not (media_type := audio_type(file.start(12))):
                record.n_missing_recordings += (pk, name) not in known
                continue
            digest = _digest(file)
            if (pk, name) in known:
                if known[pk, name] != digest:
                    raise InputError(
                        f"{file.name} differs from the recording “{name}” that the dialog “{key}” "
                        "already has. Use a new id, or a new corpus."
                    )
                continue
            if digest not in copies:
                copies[digest] = _copy(file, f"{record.audio_folder}/{digest}")
            known[pk, name] = digest
            facts = {"media_type": media_type, "digest": digest, "path": copies[digest]}
            added.append(Recording(dialog_id=pk, imported_by=record, name=name, **facts))
            if imported_by != record.pk:
                updated.add(key)
        with writing(record):
            Recording.objects.bulk_create(added)
        record.n_recordings += len(added)
    return updated


def _digest(file: File) -> str:
    with file.open() as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


def _copy(file: File, path: str) -> str:
    with file.opener() as stream:
        content = StoredFile(stream)
        content.size = file.size
        return default_storage.save(path, content)
