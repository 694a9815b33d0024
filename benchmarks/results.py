"""Time a study's results, from the database: python -m benchmarks.results [N_ANSWERS ...]"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import django
import numpy as np

RATERS, WORKERS, BUNDLE = 3, 700, 10


def make_study(project: Any, n_answers: int) -> Any:
    """Seeded answers to the five questions, from workers who take bundles of items."""
    from annotation.models import Answer, Item, Study, Worker
    from annotation.questionnaires import built_in

    rng, n_items = np.random.default_rng(0), n_answers // RATERS
    spec = built_in("satisfaction").to_spec()
    study = Study.objects.create(project=project, name=f"{n_answers} answers", spec=spec)
    items = Item.objects.bulk_create(Item(study=study, key=str(n)) for n in range(n_items))
    workers = Worker.objects.bulk_create(
        Worker(project=project, channel=study.pk, key=str(n)) for n in range(WORKERS)
    )
    crews = [rng.choice(WORKERS, RATERS, replace=False) for _ in range(n_items // BUNDLE + 1)]
    noisy = rng.normal(3, 1, (n_items, 1, 1)) + rng.normal(0, 0.8, (n_items, RATERS, 5))
    replies = noisy.round().clip(1, [5, 5, 5, 5, 7]).astype(int)
    answers = (
        Answer(
            study=study,
            item=item,
            worker=workers[worker],
            values={f"q{number}": reply for number, reply in enumerate(form, 1)},
        )
        for n, item in enumerate(items)
        for worker, form in zip(crews[n // BUNDLE], replies[n].tolist(), strict=True)
    )
    while Answer.objects.bulk_create(islice(answers, 20_000)):
        pass
    return study


def timed(title: str, call: Callable[[], object]) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    print(f"  {title}: {time.perf_counter() - wall:.3f} s, CPU {time.process_time() - cpu:.3f} s")


def measure(sizes: list[int]) -> None:
    from django.test import Client
    from django.urls import reverse

    import scoring.summary  # noqa: F401  (Loading pandas is not what is timed.)
    from dialjury.accounts.projects import first_owner, project_named
    from dialjury.commands import migrate
    from dialjury.jobs.queue import Progress
    from scoring.kept import update_results
    from scoring.results import Answers, consensus_of
    from scoring.stats.report import agreement_report

    migrate()
    project, client = project_named("default"), Client(SERVER_NAME="localhost")
    client.force_login(first_owner())

    def open_page(url: str) -> None:
        assert "Consensus by item" in client.get(url).text

    def agreement(study: Any) -> None:
        answers = Answers(study)
        for name in ("q1", "q2", "q3", "q4", "q5"):
            agreement_report(answers.ratings(answers.measures[name]), weighted=True)

    for n_answers in sizes:
        study = make_study(project, n_answers)
        print(study)
        url = reverse("results", args=[project.slug, study.pk])
        timed("every agreement statistic, five questions", partial(agreement, study))
        timed("the consensus, seven measures", partial(consensus_of, study))
        timed("all that the page shows", partial(update_results, Progress(), study.pk))
        open_page(url)
        timed("the page", partial(open_page, url))
        timed("its last page", partial(open_page, f"{url}?page=999999"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(
            DIALJURY_HOME=home, DJANGO_SETTINGS_MODULE="dialjury.settings", DATABASE_URL=""
        )
        django.setup()
        measure([int(n) for n in sys.argv[1:]] or [33_000, 1_000_000])
