"""Writing an export to a path. Files appear only once all of them are whole."""

import gc
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.utils.module_loading import import_string

from annotation.models import Corpus
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress
from scoring.exports.formats import Format


def export_corpus(
    corpus: Corpus,
    format: Format,
    path: Path,
    *,
    real_ids: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Returns how many of each thing were written, and the `files`.

    A path that ends in `.zip` gets an archive. Otherwise a format of several files fills a folder,
    unless the path ends in its suffix: then it gets the main file, and the others go beside it.
    """
    from scoring.exports.contents import Contents  # Loads NumPy.

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        near = path if path.is_dir() else path.parent  # A rename cannot cross file systems.
        with TemporaryDirectory(prefix=".export-", dir=near) as draft:
            contents = Contents(corpus, real_ids=real_ids, progress=progress)
            with _collecting_paused():
                import_string(format.writer)(contents, Path(draft))
            files = _deliver(sorted(Path(draft).iterdir()), format, path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    return contents.counts | {"files": [str(file) for file in files]}


def _deliver(files: list[Path], format: Format, path: Path) -> list[Path]:
    if path.suffix.lower() == ".zip":
        return [_zipped(files).replace(path)]
    if path.is_dir() or (format.main_file and path.suffix.lower() != format.suffix):
        path.mkdir(exist_ok=True)
        return [file.replace(path / file.name) for file in files]
    main = format.main_file or files[0].name
    return [
        file.replace(path if file.name == main else path.with_name(f"{path.stem}-{file.name}"))
        for file in files
    ]


def _zipped(files: list[Path]) -> Path:
    path = files[0].with_name(".zip")
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for file in files:
            # Opened by name, a member gets a fixed date instead of the file's.
            is_huge = file.stat().st_size > 2**30
            with file.open("rb") as source, archive.open(file.name, "w", force_zip64=is_huge) as to:
                shutil.copyfileobj(source, to)
    return path


@contextmanager
def _collecting_paused() -> Iterator[None]:
    """Parsed dialogs hold no cycles, yet their many dicts keep setting the collector off."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
