"""One import from start to finish."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile

from annotation.formats.dialog import DialogData, validate_dialog
from annotation.formats.files import File
from annotation.formats.mapping import Mapping
from annotation.formats.registry import Reading
from annotation.formats.sources import open_source
from annotation.importing.answers import AnswerWriter
from annotation.importing.dialogs import DialogWriter
from annotation.importing.lifecycle import importing, writing
from annotation.importing.ratings import RatingCollector
from annotation.importing.recordings import Named, store_recordings
from annotation.importing.restoring import Restorer
from annotation.importing.spool import Spool
from annotation.models import Import
from annotation.rows import to_json
from dialjury.accounts.models import Project
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress

MAX_IGNORED_LISTED = 200

Placed = tuple[str, DialogData]


def import_files(
    project: Project,
    name: str,
    given: Sequence[Path | File],
    *,
    format_name: str | None = None,
    mapping: Mapping | None = None,
    progress: Progress | None = None,
) -> Import:
    """Add the dialogs in files, folders and archives to a corpus, which is made if it is new."""
    progress = progress or Progress()
    with open_source(given, mapping) as source:
        reading = Reading(source, format_name)

        def report(n_dialogs: int) -> None:
            progress(reading.n_bytes_read, reading.n_bytes, "Reading the dialogs")

        with importing(project, name, progress) as record:
            reading.prepare = Restorer(record.corpus)
            record.title = ", ".join(entry.name for entry in given[:3])
            record.title += f" and {len(given) - 3:,} more" if len(given) > 3 else ""

            def read() -> Iterator[Placed]:
                yield from reading
                record.n_ignored = len(source.ignored)
                record.ignored = source.ignored[:MAX_IGNORED_LISTED]

            _store(record, read(), report, progress, reading.recordings)
    return record


def import_dialogs(
    project: Project,
    name: str,
    dialogs: Iterable[object],
    *,
    title: str = "",
    progress: Progress | None = None,
) -> Import:
    """The same for dicts in our corpus format. They are checked, and are not changed."""
    progress = progress or Progress()
    with importing(project, name, progress) as record:
        record.title = title
        _store(
            record,
            _checked(dialogs, Restorer(record.corpus)),
            lambda n: progress(n, 0, "Storing the dialogs"),
            progress,
        )
    return record


def _checked(dialogs: Iterable[object], restore: Restorer) -> Iterator[Placed]:
    digest = hashlib.sha256()  # Of all dialogs without an id so far, for want of a file.
    for position, raw in enumerate(dialogs, 1):
        try:
            dialog = validate_dialog(raw)
            if "id" not in dialog:
                digest.update(to_json(dialog).encode())
                dialog["id"] = f"{digest.hexdigest()[:12]}-{position}"
        except InputError as error:
            raise InputError(f"Dialog {position}: {error}") from None
        restore(dialog)
        yield f"Dialog {position}", dialog


def _store(
    record: Import,
    placed: Iterable[Placed],
    report: Callable[[int], None],
    progress: Progress,
    recordings: Sequence[Named] = (),
) -> None:
    """`recordings` may fill up while `placed` is read."""
    with TemporaryFile() as additions, TemporaryFile() as ratings:
        dialogs = DialogWriter(record, Spool(additions))
        collector = RatingCollector(record.corpus, Spool(ratings))
        for place, dialog in placed:
            collector.take(place, dialog)
            if dialogs.add(place, dialog):
                report(dialogs.n_given)
        dialogs.flush()
        if not dialogs.n_given:
            raise InputError("There are no dialogs to import.")
        answers = AnswerWriter(record, collector)
        answers.write(progress)
        with_new_audio = store_recordings(record, recordings, progress)
        record.n_updated = len(dialogs.updated | answers.updated | with_new_audio)
        record.n_skipped = max(0, dialogs.n_given - record.n_dialogs - record.n_updated)
        with writing(record):
            dialogs.commit()
            Import.objects.filter(pk=record.pk).update(is_complete=True)
            answers.commit()
            record.is_complete = True
            record.save()
