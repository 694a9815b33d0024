"""Importing an uploaded table of answers."""

from typing import Any

from django.urls import reverse

from annotation import uploads
from annotation.collected.storing import import_answers
from annotation.formats.answers import Layout, read_answers
from annotation.questionnaires import from_spec
from dialjury.accounts.models import Project
from dialjury.jobs.queue import Progress


def import_upload(
    progress: Progress,
    *,
    project_id: int,
    name: str,
    stored: list[list[str]],
    layout: dict[str, Any],
    corpus_id: int | None,
    spec: dict[str, Any] | None,
    scale: str,
) -> dict[str, Any]:
    project = Project.objects.get(pk=project_id)
    progress(0, 0, "Reading the answers")
    result = import_answers(
        project,
        name,
        read_answers(uploads.files_of(stored)[0], Layout(**layout)),
        corpus=project.corpora.get(pk=corpus_id) if corpus_id else None,
        questionnaire=from_spec(spec) if spec else None,
        scale=scale,
        progress=progress,
    )
    uploads.delete(stored)
    return result | {"url": reverse("results", args=[project.slug, result["study"]])}
