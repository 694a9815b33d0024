"""The site's processes for a trial, and what every trial checks afterwards."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx
from django.conf import settings

from annotation.formats.files import File
from annotation.importing import import_files
from annotation.models import Corpus
from benchmarks.faults.visitors import Rater, calls, client_for, wait_until
from dialjury.accounts.projects import project_named
from dialjury.supervisor import PARTS, Supervisor, site_processes
from hits.models import Assignment, Batch
from hits.work.tokens import unseal


@contextmanager
def running_site() -> Iterator[Supervisor]:
    commands = site_processes("127.0.0.1", urlsplit(settings.SITE_URL).port or 0, PARTS)
    if settings.REDIS_URL:  # It saves nothing, so a kill loses every message.
        redis = ["redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", str(settings.HOME)]
        port = str(urlsplit(settings.REDIS_URL).port)
        commands = {"redis": [*redis, "--port", port, "--logfile", "redis.log"], **commands}
    supervisor = Supervisor(commands)
    try:
        wait_until(is_up, poll_seconds=0.2)
        yield supervisor
    finally:
        supervisor.stop()


def is_up() -> bool:
    try:
        with client_for(settings.SITE_URL) as client:
            return client.get("/health/").is_success
    except httpx.TransportError:
        return False


def corpus_of(name: str, n_dialogs: int) -> Corpus:
    return import_files(project_named("default"), name, [File.of(name, calls(n_dialogs))]).corpus


def lost_or_doubled(batch: Batch, raters: Iterable[Rater]) -> Iterator[str]:
    """The stored answers must be exactly those that the raters saw acknowledged."""
    assignments = Assignment.objects.filter(batch=batch).in_bulk()
    told: Counter[tuple[object, ...]] = Counter()
    for rater in raters:
        yield from (f"A worker got {error}" for error in rater.errors)
        for path, values in rater.acknowledged.items():
            pk, position = unseal(path.split("/")[-2])
            given = assignments[pk]
            told[given.worker_id, given.item_ids[position], *sorted(values.items())] += 1
    rows = batch.study.answers.counted().values_list("worker", "item", "values")
    stored = Counter((worker, item, *sorted(values.items())) for worker, item, values in rows)
    yield from (f"An acknowledged answer is lost: {answer}" for answer in told - stored)
    yield from (f"An answer is doubled or made up: {answer}" for answer in stored - told)
    taken = Counter(a.hit_id for a in assignments.values() if a.has_place)
    for hit in batch.hits.all():
        if hit.places - hit.free_places != taken[hit.pk]:
            yield f"HIT {hit.pk} has lost count of its places"
