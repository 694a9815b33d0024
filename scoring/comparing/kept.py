"""Comparisons for pages: worked out at once for a small corpus, and by a job for a large one."""

import hashlib
import json
from typing import Any
from urllib.parse import urlencode

from django.db.models import Max, Sum
from django.urls import reverse

from annotation.models import Answer, Corpus
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from dialjury.jobs.queue import Progress, enqueue

MAX_DIALOGS_AT_ONCE = 5_000
MAX_ANSWERS_AT_ONCE = 15_000


def comparison_of(corpus: Corpus, options: dict[str, Any]) -> tuple[dict[str, Any], Job | None]:
    """The newest comparison (empty if there is none yet), and the job that updates it, if any."""
    answers = Answer.objects.filter(study__in=corpus.studies.filter(name=options["source"]))
    if not (
        corpus.dialogs.all()[MAX_DIALOGS_AT_ONCE:].exists()
        or answers[MAX_ANSWERS_AT_ONCE:].exists()
    ):
        return _compare(corpus, options), None
    digest = hashlib.sha256(json.dumps(options, sort_keys=True).encode()).hexdigest()
    jobs = corpus.project.jobs.filter(key=f"compare:{corpus.pk}:{digest}").order_by("pk")
    done, last = jobs.filter(status=Job.Status.DONE).last(), jobs.last()
    kept, state = done.result["comparison"] if done else {}, _state_of(corpus)
    if done and done.arguments["state"] == state:
        return kept, None
    if last and last.is_active:
        return kept, last
    if last and last.status == Job.Status.FAILED and last.arguments["state"] == state:
        raise InputError(last.message)
    jobs.exclude(pk__in=[done.pk] if done else []).delete()
    return kept, enqueue(
        f"{__name__}.compare_job",
        project=corpus.project,
        title=f"Compare {corpus.name} by {options['by']}",
        arguments={"corpus_id": corpus.pk, "options": options, "state": state},
        key=f"compare:{corpus.pk}:{digest}",
    )


def compare_job(
    progress: Progress, *, corpus_id: int, options: dict[str, Any], state: list[int]
) -> dict[str, Any]:
    corpus = Corpus.objects.get(pk=corpus_id)
    page = reverse("compare", args=[corpus.project.slug, corpus.pk])
    return {"comparison": _compare(corpus, options), "url": f"{page}?{urlencode(options)}"}


def _compare(corpus: Corpus, options: dict[str, Any]) -> dict[str, Any]:
    from scoring.comparing.computing import compare_corpus  # It loads pandas and SciPy.

    return compare_corpus(corpus, **options)


def _state_of(corpus: Corpus) -> list[int]:
    """Numbers of which one changes whenever a comparison could."""
    return [
        corpus.dialogs.visible().count(),
        corpus.imports.filter(is_complete=True).count(),
        corpus.studies.aggregate(n=Sum("revision"))["n"],
        *corpus.runs.current().aggregate(Sum("pk"), Max("n_imported")).values(),
    ]
