"""Results for pages: kept per revision of the study, and worked out by a job when it is large."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.urls import reverse

from annotation.models import Study
from dialjury.jobs.models import Job
from dialjury.jobs.queue import Progress, job_for
from scoring.models.results import ConsensusBlock, Results
from scoring.results.blocks import ITEMS_PER_BLOCK, ItemConsensus, unpack

# Raise it when a method or the stored form changes: results of another version are ignored.
VERSION = 3
MAX_ANSWERS_AT_ONCE = 1_000  # With five questions, more would not fit into a page's 300 ms.


def results_of(study: Study) -> tuple[Results | None, Job | None]:
    """The newest results, and, if they are behind the answers or missing, the job that is on it."""
    results = _kept(study)
    if results and results.revision >= study.revision:
        return results, None
    if not study.answers.all()[MAX_ANSWERS_AT_ONCE:].exists():
        return _compute(study, Progress()), None
    return results, _job_for(study)


def consensus_for(study: Study, items: Collection[int]) -> dict[int, ItemConsensus]:
    """The consensus on a few neighbouring items, such as one dialog's, by their primary keys.

    On a large study it may be behind the answers, or empty, while a job catches up.
    """
    results = results_of(study)[0] if items else None
    if results is None:
        return {}
    blocks = results.blocks.filter(first_item__lte=max(items), last_item__gte=min(items))
    return {item: row for block in blocks for item, row in unpack(block).items() if item in items}


def worker_quality(study: Study, worker_id: int) -> dict[str, dict[str, Any]]:
    """By measure: `n_answers`, `quality`, `bias` and `noise`, as `scoring.stats.workers` has them.

    On a large study they may be behind, or missing.
    """
    results, found = results_of(study)[0], {}
    for name, columns in results.workers.items() if results else ():
        if worker_id in columns["worker"]:
            row = columns["worker"].index(worker_id)
            found[name] = {figure: column[row] for figure, column in columns.items()}
    return found


def current_results(study: Study, progress: Progress) -> Results:
    """Worked out here and now if they are behind, however large the study."""
    results = _kept(study)
    return results if results and results.revision >= study.revision else _compute(study, progress)


def consensus_from(results: Results, start: int, count: int) -> dict[int, ItemConsensus]:
    """The consensus on `count` of the answered items, skipping the first `start`."""
    first, skip = divmod(start, ITEMS_PER_BLOCK)
    blocks = results.blocks.filter(number__range=(first, (start + count - 1) // ITEMS_PER_BLOCK))
    rows = [row for block in blocks.order_by("number") for row in unpack(block).items()]
    return dict(rows[skip : skip + count])


def update_results(progress: Progress, study_id: int) -> dict[str, Any]:
    study = Study.objects.filter(pk=study_id).first()
    if study is None:
        return {"summary": "The study was deleted."}
    current_results(study, progress)
    return {"url": reverse("results", args=[study.project.slug, study.pk])}


def _kept(study: Study) -> Results | None:
    return Results.objects.filter(study=study, version=VERSION).defer("workers").first()


def _job_for(study: Study) -> Job:
    return job_for(
        "scoring.results.kept.update_results",
        project=study.project,
        title=f"Work out the results of {study.name}",
        arguments={"study_id": study.pk},
        key=f"results:{study.pk}",
    )


def _compute(study: Study, progress: Progress) -> Results:
    from scoring.results.summary import summarise  # It loads pandas and SciPy.

    # The revision was read before the answers, so one that arrives meanwhile outdates the result.
    summary, workers, blocks = summarise(study, progress)
    with transaction.atomic():
        # Two requests may finish together; the study's row makes them take turns.
        Study.with_unfinished.select_for_update(no_key=True).filter(pk=study.pk).exists()
        if (newer := _kept(study)) and newer.revision >= study.revision:
            return newer
        Results.objects.filter(study=study).delete()
        results = Results.objects.create(
            study=study, revision=study.revision, version=VERSION, summary=summary, workers=workers
        )
        for block in blocks:
            block.results = results
        ConsensusBlock.objects.bulk_create(blocks)
    return results
