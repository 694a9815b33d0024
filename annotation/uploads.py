"""Uploaded files, kept in storage from the request that brings them to the job that reads them."""

import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from annotation.formats.files import File
from dialjury.errors import InputError

_FOLDER = "uploads"
_KEPT_SECONDS = 7 * 24 * 3600


def store(uploads: Iterable[UploadedFile]) -> list[list[str]]:
    """Each file's own name and its place in storage, to put in a job's arguments."""
    prefix = f"{_FOLDER}/{int(time.time())}-"
    return [[str(f.name), default_storage.save(prefix + uuid.uuid4().hex, f)] for f in uploads]


def files_of(stored: Iterable[list[str]]) -> list[File]:
    files = []
    for name, path in stored:
        if not default_storage.exists(path):
            raise InputError(f"We no longer have {name}. Upload it again.")
        files.append(File(name, default_storage.size(path), partial(default_storage.open, path)))
    return files


def delete(stored: Iterable[list[str]]) -> None:
    for _, path in stored:
        default_storage.delete(path)


def delete_forgotten() -> None:
    """Those whose job was cancelled or crashed, and was never tried again."""
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(_FOLDER)[1]:
            stamp = name.partition("-")[0]
            if stamp.isdigit() and int(stamp) < time.time() - _KEPT_SECONDS:
                default_storage.delete(f"{_FOLDER}/{name}")
