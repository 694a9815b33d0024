"""Starting the jobs that train and score: when someone asks, and when answers or dialogs come."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from django.db.models import F, Q, Sum

from annotation.models import Corpus
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from dialjury.jobs.queue import enqueue, run_now
from scoring.estimators.registry import AUTO, entry_named
from scoring.estimators.targets import target_named
from scoring.models import Run
from scoring.training.sources import FEEDBACK, source_named

MAX_SEED = 2**31 - 1
# Answers come in streams. Retraining waits to gather them, the longer the more it costs, so that
# it takes at most about a fifth of the training queue's time.
MIN_RETRAINING_DELAY_SECONDS = 20
RETRAINING_DELAY_FACTOR = 4


def start_training(corpus: Corpus, target: str, **options: Any) -> Job:
    """Queue the training. The options are `source`, `model`, `settings`, `seed` and `retrains`."""
    return enqueue(**_training_job(corpus, target, **options), queue=Job.TRAINING)


def train_now(corpus: Corpus, target: str, **options: Any) -> Run:
    """Train in this process, with the options of `start_training`."""
    return Run.objects.get(pk=run_now(**_training_job(corpus, target, **options))["id"])


def _training_job(
    corpus: Corpus,
    target: str,
    *,
    source: str | None = None,
    model: str = AUTO,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    retrains: bool = True,
) -> dict[str, Any]:
    learned = target_named(target)
    settings = entry_named(model, target).check(settings or {})
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"The seed must be from 0 to {MAX_SEED}.")
    chosen = source_named(corpus, learned, source)
    if model == "hybrid" and chosen.comparison == FEEDBACK:  # It would be tested on what it sees.
        raise InputError(
            "The hybrid joins the users' thumbs to ratings, from a study or labels. "
            "To learn from thumbs alone, choose the model auto."
        )
    arguments = {
        "corpus_id": corpus.pk,
        "target": target,
        "study_id": chosen.study.pk if chosen.study else None,
        "comparison": chosen.comparison,
        "requested_model": model,
        "settings": settings,
        "seed": seed,
        "retrains": retrains,
    }
    return {
        "function": "scoring.training.learning.train",
        "project": corpus.project,
        "title": f"Train a model of {learned.noun} on {corpus.name}",
        "arguments": arguments,
        "key": "train:" + hashlib.sha256(json.dumps(arguments).encode()).hexdigest(),
    }


def use_run(run: Run, *, take_over: bool = True) -> Job:
    """Score the dialogs that a model has not scored, and have pages and exports show its scores."""
    return enqueue(
        "scoring.training.predicting.score",
        project=run.corpus.project,
        title=f"Score {run.corpus.name} with model {run.pk}",
        arguments={"run_id": run.pk, "take_over": take_over},
        queue=Job.TRAINING,
        key=f"score:{run.pk}:{take_over}",
    )


def keep_models_fresh() -> None:
    """Queue work for the current models whose study or corpus has grown.

    This polls, so that saving an answer pays nothing for it.
    """
    current = Run.objects.current().select_related("corpus__project").defer("sections")
    for run in current.filter(retrains=True, study__revision__gt=F("revision")):
        enqueue(
            "scoring.training.learning.retrain",
            project=run.corpus.project,
            title=f"Retrain the {run.learns.noun} model of {run.corpus.name}",
            arguments={"run_id": run.pk},
            queue=Job.TRAINING,
            key=f"retrain:{run.pk}",
            delay_seconds=max(MIN_RETRAINING_DELAY_SECONDS, RETRAINING_DELAY_FACTOR * run.seconds),
        )
    n_imported = Sum("corpus__imports__n_dialogs", filter=Q(corpus__imports__is_complete=True))
    for run in current.alias(n_now=n_imported).exclude(n_imported=F("n_now")):
        use_run(run, take_over=False)
