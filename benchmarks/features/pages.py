"""Pages, and the jobs that they start, in one process: all of Django's stack but no server."""

import time
from functools import partial
from statistics import median

from django.db import connection
from django.test import Client

from benchmarks.features.addresses import addresses
from benchmarks.features.rows import MAX_PAGE_SECONDS, is_wanted, show
from dialjury.accounts.models import Role
from dialjury.accounts.projects import first_owner
from dialjury.accounts.tokens import make_token
from dialjury.jobs import running
from dialjury.jobs.models import Job

N_REPEATS = 3
HAS_NO_PAGE = (403, 404, 405)


def client_for(project):
    """Signed in for the pages, and with a token for the API."""
    _, token = make_token(project, first_owner(), name="benchmark", role=Role.OWNER)
    client = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {token}"})
    client.force_login(first_owner())
    return client


def fetch(client, path):
    return timed(partial(client.get, path))


def timed(send):
    """The status, wall and CPU seconds, and number of queries."""
    queries = []

    def count(execute, *query):
        queries.append(query[0])
        return execute(*query)

    wall, cpu = time.perf_counter(), time.process_time()
    with connection.execute_wrapper(count):
        response = send()
        response.getvalue()
    return response.status_code, time.perf_counter() - wall, time.process_time() - cpu, len(queries)


def run_jobs():
    """Yields each job that was waiting, with its wall and CPU seconds."""
    for pk in list(Job.objects.filter(status=Job.Status.QUEUED).values_list("pk", flat=True)):
        if job := running.claim(pk):
            wall, cpu = time.perf_counter(), time.process_time()
            running.run(job)
            yield job, time.perf_counter() - wall, time.process_time() - cpu


def measure(project, size, options):
    client = client_for(project)
    for name, path in addresses(project).items():
        interface = "API" if name.startswith("api/") else "page"
        if not is_wanted(options, interface, name):
            continue
        status, first, _, _ = fetch(client, path)
        for job, *seconds in run_jobs():
            show(size, "job", job.title, *seconds)
        if status not in HAS_NO_PAGE:
            statuses, walls, cpus, counts = zip(
                *(fetch(client, path) for _ in range(N_REPEATS)), strict=True
            )
            Job.objects.filter(status=Job.Status.QUEUED).delete()  # They were timed above.
            note = f"{counts[-1]} queries; first {1000 * first:,.0f} ms"
            note += "" if statuses[-1] == 200 else f"; HTTP {statuses[-1]}"
            show(size, interface, name, median(walls), median(cpus), note, limit=MAX_PAGE_SECONDS)
