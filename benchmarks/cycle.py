"""CPU time of a link worker's cycle, through the whole WSGI stack but without a server.

python -m benchmarks.cycle [N_ITEMS ...]

A cycle fetches an item's page and submits it. It is timed in a new batch and in one that is
nearly done. The items share 200 generated dialogs.
"""

import os
import sys
import tempfile
import time
from io import BytesIO
from typing import Any
from wsgiref.util import setup_testing_defaults

import django
from django.db import transaction

N_CYCLES, N_DIALOGS, RATERS = 300, 200, 3
REPLIES = b"q1=4&q2=5&q3=4&q4=3&q5=7"


def make_batch(project: Any, n_items: int) -> Any:
    from annotation.importing import import_dialogs
    from annotation.models import Item
    from annotation.rows import insert_rows
    from annotation.studies import create_study
    from hits.batches.lifecycle import create_batch
    from hits.demo.generator import generate

    dialogs = (dialog for dialog, _ in generate(N_DIALOGS))
    study = create_study(import_dialogs(project, str(n_items), dialogs).corpus, "satisfaction")
    ids = list(study.items.values_list("dialog_id", flat=True))
    with transaction.atomic():
        rows = [(str(n), ids[n % N_DIALOGS]) for n in range(N_DIALOGS, n_items)]
        insert_rows(Item, ["key", "dialog"], rows, study=study)
    started = time.process_time()
    batch = create_batch(study, channel="link", raters=RATERS)
    print(f"{n_items:>9,} items  create the batch  {time.process_time() - started:6.2f} s")
    return batch


@transaction.atomic
def nearly_finish(batch: Any) -> None:
    """Have others fill every HIT but the last few."""
    from django.utils import timezone

    from annotation.models import Answer
    from annotation.rows import insert_rows, to_json
    from hits.models import Assignment
    from hits.work.answering import worker_named

    last = batch.hits.order_by("-pk")[2 * N_CYCLES].pk
    hits = batch.hits.filter(pk__lte=last)
    bundles, now = list(hits.values_list("pk", "item_ids")), timezone.now()
    done = {"status": "submitted", "submitted_at": now, "expires_at": now, "has_place": True}
    for number in range(RATERS):
        worker = worker_named(batch, f"earlier-{number}")
        rows = [(pk, to_json(ids)) for pk, ids in bundles]
        insert_rows(Assignment, ["hit", "item_ids"], rows, batch=batch, worker=worker, **done)
        items = [(ids[0],) for _, ids in bundles]
        insert_rows(Answer, ["item"], items, study=batch.study, worker=worker, values={"q1": 3})
    hits.update(free_places=0)


def request(application: Any, path: str, body: bytes = b"") -> str:
    """Returns where the reply redirects to."""
    environ = {"PATH_INFO": path, "REQUEST_METHOD": "POST" if body else "GET"}
    environ |= {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
    environ["CONTENT_TYPE"] = "application/x-www-form-urlencoded"
    setup_testing_defaults(environ)
    response = application(environ, lambda status, headers: None)
    response.close()
    assert response.status_code == (303 if body else 200), response.status_code
    return response.get("Location", "")


def cycle_ms(batch: Any, name: str) -> float:
    from django.core.handlers.wsgi import WSGIHandler

    from hits.work.allocation import lease_next
    from hits.work.answering import worker_named
    from hits.work.pages import assignment_path

    application, worker = WSGIHandler(), worker_named(batch, name)
    path = assignment_path(batch, lease_next(batch, worker.pk))
    for number in range(-10, N_CYCLES):
        if number == 0:
            started = time.process_time()
        request(application, path)
        path = request(application, path, REPLIES)
    elapsed = time.process_time() - started
    assert batch.study.answers.filter(worker=worker).count() == N_CYCLES + 10
    return 1000 * elapsed / N_CYCLES


def main(sizes: list[int]) -> None:
    from dialjury.accounts.projects import project_named
    from dialjury.commands import migrate

    migrate()
    for n_items in sizes:
        batch = make_batch(project_named("default"), n_items)
        print(f"{n_items:>9,} items  cycle, new        {cycle_ms(batch, 'first'):6.2f} ms")
        nearly_finish(batch)
        print(f"{n_items:>9,} items  cycle, nearly done{cycle_ms(batch, 'last'):6.2f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"DIALJURY_HOME": home, "DJANGO_SETTINGS_MODULE": "dialjury.settings"}
        os.environ["DATABASE_URL"] = os.environ["REDIS_URL"] = ""
        django.setup()
        main([int(size) for size in sys.argv[1:]] or [1_000, 110_000])
