"""The training job: cross-validate, fit to everything, and score the corpus."""

import time
import uuid
from datetime import timedelta
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils import timezone

from annotation.rows import chunks
from dialjury.jobs.queue import Progress
from scoring.estimators import analyses, refits, validation
from scoring.estimators.files import dump_model
from scoring.estimators.registry import entry_named
from scoring.models import Run
from scoring.models.patterns import patterns_of
from scoring.training import predicting, yardsticks
from scoring.training.barge_in_sections import barge_in_sections
from scoring.training.datasets import dataset_for
from scoring.training.listening import clip_sections, listen_to
from scoring.training.ratings import Ratings, ratings_for
from scoring.training.worst import worst_dialogs

# Of the runs that new answers caused, so many stay. Those that people started always do.
N_RETRAINED_KEPT = 10
ABANDONED_AFTER = timedelta(days=2)
_CHOICES = ("corpus_id", "target", "study_id", "requested_model", "settings", "seed", "retrains")


def train(progress: Progress, **choices: Any) -> dict[str, Any]:
    """The job of `start_training`."""
    run = Run(**choices)
    if progress.job and progress.job.n_attempts > 1:  # An earlier attempt may have all but ended.
        since = run.corpus.runs.complete().filter(created_at__gt=progress.job.created_at)
        for done in since.filter(origin=None).defer("sections"):
            if all(getattr(done, name) == getattr(run, name) for name in _CHOICES):
                return _result(done)
    progress(0, 0, "Reading the ratings")
    return _learn(run, ratings_for(run), progress)


def retrain(progress: Progress, *, run_id: int) -> dict[str, Any]:
    """Train a current model's successor with the same choices, if its ratings have changed."""
    old = Run.objects.current().filter(pk=run_id, retrains=True).first()
    if old is None or old.study is None:
        return {"summary": "This model is no longer retrained."}
    # Noted first, so that a failure is tried again only after further answers.
    Run.objects.filter(pk=old.pk).update(revision=old.study.revision)
    run = Run(**{name: getattr(old, name) for name in _CHOICES}, origin_id=old.origin_id or old.pk)
    ratings = ratings_for(run)
    if ratings.fingerprint == old.fingerprint:
        return {"summary": "The consensus has not changed, so the model stays."}
    result = _learn(run, ratings, progress, instead_of=old)
    retired = Run.objects.complete().filter(origin=run.origin_id, is_current=False)
    for surplus in retired.order_by("-pk")[N_RETRAINED_KEPT:]:
        predicting.delete_run(surplus)
    return result


def _learn(
    run: Run, ratings: Ratings, progress: Progress, *, instead_of: Run | None = None
) -> dict[str, Any]:
    started = time.monotonic()
    entry = entry_named(run.requested_model, run.target)
    run.model, run.revision, run.fingerprint = entry.name, ratings.revision, ratings.fingerprint
    if "patterns" in run.build().get_params(deep=False):
        run.patterns = patterns_of(run.corpus.project)
    estimator = run.build()
    run.clips = listen_to(run.corpus, progress) if estimator.listens else {}
    places, data = dataset_for(run, ratings, estimator, min_examples=entry.min_examples)
    folds = data.folds(seed=run.seed)

    def step(message: str, start: int, end: int) -> validation.Progress:
        return lambda fraction: progress(round(start + fraction * (end - start)), 100, message)

    held_out = validation.out_of_fold(
        estimator, data, folds, progress=step("Cross-validating", 0, 60)
    )
    fitted = validation.fit(estimator, data, progress=step("Fitting to all ratings", 60, 75))
    run.scale, run.n_examples, run.chosen = ratings.scale, int(data.is_rated.sum()), fitted.chosen()
    run.n_folds, run.is_by_caller = int(folds.max()) + 1, data.is_by_caller
    run.metrics = validation.measure(data, held_out)
    run.intervals = validation.intervals(data, held_out, seed=run.seed)
    run.baseline = validation.measure_baseline(data, folds)
    run.paradise = yardsticks.paradise_figures(run, data, folds)
    run.ceiling = yardsticks.ceiling_of(run)
    n_folds = 0 if entry.extra == "neural" else estimator.n_curve_folds
    curve = step("Drawing the learning curve", 75, 85)
    systems = step("Testing on unseen systems", 85, 95)
    fold_of = dict(zip(places, folds.tolist(), strict=True))
    run.sections = [
        *refits.learning_curve(
            estimator, data, folds, held_out, n_folds=n_folds, seed=run.seed, progress=curve
        ),
        *analyses.analyse(data, held_out, run.scale),
        *refits.unseen_systems(estimator, data, held_out, n_folds=n_folds, progress=systems),
        *fitted.explain(),
        *clip_sections(run.clips),
        *barge_in_sections(run, ratings, data, fold_of, held_out),
    ]
    run.rival = yardsticks.rival_figure(
        run, ratings, fold_of, step("Refitting the model in use", 95, 100)
    )
    run.file = default_storage.save(
        f"models/{uuid.uuid4().hex}.skops", ContentFile(dump_model(fitted))
    )
    run.save()
    try:
        rows = predicting.as_rows(places, held_out, out_of_fold=True)
        for chunk in chunks(rows, predicting.N_ROWS_PER_CHUNK):
            predicting.store(run, chunk)
        if not run.is_worse_than_rival:
            predicting.score_the_rest(run, fitted, progress)
        run.sections[:0] = worst_dialogs(run, fitted)
    except BaseException:
        predicting.delete_run(run)
        raise
    Run.objects.filter(pk=run.pk).update(seconds=time.monotonic() - started, sections=run.sections)
    if run.is_worse_than_rival:
        Run.objects.filter(pk=run.pk).update(is_complete=True)
    else:
        predicting.make_current(run, instead_of=instead_of)
    # A killed process leaves its run unfinished.
    unfinished = run.corpus.runs.filter(is_complete=False)
    for abandoned in unfinished.filter(created_at__lt=timezone.now() - ABANDONED_AFTER):
        predicting.delete_run(abandoned)
    return _result(run)


def _result(run: Run) -> dict[str, Any]:
    return {"id": run.pk, "url": reverse("run", args=[run.corpus.project.slug, run.pk])}
