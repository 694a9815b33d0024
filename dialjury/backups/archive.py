"""The archive's layout, and making one."""

import json
import os
import sqlite3
import tempfile
import zipfile
from contextlib import closing, suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

from dialjury.errors import InputError
from dialjury.site import all_addresses

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
DATABASE = "database.sqlite3"
SECRET_KEY = "secret_key"  # Pseudonyms and workers' links are derived from it.
ADDRESSES = "addresses"  # Where the site has been: a HIT keeps the one that it was published with.
FILES = "files/"


def back_up(path: Path) -> int:
    """Write the archive while the site runs, and return how many stored files it holds."""
    if connection.vendor != "sqlite" or settings.S3_BUCKET:
        raise InputError(
            "backup is for an embedded site. Use pg_dump and a copy of the bucket for this one."
        )
    if (path.exists() and not path.is_file()) or not path.parent.is_dir():
        raise InputError(f"{path} should be a file in a folder that exists.")
    if path.exists() and not _is_backup(path):
        raise InputError(f"{path} exists and is not a backup. Choose another name.")
    path = Path(os.path.realpath(path))  # A link stays, and leads to the new archive.
    with (
        tempfile.TemporaryDirectory(dir=settings.HOME) as frozen,
        tempfile.TemporaryDirectory(dir=path.parent) as drafts,
    ):
        # Linking before and after the snapshot holds every file that it can refer to, whether
        # the file is deleted or added meanwhile.
        _link_files(Path(frozen))
        _snapshot(Path(frozen, DATABASE))
        _link_files(Path(frozen))
        draft = Path(drafts, "backup.zip")
        draft.touch(mode=0o600)
        n_files = _pack(Path(frozen), draft)
        draft.replace(path)
    return n_files


def _is_backup(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, DATABASE).exists()


def _link_files(frozen: Path) -> None:
    for folder, _, names in os.walk(settings.MEDIA_ROOT):
        target = frozen / FILES / Path(folder).relative_to(settings.MEDIA_ROOT)
        target.mkdir(parents=True, exist_ok=True)
        for name in names:
            with suppress(FileExistsError, FileNotFoundError):
                (target / name).hardlink_to(Path(folder, name))


def _snapshot(target: Path) -> None:
    # VACUUM INTO reads in one transaction, blocks no writer and leaves deleted rows behind.
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=30)) as database:
        database.execute("VACUUM INTO ?", [str(target)])


def _pack(frozen: Path, draft: Path) -> int:
    files = sorted(path for path in frozen.rglob("*") if path.is_file())
    with draft.open("wb") as output:
        with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(MANIFEST, json.dumps({"format_version": FORMAT_VERSION}))
            archive.writestr(SECRET_KEY, settings.SECRET_KEY)
            archive.writestr(ADDRESSES, "\n".join(all_addresses()))
            for file in files:
                archive.write(file, file.relative_to(frozen))
        output.flush()
        os.fsync(output.fileno())
    return len(files) - 1
