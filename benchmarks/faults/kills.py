"""SIGKILL the web server, a Celery worker or Redis at seeded moments, then audit the books.

Each kill begins an activity, waits until it is under way, and strikes a seeded moment later. The
next one does not wait for the recovery, so that kills also hit what earlier ones interrupted.
"""

import html
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal
from itertools import product
from random import Random
from threading import Event
from typing import Any

import httpx
from django.conf import settings
from django.db.models import Count, F, Sum

from annotation.models import Answer, Corpus, Dialog
from annotation.studies import create_study
from benchmarks.faults.site import corpus_of, is_up, lost_or_doubled, running_site
from benchmarks.faults.visitors import (
    Member,
    Rater,
    calls,
    client_for,
    form_in,
    ratings,
    wait_until,
)
from dialjury.accounts.links import make_sign_in_link
from dialjury.accounts.projects import first_owner
from dialjury.jobs.models import Job
from dialjury.jobs.queue import Progress
from dialjury.supervisor import Supervisor
from hits.batches.lifecycle import create_batch
from hits.marketplaces.clients import entry_url
from hits.marketplaces.publishing import outdated_hits, publish_batch, start_publishing
from hits.marketplaces.sync import start_sync, sync_batch, unsent_decisions
from hits.models import Batch, Hit, LedgerEntry
from hits.models.batches import new_key
from hits.money.earnings import grant_bonus
from hits.money.review import approve
from hits.sandbox import models as sandbox
from scoring.training import start_training

ACTIVITIES = ("importing", "publishing", "answering", "paying", "training")
VICTIMS = ("web", "worker", "redis")
N_IMPORTED, N_PUBLISHED, N_PAID, N_TRAINED, N_RATERS = 1200, 12, 3, 600, 3
MAX_DELAY_SECONDS, MAX_OUTAGE_SECONDS = 0.25, 0.5

IsUnderWay = Callable[[], bool]


def run(*, kills: int, seed: int) -> dict[str, Any]:
    rng, plan = Random(seed), []
    while len(plan) < kills:
        # Every five kills meet each activity, and every fifteen each pair.
        pairs = [
            (a, VICTIMS[(n + k) % 3]) for k, (n, a) in product(range(3), enumerate(ACTIVITIES))
        ]
        plan += [p for k in range(0, 15, 5) for p in rng.sample(pairs[k : k + 5], 5)]
    with running_site() as site, ThreadPoolExecutor(N_RATERS) as threads:
        trial, n_under_way = Trial(site, threads, seed), 0
        try:
            for number, (activity, victim) in enumerate(plan[:kills], 1):
                print(f"Kill {number}: {victim}, while {activity}", file=sys.stderr)
                delay, outage = (
                    rng.uniform(0, MAX_DELAY_SECONDS),
                    rng.uniform(0, MAX_OUTAGE_SECONDS),
                )
                n_under_way += trial.strike(activity, victim, delay, outage)
        finally:
            trial.is_over.set()
        trial.let_settle()
        faults = list(trial.audit())
    jobs = Job.objects.all()
    return {
        "kills": kills,
        "kills_while_under_way": n_under_way,
        "answers_acknowledged": sum(len(rater.acknowledged) for rater in trial.raters),
        "uploads_acknowledged": sum(trial.uploads.values()),
        "hits_published": Hit.objects.exclude(remote_id="").count(),
        "payments": LedgerEntry.objects.count(),
        "models": trial.corpus.runs.complete().count(),
        "jobs": dict(Counter(jobs.values_list("status", flat=True))),
        "jobs_started_again": jobs.filter(n_attempts__gt=1).count(),
        "visible_failures": [f"{j.title}: {j.message}" for j in jobs.filter(status="failed")],
        "faults": faults,
    }


