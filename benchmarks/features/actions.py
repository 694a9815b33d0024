"""What people do, once on a page and once through the API, with the jobs that it starts."""

import time
from decimal import Decimal
from functools import partial
from statistics import quantiles

from django.utils import timezone

from benchmarks.features.pages import client_for, run_jobs, timed
from benchmarks.features.rows import MAX_PAGE_SECONDS, is_wanted, show
from dialjury.jobs.models import Job
from dialjury.jobs.queue import Progress
from hits.demo.generator import generate
from hits.models.batches import new_key
from hits.money.debts import debts_of
from hits.work.allocation import lease_next
from hits.work.answering import worker_named
from hits.work.pages import assignment_path
from scoring.trouble.counting import find_trouble
from scoring.trouble.spots import ranked_spots

N_LIVE_CALLS, N_CYCLES = 100, 100
REPLIES = {"q1": 4, "q2": 5, "q3": 4, "q4": 3, "q5": 7}
# The commands time these same jobs.
NOT_RUN = ("annotation.importing.", "annotation.collected.", "scoring.training.")


def measure(project, inputs, size, options):
    client = client_for(project)
    for name, *requests in _actions(client, project, inputs):
        for interface, send in zip(("page", "API"), requests, strict=True):
            if not is_wanted(options, interface, f"do: {name}"):
                continue
            status, wall, cpu, n_queries = timed(send)
            is_refused = status >= 400 or (interface == "page" and status != 302)
            note = f"{n_queries} queries" + f"; FAILED: HTTP {status}" * is_refused
            limit = float("inf") if name.startswith("upload") else MAX_PAGE_SECONDS
            show(size, interface, f"do: {name}", wall, cpu, note, limit=limit)
            for prefix in NOT_RUN if interface == "page" else [""]:
                Job.objects.filter(status=Job.Status.QUEUED, function__startswith=prefix).delete()
            for job, *seconds in run_jobs():
                show(size, "job", job.title, *seconds)
        if name == "publish":
            _repeated(client, project, size, options)


