"""Exports for the browser: made on the spot when small, and by a job when large."""

import secrets
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet, Sum
from django.urls import reverse
from django.utils import timezone
from django.utils.text import slugify

from annotation.models import Answer, Corpus, Study
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from dialjury.jobs.queue import Progress, enqueue
from scoring.exports.formats import Format, format_named
from scoring.exports.writing import export_corpus, export_study

# Turns and answers together: about two seconds of work.
MAX_ROWS_AT_ONCE = 300_000
MAX_ANSWERS_AT_ONCE = 20_000
KEPT_FOR = timedelta(days=7)

_JOB, _ANSWERS_JOB = f"{__name__}.store_export", f"{__name__}.store_answers"
_FOLDER = "exports"


def is_large(corpus: Corpus) -> bool:
    dialogs = corpus.dialogs.visible().values("n_turns")[:MAX_ROWS_AT_ONCE]
    n_turns = dialogs.aggregate(n=Sum("n_turns"))["n"] or 0
    if n_turns > MAX_ROWS_AT_ONCE:
        return True
    answers = Answer.objects.filter(study__corpus=corpus)[:MAX_ROWS_AT_ONCE]
    return n_turns + answers.count() > MAX_ROWS_AT_ONCE


def stem_of(name: str) -> str:
    return slugify(name.replace("/", " "), allow_unicode=True)[:60] or "export"


def file_name(corpus: Corpus, format: Format) -> str:
    stem = stem_of(corpus.name)
    is_unmarked = corpus.is_simulated and "simulated" not in stem
    return stem + "-simulated" * is_unmarked + format.download_suffix


def open_export(
    corpus: Corpus, format: Format, *, real_ids: bool, progress: Progress | None = None
) -> BinaryIO:
    """The export as one file that has no name, and so is gone once it is closed."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "export" + format.download_suffix)
        export_corpus(corpus, format, path, real_ids=real_ids, progress=progress)
        return path.open("rb")


def start_export(corpus: Corpus, format: Format, *, real_ids: bool) -> Job:
    return enqueue(
        _JOB,
        project=corpus.project,
        title=f"Export {corpus.name} as {format.title}",
        arguments={"corpus": corpus.pk, "format": format.name, "real_ids": real_ids},
        queue=Job.TRAINING,
        key=f"export {corpus.pk} {format.name} {real_ids}",
    )


def store_export(progress: Progress, *, corpus: int, format: str, real_ids: bool) -> dict[str, Any]:
    found, chosen = Corpus.objects.filter(pk=corpus).first(), format_named(format)
    if found is None:
        raise InputError("The corpus was deleted.")
    with open_export(found, chosen, real_ids=real_ids, progress=progress) as file:
        page = reverse("exports", args=[found.project.slug, found.pk])
        return _stored(file, file_name(found, chosen), page)


def has_many_answers(study: Study) -> bool:
    return study.answers.all()[MAX_ANSWERS_AT_ONCE:].exists()


def name_of_answers(study: Study) -> str:
    return f"{stem_of(study.name)}-answers.csv"


def open_answers(study: Study, progress: Progress | None = None) -> BinaryIO:
    """As `open_export`, for one study's answers as CSV, with pseudonyms."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "answers.csv")
        export_study(study, format_named("csv"), path, real_ids=False, progress=progress)
        return path.open("rb")


def start_answers(study: Study) -> Job:
    return enqueue(
        _ANSWERS_JOB,
        project=study.project,
        title=f"Export the answers of {study.name}",
        arguments={"study_id": study.pk},
        queue=Job.TRAINING,
        key=f"answers {study.pk}",
    )


def store_answers(progress: Progress, *, study_id: int) -> dict[str, Any]:
    study = Study.objects.filter(pk=study_id).first()
    if study is None:
        raise InputError("The study was deleted.")
    with open_answers(study, progress) as file:
        page = reverse("results", args=[study.project.slug, study.pk])
        return _stored(file, name_of_answers(study), page)


def _stored(file: BinaryIO, name: str, page: str) -> dict[str, Any]:
    stored = default_storage.save(f"{_FOLDER}/{secrets.token_hex(16)}", File(file))
    return {
        "file": stored,
        "name": name,
        "size": default_storage.size(stored),
        "summary": "The export is ready to download.",
        "url": page,
    }


def export_jobs(corpus: Corpus) -> QuerySet[Job]:
    return _recent(corpus.project.jobs.filter(function=_JOB, arguments__corpus=corpus.pk))


def answers_jobs(study: Study) -> QuerySet[Job]:
    return _recent(study.project.jobs.filter(function=_ANSWERS_JOB, arguments__study_id=study.pk))


def _recent(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """Those that are under way, or whose file is still kept."""
    kept = jobs.filter(status=Job.Status.DONE, finished_at__gt=timezone.now() - KEPT_FOR)
    return (kept | jobs.filter(status__in=Job.ACTIVE)).order_by("-pk")


def delete_old_exports() -> None:
    # An hour's grace lets a link work for as long as a page shows it.
    before = timezone.now() - KEPT_FOR - timedelta(hours=1)
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(_FOLDER)[1]:
            if default_storage.get_modified_time(f"{_FOLDER}/{name}") < before:
                default_storage.delete(f"{_FOLDER}/{name}")
