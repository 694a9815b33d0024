"""Imports as jobs, from the command line and from uploads."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.text import get_text_list

from annotation import uploads
from annotation.formats.files import File
from annotation.formats.mapping import Mapping, MappingNeeded
from annotation.importing.imports import import_files
from annotation.models import Import
from dialjury.accounts.models import Project
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress
from dialjury.jobs.running import Cancelled


def import_paths(progress: Progress, *, paths: list[str], **options: Any) -> dict[str, Any]:
    return _result(_import(progress, [Path(path) for path in paths], **options))


def import_upload(progress: Progress, *, stored: list[list[str]], **options: Any) -> dict[str, Any]:
    project, given = Project.objects.get(pk=options["project_id"]), uploads.files_of(stored)
    try:
        record = _import(progress, given, **options)
    except MappingNeeded as question:  # The upload is kept for the job that has the answer.
        assert progress.job is not None
        return {
            "cause": question.cause,
            "preview": question.preview,
            "url": reverse("map_upload", args=[project.slug, progress.job.pk]),
            "action": "Map columns and speakers",
        }
    except InputError as error:
        if not isinstance(error, Cancelled):  # A cancelled job may be started again.
            uploads.delete(stored)
        raise InputError(f"{error} Nothing was imported.") from None
    uploads.delete(stored)
    return _result(record) | {"url": reverse("corpus", args=[project.slug, record.corpus_id])}


def _import(
    progress: Progress,
    given: Sequence[Path | File],
    *,
    project_id: int,
    name: str,
    format_name: str | None,
    mapping: dict[str, Any] | None = None,
) -> Import:
    project, chosen = Project.objects.get(pk=project_id), Mapping(**mapping or {})
    return import_files(
        project, name, given, format_name=format_name, mapping=chosen, progress=progress
    )


def _result(record: Import) -> dict[str, Any]:
    return {
        "dialogs": record.n_dialogs,
        "turns": record.n_turns,
        "answers": record.n_answers,
        "skipped": record.n_skipped,
        "summary": _summary(record),
        "ignored": record.ignored,
    }


def _summary(record: Import) -> str:
    def some(number: int, noun: str) -> str:
        return f"{number:,} {noun}{pluralize(number)}"

    counts = {
        "dialog": record.n_dialogs,
        "answer": record.n_answers,
        "recording": record.n_recordings,
    }
    added = get_text_list([some(n, noun) for noun, n in counts.items() if n], "and")
    sentences = [f"Added {added}."] if added else [] if record.n_updated else ["Nothing was added."]
    if record.n_updated:
        sentences.append(
            f"{some(record.n_updated, 'known dialog')} gained labels, transcripts or answers."
        )
    if record.n_skipped:
        sentences.append(f"Skipped {some(record.n_skipped, 'dialog')} that the corpus already has.")
    if record.n_missing_recordings:
        sentences.append(
            f"The files lack {some(record.n_missing_recordings, 'recording')} that the dialogs "
            "name, or have no WAV, FLAC, MP3 or Ogg under that name; import the dialogs again "
            "together with their audio to add it."
        )
    if record.n_ignored:
        sentences.append(f"Ignored {some(record.n_ignored, 'file')} without dialogs.")
    return " ".join(sentences)