def _actions(client, project, inputs):
    """Each action's name, its page's request and the API's. Later ones rely on the earlier."""
    corpus, study = project.corpora.get(), project.studies.get(name="all")
    batch, run = study.batches.get(), corpus.runs.order_by("pk")[0]
    at_corpus, at_study, at_batch = (
        f"corpora/{corpus.pk}",
        f"studies/{study.pk}",
        f"batches/{batch.pk}",
    )
    waiting = list(batch.assignments.filter(status="submitted").order_by("pk")[:102])
    ids, workers = [a.pk for a in waiting], [a.worker for a in waiting]
    items = list(study.items.order_by("pk")[:2])

    def page(path, **fields):
        return partial(client.post, f"/p/{project.slug}/{path}", fields)

    def api(path, method="post", **body):
        send = getattr(client, method)
        return partial(send, f"/api/v1/{path}", body, content_type="application/json")

    def upload(path, field, file):
        def send():
            with (inputs / file).open("rb") as content:
                return client.post(path, {field: content, "name": "uploaded"})

        return send

    yield (
        "upload a corpus",
        upload(f"/p/{project.slug}/corpora/upload/", "files", "calls.jsonl"),
        upload("/api/v1/corpora", "files", "calls.jsonl"),
    )
    yield (
        "upload answers",
        upload(f"/p/{project.slug}/studies/import/", "file", "answers.csv"),
        upload("/api/v1/studies/imports", "file", "answers.csv"),
    )
    for name, chosen in (
        ("a sample", {"questionnaire": "asr", "sample": 500}),
        ("every dialog", {"questionnaire": "satisfaction"}),
    ):
        yield (
            f"set up a study of {name}",
            page(f"{at_corpus}/new-study/", **chosen),
            api(f"{at_corpus}/studies", **chosen),
        )
    yield (
        "publish",
        page(f"{at_study}/publish/", channel="link", key=new_key()),
        api(f"{at_study}/batches", channel="link", key="k", confirmed_total="0"),
    )
    yield (
        "reject",
        page(f"{at_batch}/review/", action=f"reject:{ids[0]}", reason="Careless"),
        api(f"{at_batch}/review", decision="reject", assignments=ids[1:2], reason="Careless"),
    )
    yield (
        "approve a page of work",
        page(f"{at_batch}/review/", action="approve", assignment=ids[2::2]),
        api(f"{at_batch}/review", decision="approve", assignments=ids[3::2]),
    )
    yield (
        "approve all",
        page(f"{at_batch}/review/", action=f"approve_all:{time.time() * 1000:.0f}"),
        api(f"{at_batch}/approve-all", until=timezone.now().isoformat()),
    )
    bonus = {"worker": workers[2].key, "amount": "1", "reason": "Thanks"}
    yield (
        "grant a bonus",
        page(f"{at_batch}/money/", action="grant", key=new_key(), **bonus),
        api(f"{at_batch}/bonuses", key="k", **bonus),
    )
    entries = batch.ledger.order_by("pk").values_list("pk", flat=True)
    ends = entries[entries.count() // 2], entries.last()
    half, whole = (sum((d.total for d in debts_of(batch, until=n)), Decimal()) for n in ends)
    yield (
        "settle half of what is owed",
        page(f"{at_batch}/money/", action="settle", until=ends[0], total=half),
        api(f"{at_batch}/settle", until=ends[1], confirmed_total=str(whole - half)),
    )
    yield (
        "leave a worker out",
        page(f"{at_study}/workers/{workers[0].pk}/", action="leave_out"),
        api(f"{at_study}/workers/{workers[1].pk}", "patch", is_left_out=True),
    )
    yield (
        "decide an item",
        page(f"{at_study}/disputes/{items[0].pk}/", **{"answer-q1": 4}),
        api(f"{at_study}/items/{items[1].pk}/decision", "put", values={"q1": 4}),
    )
    for kind in ("gold", "attention"):
        yield (
            f"add ten {kind} checks",
            page(f"{at_study}/checks/", action=kind, number=10),
            api(f"{at_study}/checks/generate", kind=kind, number=10),
        )
    total = batch.reward * batch.n_hits * (batch.raters + 2)
    yield (
        "add a rater",
        page(f"{at_batch}/steer/", action="extend", raters=batch.raters + 1),
        api(f"{at_batch}/extend", raters=batch.raters + 2, confirmed_total=str(total)),
    )
    yield "close a batch", page(f"{at_batch}/steer/", action="close"), api(f"{at_batch}/close")
    training = {"target": "task_success", "source": "sample", "model": "auto"}
    yield "train", page(f"{at_corpus}/train/", **training), api(f"{at_corpus}/models", **training)
    find_trouble(Progress(), corpus_id=corpus.pk)
    spot = ranked_spots(corpus.trouble_report)[0].key
    yield (
        "set up a study of a trouble spot",
        page(f"{at_corpus}/trouble/{spot}/"),
        api(f"{at_corpus}/trouble/spots/{spot}/study"),
    )
    snippets = corpus.runs.get(target="miscommunication")
    yield (
        "set up a study of the least sure",
        page(f"models/{snippets.pk}/least-sure/", n_items=20),
        api(f"models/{snippets.pk}/least-sure", n_items=20),
    )
    yield (
        "delete a model",
        page(f"models/{snippets.pk}/remove/"),
        api("deletions", kind="model", id=run.pk),
    )
    callers = corpus.dialogs.order_by("caller").values_list("caller", flat=True).distinct()[:2]
    yield (
        "erase a caller",
        page("members/erase/", kind="caller", name=callers[0], typed=callers[0]),
        api("erasures", kind="caller", name=callers[1], confirm=callers[1]),
    )


def _repeated(client, project, size, options):
    """What a worker or a live system does again and again: the median, the p95 and the first."""

    def report(interface, name, requests):
        if is_wanted(options, interface, f"do: {name}"):
            statuses, walls, cpus, counts = zip(*map(timed, requests), strict=True)
            wall, cpu = quantiles(walls, n=20), quantiles(cpus, n=20)
            note = f"{counts[-1]} queries; p95 {1000 * wall[18]:.0f} ms"
            note += f"; first {1000 * walls[0]:,.0f} ms"
            note += f"; FAILED: HTTP {max(statuses)}" * (max(statuses) >= 400)
            show(size, interface, f"do: {name}", wall[9], cpu[9], note, limit=MAX_PAGE_SECONDS)

    def live(path, **body):
        body |= {"corpus": "calls"}
        return partial(client.post, f"/api/v1/live/{path}", body, content_type="application/json")

    dialogs = [d | {"id": f"live-{d['id']}"} for d, _ in generate(N_LIVE_CALLS, seed=9)]
    report("API", "score a dialog", (live("score", dialog=d) for d in dialogs))
    report("API", "add a dialog", (live("dialogs", dialogs=[d]) for d in dialogs))
    thumbs = (live("feedback", dialog=d["id"], turn=0, feedback=True) for d in dialogs)
    report("API", "add feedback", thumbs)
    report("page", "answer an item", _answering(client, project))


def _answering(client, project):
    batch = project.studies.get(name="all").batches.filter(is_ready=True).latest("pk")
    worker = worker_named(batch, "benchmark")
    for _ in range(N_CYCLES):
        if lease := lease_next(batch, worker.pk):
            yield partial(client.post, assignment_path(batch, lease), REPLIES)
