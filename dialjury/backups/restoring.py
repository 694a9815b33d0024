"""Loading an archive into an empty site, on SQLite or PostgreSQL."""

import json
import os
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, connections, transaction
from django.db.migrations.loader import MigrationLoader

from dialjury.accounts.models import Project
from dialjury.backups.archive import (
    ADDRESSES,
    DATABASE,
    FILES,
    FORMAT_VERSION,
    MANIFEST,
    SECRET_KEY,
)
from dialjury.errors import InputError
from dialjury.site import remember_former_addresses

_NEWER = "This backup is from a newer DialJury. Upgrade, then restore it."


def restore(path: Path) -> int:
    """Returns how many stored files came back. The database is loaded last, all or nothing."""
    _check_empty()
    with tempfile.TemporaryDirectory(dir=settings.HOME) as scratch:
        folder = Path(scratch)
        _unpack(path, folder)
        secret_key = (folder / SECRET_KEY).read_text()
        if os.environ.get("DIALJURY_SECRET_KEY") not in (None, "", secret_key):
            raise InputError(
                f"Set DIALJURY_SECRET_KEY to the content of “{SECRET_KEY}” in the archive. With"
                " another key, pseudonyms would change and workers' links would stop working."
            )
        _migrate(folder / DATABASE)
        n_files = _store_files(folder / FILES)
        if (folder / ADDRESSES).exists():
            remember_former_addresses((folder / ADDRESSES).read_text().split())
        (folder / SECRET_KEY).chmod(0o600)
        (folder / SECRET_KEY).replace(settings.HOME / SECRET_KEY)
        with closing(sqlite3.connect(folder / DATABASE)) as source:
            if connection.vendor == "sqlite":
                source.backup(connection.connection)
            else:
                _copy_to_postgres(source)
    return n_files


def _check_empty() -> None:
    """What `serve` makes by itself, an owner and a project with nothing in it, may be replaced."""
    owned = [field for field in Project._meta.get_fields() if field.one_to_many]
    has_work = any(
        Project.objects.filter(**{f"{field.name}__isnull": False}).exists()
        for field in owned
        if field.name != "memberships"
    )
    if has_work or User.objects.count() > 1:
        raise InputError(
            "This site already holds data. Restore into a new DIALJURY_HOME or an empty database."
        )


def _unpack(path: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            if json.loads(archive.read(MANIFEST))["format_version"] > FORMAT_VERSION:
                raise InputError(_NEWER)
            archive.getinfo(DATABASE)
            archive.getinfo(SECRET_KEY)
            archive.extractall(folder)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, json.JSONDecodeError):
        raise InputError(f"{path} is not a whole DialJury backup.") from None


def _migrate(database: Path) -> None:
    embedded = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(database), "OPTIONS": {}}
    connections.settings["archive"] = connection.settings_dict | embedded
    try:
        loader = MigrationLoader(connections["archive"])
        if set(loader.applied_migrations) - set(loader.disk_migrations):
            raise InputError(_NEWER)
        call_command("migrate", database="archive", verbosity=0, skip_checks=True)
    finally:
        connections["archive"].close()
        del connections["archive"], connections.settings["archive"]


def _store_files(folder: Path) -> int:
    files = [path for path in folder.rglob("*") if path.is_file()]
    for path in files:
        name = path.relative_to(folder).as_posix()
        default_storage.delete(name)  # Left by a restore that was cut off.
        with path.open("rb") as content:
            default_storage.save(name, File(content))
    return len(files)


@transaction.atomic
def _copy_to_postgres(source: sqlite3.Connection) -> None:
    """PostgreSQL reads SQLite's own spellings of times, booleans, decimals and JSON."""
    models = apps.get_models(include_auto_created=True)
    quoted = connection.ops.quote_name
    with connection.cursor() as cursor:
        cursor.execute(f"TRUNCATE {', '.join(quoted(m._meta.db_table) for m in models)}")
        for model in models:
            table = quoted(model._meta.db_table)
            columns = ", ".join(quoted(str(f.column)) for f in model._meta.local_concrete_fields)
            with cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in source.execute(f"SELECT {columns} FROM {table}"):
                    copy.write_row(row)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
        cursor.execute("ANALYZE")
