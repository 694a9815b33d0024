"""The demo project: a corpus, two studies, batches at every stage, and models on their way."""

from collections.abc import Mapping
from decimal import Decimal
from itertools import count, islice
from random import Random
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotation.importing import import_dialogs
from annotation.models import Corpus, Study
from annotation.studies import create_study
from dialjury.accounts.models import Project
from dialjury.accounts.projects import create_project, first_owner
from dialjury.jobs.models import Job
from hits.batches.lifecycle import create_batch
from hits.demo.calls import Truth
from hits.demo.crowd import SimulatedWorker, make_crowd
from hits.demo.generator import generate
from hits.demo.shifts import work_on
from hits.marketplaces.clients import uses_sandbox
from hits.marketplaces.publishing import start_publishing
from hits.models import Batch, Check
from hits.money.review import approve, reject
from hits.quality.authoring import add_attention_checks, add_check, spare_places
from hits.quality.doubts import assess
from scoring.training import start_training
from scoring.trouble.kept import start_counting

CORPUS = "busline"
N_DIALOGS = 600
N_WORKERS = 12
N_AWAITING_REVIEW = 8
N_PLACES_LEFT = 6
N_REJECTED = 3
N_DOUBTFUL = 2
N_GOLD = 6
N_ATTENTION = 2
# Long terms, so that the batches stay open and their work keeps waiting for review.
_TERMS: dict[str, Any] = {"days": 365, "approve_after_days": 30}


@transaction.atomic
def load_demo() -> tuple[Corpus, bool]:
    """The demo's corpus, and whether this call made it. It appears whole or not at all."""
    owner = first_owner()
    User.objects.select_for_update().get(pk=owner.pk)  # Two calls at once load it once.
    project = _demo_project(owner)
    if corpus := project.corpora.filter(name=CORPUS).first():
        return corpus, False

    calls = list(generate(N_DIALOGS))
    truths = {dialog["id"]: truth for dialog, truth in calls}
    corpus = import_dialogs(project, CORPUS, [dialog for dialog, _ in calls]).corpus
    satisfaction = create_study(corpus, "satisfaction", sample=200)
    snippets = create_study(corpus, "miscommunication", sample=50, seed=1)
    _collect(satisfaction, truths, owner, items_per_hit=4, reward=Decimal("0.75"))
    _collect(snippets, truths, owner, items_per_hit=8, reward=Decimal("0.30"))
    for target in ("satisfaction", "task_success"):
        start_training(corpus, target, source=satisfaction.name)
    start_training(corpus, "miscommunication", source=snippets.name)
    start_training(corpus, "asr_error")
    start_counting(corpus, queue=Job.TRAINING)  # Behind the models, whose predictions it counts.
    if uses_sandbox():  # Anywhere else, it would spend real money.
        batch = create_batch(
            satisfaction,
            channel=Batch.Channel.MTURK,
            raters=1,
            items_per_hit=4,
            reward=Decimal("0.75"),
            created_by=owner,
            **_TERMS,
        )
        start_publishing(batch)
    return corpus, True


def _demo_project(owner: User) -> Project:
    """The one called Demo, unless people use that name for a project of their own."""
    for number in count(1):
        name, slug = ("Demo", "demo") if number == 1 else (f"Demo {number}", f"demo-{number}")
        project = Project.objects.filter(slug=slug).first()
        if project is None:
            return create_project(name, owner=owner)
        is_empty = not project.corpora.exists() and not project.studies.exists()
        is_loaded = project.corpora.filter(name=CORPUS, is_simulated=True).exists()
        if is_loaded or (is_empty and project.memberships.filter(user=owner).exists()):
            return project
    raise AssertionError


def _collect(
    study: Study, truths: Mapping[str, Truth], owner: User, *, items_per_hit: int, reward: Decimal
) -> None:
    """Leave a link batch nearly done: open for a visitor, and with work to review."""
    batch = create_batch(
        study,
        channel=Batch.Channel.LINK,
        items_per_hit=items_per_hit,
        reward=reward,
        created_by=owner,
        quality={"review_all": True},
        **_TERMS,
    )
    crowd, rng = make_crowd(N_WORKERS), Random(study.name)
    _add_checks(study, truths, rng)
    n_reviewed = batch.n_places + N_REJECTED - N_AWAITING_REVIEW - N_PLACES_LEFT
    work_on(batch, crowd, truths, n_assignments=n_reviewed, rng=rng)
    assess(batch)
    careless = [member.name for member in crowd if member.guess_rate]
    hasty = batch.assignments.filter(worker__key__in=careless).order_by("pk")
    reject(
        batch,
        batch.assignments.filter(pk__in=list(hasty.values_list("pk", flat=True)[:N_REJECTED])),
        reason="These were answered faster than they can be read.",
        reviewer=owner,
    )
    approve(batch, batch.assignments.all(), reviewer=owner)
    guessers = [member for member in crowd if member.guess_rate]
    work_on(batch, guessers, truths, n_assignments=N_DOUBTFUL, rng=rng)
    work_on(batch, crowd, truths, n_assignments=N_AWAITING_REVIEW - N_DOUBTFUL, rng=rng)
    assess(batch)


def _add_checks(study: Study, truths: Mapping[str, Truth], rng: Random) -> None:
    """Gold from outside the study, answered by a simulated rater without noise."""
    exact = SimulatedWorker("exact", noise=0)
    for dialog, turn in list(islice(spare_places(study, rng), N_GOLD)):
        truth = truths[dialog.key]
        if turn is None:
            expected = {q: v for q, v in exact.rate_dialog(truth, rng).items() if q != "q1"}
        else:
            expected = {"miscommunication": int(turn in truth.problem_turns)}
        add_check(study, (dialog, turn), kind=Check.Kind.GOLD, expected=expected)
    add_attention_checks(study, N_ATTENTION, rng=rng)
