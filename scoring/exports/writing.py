"""Writing an export to a path. Files appear only once all of them are whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.utils.module_loading import import_string

from annotation.models import Corpus, Study
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress
from scoring.exports.formats import Format
from scoring.exports.study import write as write_study


def export_corpus(
    corpus: Corpus,
    format: Format,
    path: Path,
    *,
    real_ids: bool = False,
    table: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Returns how many of each thing were written, and the `files`.

    A path that ends in `.zip` gets an archive. Otherwise a format of several files fills a folder,
    but one that ends in `.csv` or `.parquet` gets a single `table`, by default the ratings.
    """
    from scoring.exports.contents import Contents  # Loads NumPy.

    is_one_table = format.tables and path.suffix.lower() == format.suffix and not path.is_dir()
    if table and not format.tables:
        raise InputError(f"A {format.name} export has no tables to choose from.")
    options: dict[str, Any] = {"seed": seed} if format.name == "datasets" else {}
    if format.tables:
        options["names"] = [table or "ratings"] if table or is_one_table else format.tables
    write = import_string(f"scoring.exports.{format.module}.write")
    with _draft_for(path) as draft:
        contents = Contents(corpus, real_ids=real_ids, progress=progress)
        write(contents, draft, **options)
        is_folder = format.is_folder and not is_one_table
        files = _deliver(sorted(draft.iterdir()), path, is_folder=is_folder)
    return contents.counts | {"files": [str(file) for file in files]}


def export_study(
    study: Study, format: Format, path: Path, *, real_ids: bool, progress: Progress | None = None
) -> dict[str, Any]:
    with _draft_for(path) as draft:
        table = draft / f"answers{format.suffix}"
        write_study(
            study, table, format=format.name, real_ids=real_ids, progress=progress or Progress()
        )
        [file] = _deliver([table], path, is_folder=False)
    return {"answers": study.answers.visible().count(), "files": [str(file)]}


@contextmanager
def _draft_for(path: Path) -> Iterator[Path]:
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise InputError(f"{path} is a device or a pipe. Give the name of a file or folder.")
        path.parent.mkdir(parents=True, exist_ok=True)
        # A rename cannot cross file systems.
        near = path if path.is_dir() else Path(os.path.realpath(path)).parent
        with TemporaryDirectory(prefix=".export-", dir=near) as draft:
            yield Path(draft)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def _deliver(files: list[Path], path: Path, *, is_folder: bool) -> list[Path]:
    if path.suffix.lower() == ".zip":
        files = [_zipped(files)]
    elif path.is_dir() or is_folder:
        path.mkdir(exist_ok=True)
        return [file.replace(path / file.name) for file in files]
    files[0].replace(os.path.realpath(path))  # A link stays, and leads to the new file.
    return [path]


def _zipped(files: list[Path]) -> Path:
    path = files[0].with_name(".zip")
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for file in files:
            # Opened by name, a member gets a fixed date instead of the file's.
            is_huge = file.stat().st_size > 2**30
            with file.open("rb") as source, archive.open(file.name, "w", force_zip64=is_huge) as to:
                shutil.copyfileobj(source, to)
    return path
