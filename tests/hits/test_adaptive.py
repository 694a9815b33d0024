from collections import Counter
from decimal import Decimal

import pytest

from hits.batches.adaptive import start_due_rounds
from hits.batches.budget import committed
from hits.batches.lifecycle import create_batch
from hits.work.allocation import lease_next
from hits.work.answering import save_reply, worker_named
from scoring.results.kept import results_of
from tests.hits.crowds import make_study

N_ITEMS, N_DISPUTED = 24, 4


@pytest.fixture
def study(project):
    return make_study(project, N_ITEMS, "miscommunication")


def run(batch, run_jobs):
    """Workers agree on most items, and split evenly on the first few. Gives answers per item."""
    items = list(batch.study.items.order_by("pk").values_list("pk", flat=True))
    for number in range(8):
        batch.refresh_from_db()
        worker = worker_named(batch, f"w{number}")
        while lease := lease_next(batch, worker.pk):
            place = items.index(lease.item_ids[0])
            vote = (place + number) % 2 if place < N_DISPUTED else place % 2
            save_reply(lease, 0, {"miscommunication": vote})
        start_due_rounds()
        assert {job.status for job in run_jobs()} <= {"done"}
    counts = Counter(batch.study.answers.counted().values_list("item", flat=True))
    return [counts[item] for item in items]


def test_only_unsure_items_get_more_raters_and_agreement_ignores_those(study, run_jobs):
    batch = create_batch(study, channel="link", raters=2, max_raters=4)
    counts = run(batch, run_jobs)
    assert set(counts[:N_DISPUTED]) <= {3, 4} and set(counts[N_DISPUTED:]) == {2}
    assert study.answers.filter(is_extra=False).count() == 2 * N_ITEMS
    study.refresh_from_db()
    assert f"'n_extra': {sum(counts) - 2 * N_ITEMS}" in str(results_of(study)[0].summary)
    start_due_rounds()
    assert not run_jobs()


def test_further_raters_stop_at_the_budget(study, run_jobs):
    budget = Decimal(2 * N_ITEMS + 3)
    terms = {"reward": Decimal(1), "budget": budget}
    batch = create_batch(study, channel="link", raters=2, max_raters=5, **terms)
    assert sum(run(batch, run_jobs)) == committed(batch) == budget
