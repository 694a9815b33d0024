"""Imports as jobs, from the command line and from uploads."""

from pathlib import Path
from typing import Any

from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.text import get_text_list

from annotation import uploads
from annotation.formats.mapping import Mapping, MappingNeeded
from annotation.importing.imports import import_files
from annotation.models import Import
from dialjury.accounts.models import Project
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress
from dialjury.jobs.running import Cancelled


def import_paths(
    progress: Progress,
    *,
    project_id: int,
    name: str,
    paths: list[str],
    format_name: str | None,
    mapping: dict[str, Any] | None = None,
) -> dict[str, Any]:
    project, given = Project.objects.get(pk=project_id), [Path(path) for path in paths]
    record = import_files(
        project,
        name,
        given,
        format_name=format_name,
        mapping=Mapping(**mapping or {}),
        progress=progress,
    )
    return _result(record)


def import_upload(
    progress: Progress,
    *,
    project_id: int,
    name: str,
    stored: list[list[str]],
    format_name: str | None,
    mapping: dict[str, Any] | None = None,
) -> dict[str, Any]:
    project, given = Project.objects.get(pk=project_id), uploads.files_of(stored)
    try:
        record = import_files(
            project,
            name,
            given,
            format_name=format_name,
            mapping=Mapping(**mapping or {}),
            progress=progress,
        )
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
            "name; import the dialogs again together with their audio to add it."
        )
    if record.n_ignored:
        sentences.append(f"Ignored {some(record.n_ignored, 'file')} without dialogs.")
    return " ".join(sentences)