class Trial:
    def __init__(self, site: Supervisor, threads: ThreadPoolExecutor, seed: int) -> None:
        self.site, self.threads, self.rng = site, threads, Random(seed)
        self.corpus = corpus_of("calls", N_TRAINED)
        self.link = create_batch(create_study(self.corpus, "satisfaction"), channel="link")
        self.raters = [Rater(entry_url(self.link), seed + n) for n in range(N_RATERS)]
        self.member = Member(make_sign_in_link(first_owner()))
        self.file = calls(N_IMPORTED)
        self.uploads: dict[str, bool] = {}  # Whether each was acknowledged.
        self.trainings: list[Job] = []
        self.n_paid = 0
        self.pending: list[Future[None]] = []
        self.is_over = Event()

    def strike(self, activity: str, victim: str, delay: float, outage: float) -> bool:
        """Returns whether the activity was still under way."""
        self.is_over.clear()
        is_under_way = getattr(self, activity)(victim)
        time.sleep(delay)
        name = "training" if (activity, victim) == ("training", "worker") else victim
        was_under_way, process = is_under_way(), self.site.processes[name]
        process.kill()
        process.wait()
        time.sleep(outage)
        self.site.revive()
        self.is_over.set()
        wait_until(is_up, poll_seconds=0.2)
        while self.pending:
            self.pending.pop().result()
        return was_under_way

    def importing(self, victim: str) -> IsUnderWay:
        name = f"upload-{len(self.uploads)}"
        self.uploads[name] = False

        def upload() -> None:
            with suppress(httpx.TransportError):
                self.uploads[name] = self.member.upload(name, self.file).status_code == 302

        jobs = Job.objects.filter(title=f"Import into {name}")
        if victim == "web":  # Its part is the upload.
            self.pending.append(sending := self.threads.submit(upload))
            return lambda: not sending.done() or jobs.get().is_active
        upload()
        return _once_running(jobs.get())

    def publishing(self, victim: str) -> IsUnderWay:
        job = start_publishing(self._marketplace_batch(N_PUBLISHED))
        assert job
        return _once_running(job)

    def answering(self, victim: str) -> IsUnderWay:
        def work(rater: Rater) -> None:
            while rater.has_work and not self.is_over.is_set():
                rater.answer()

        warm = len(self.raters[0].acknowledged) + 5
        self.pending += [self.threads.submit(work, rater) for rater in self.raters]
        wait_until(lambda: len(self.raters[0].acknowledged) >= warm or self.pending[0].done())
        return lambda: all(rater.has_work for rater in self.raters)

    def paying(self, victim: str) -> IsUnderWay:
        batch = self._marketplace_batch(N_PAID)
        publish_batch(Progress(), batch_id=batch.pk)
        workers = [f"AWORKER{hit.pk}" for hit in batch.hits.all()]
        for hit, worker in zip(batch.hits.all(), workers, strict=True):
            _do_hit(hit, worker, self.rng)
        sync_batch(Progress(), batch_id=batch.pk)
        self.n_paid += approve(batch, batch.assignments.all(), reviewer=first_owner())
        for worker in workers:
            bonus = {"amount": Decimal("0.25"), "reason": "Thank you", "key": new_key()}
            grant_bonus(batch, worker=worker, by=None, **bonus)
        _once_running(start_sync(batch))
        return lambda: batch.ledger.exclude(status=LedgerEntry.Status.PAID).exists()

    def training(self, victim: str) -> IsUnderWay:
        choices = {"source": "labels", "model": "paradise", "seed": len(self.trainings)}
        self.trainings.append(start_training(self.corpus, "satisfaction", **choices))
        return _once_running(self.trainings[-1])

    def _marketplace_batch(self, n_hits: int) -> Batch:
        study = create_study(self.corpus, "satisfaction", sample=n_hits)
        terms = {"raters": 1, "items_per_hit": 1, "quality": {"review_all": True}}
        return create_batch(study, channel="mturk", reward=Decimal("0.10"), **terms)

    def let_settle(self) -> None:
        """Nobody helps: the schedule must resend, resume and pay by itself."""

        def is_settled() -> bool:
            batches = Batch.objects.filter(channel="mturk")
            return not (
                Job.objects.filter(status__in=Job.ACTIVE).exists()
                or LedgerEntry.objects.exclude(status=LedgerEntry.Status.PAID).exists()
                or any(outdated_hits(b).exists() or unsent_decisions(b).exists() for b in batches)
            )

        with suppress(TimeoutError):  # The audit says what is left.
            wait_until(is_settled, poll_seconds=1)

    def audit(self) -> Iterator[str]:
        yield from lost_or_doubled(self.link, self.raters)
        yield from self._audit_jobs()
        yield from self._audit_marketplace()

    def _audit_jobs(self) -> Iterator[str]:
        for job in Job.objects.exclude(status=Job.Status.DONE):
            if job.is_active or not job.message or "on our side" in job.message:
                yield f"The job “{job.title}” is {job.status}: {job.message}"
        for name, is_acknowledged in self.uploads.items():
            status = list(Job.objects.filter(arguments__name=name).values_list("status", flat=True))
            corpora = Corpus.objects.visible().filter(name=name)
            found = (
                Dialog.objects.filter(corpus__in=corpora).count(),
                Answer.objects.filter(study__corpus__in=corpora).count(),
            )
            n_due = N_IMPORTED * (status == [Job.Status.DONE])
            if found != (n_due, n_due) or (is_acknowledged and len(status) != 1):
                yield f"{name} has {found} dialogs and answers after the jobs {status}"
        for seed, job in enumerate(self.trainings):
            job.refresh_from_db()
            n_runs = self.corpus.runs.complete().filter(seed=seed).count()
            if n_runs != (job.status == Job.Status.DONE):
                yield f"Training {seed} is {job.status}, and left {n_runs} models"
        for model in self.corpus.runs.complete().annotate(n=Count("predictions")):
            if model.n != N_TRAINED:
                yield f"Model {model.pk} has {model.n} predictions"

    def _audit_marketplace(self) -> Iterator[str]:
        ours = Hit.objects.filter(batch__channel="mturk").select_related("batch")
        here = Counter((hit.key, hit.remote_id, hit.places) for hit in ours)
        there = Counter(sandbox.Hit.objects.values_list("annotation", "code", "places"))
        yield from (
            f"A HIT is unpublished or doubled: {h}" for h in (here - there) + (there - here)
        )
        paid = LedgerEntry.objects.filter(status=LedgerEntry.Status.PAID)
        counts = {
            "answers": Answer.objects.filter(worker__channel="mturk").count(),
            "rewards paid here": paid.filter(is_bonus=False).count(),
            "bonuses paid here": paid.filter(is_bonus=True).count(),
            "approvals there": sandbox.Assignment.objects.filter(status="Approved").count(),
            "bonuses there": sandbox.Bonus.objects.count(),
        }
        yield from (
            f"{n} {what}, not {self.n_paid}" for what, n in counts.items() if n != self.n_paid
        )
        booked = paid.aggregate(n=Sum(F("amount") + F("fee"), default=0))["n"]
        spent = sandbox.Account.objects.aggregate(n=Sum("spent", default=0))["n"]
        if round(booked - spent, 2):
            yield f"The ledger has paid {booked}, and the marketplace {spent}"


def _once_running(job: Job) -> IsUnderWay:
    row = Job.objects.filter(pk=job.pk)
    wait_until(lambda: not row.filter(status=Job.Status.QUEUED).exists(), poll_seconds=0.03)
    return row.filter(status__in=Job.ACTIVE).exists


def _do_hit(hit: Hit, worker: str, rng: Random) -> None:
    with client_for(settings.SITE_URL) as client:
        client.follow_redirects = True
        who = {"key": settings.SANDBOX_WORKER_KEY, "worker": worker}
        page = client.post(f"/sandbox/hits/{hit.remote_id}/accept/", params=who)
        (frame,) = re.findall(r'<iframe [^>]*src="([^"]+)"', page.text)
        page = client.get(html.unescape(frame))
        for fields in (ratings(rng), {}):
            action, hidden = form_in(page)
            page = client.post(action, data=hidden | fields).raise_for_status()
