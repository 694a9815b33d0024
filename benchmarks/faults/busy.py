"""Workers keep answering while the site imports a large corpus, exports it and trains on it."""

import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from threading import Event
from typing import Any

from annotation.models import Corpus
from annotation.studies import create_study
from benchmarks.faults.site import corpus_of, lost_or_doubled, running_site
from benchmarks.faults.visitors import Member, Rater, calls
from dialjury.accounts.links import make_sign_in_link
from dialjury.accounts.projects import first_owner
from dialjury.jobs.models import Job
from hits.batches.lifecycle import create_batch
from hits.marketplaces.clients import entry_url
from scoring.exports.downloads import start_export
from scoring.exports.formats import format_named
from scoring.training import start_training

N_RATERS, N_ITEMS, THINKING_SECONDS = 8, 3000, 0.5


def run(*, dialogs: int, seed: int) -> dict[str, Any]:
    study = create_study(corpus_of("rated", N_ITEMS), "satisfaction")
    batch = create_batch(study, channel="link", raters=N_RATERS)
    content, is_over, phases = calls(dialogs, seed=seed), Event(), {}

    def work(rater: Rater) -> None:
        while rater.has_work and not is_over.wait(rater.rng.uniform(0, 2 * THINKING_SECONDS)):
            rater.answer()

    def during(phase: str) -> None:
        print(f"Answering during the {phase}", file=sys.stderr)
        before = [len(rater.waits) for rater in raters]
        while Job.objects.filter(status__in=Job.ACTIVE).exists():
            is_over.wait(0.5)
        phases[phase] = _figures(
            s for r, n in zip(raters, before, strict=True) for s in r.waits[n:]
        )

    with running_site(), ThreadPoolExecutor(N_RATERS) as threads:
        raters = [Rater(entry_url(batch), seed + n) for n in range(N_RATERS)]
        working = [threads.submit(work, rater) for rater in raters]
        try:
            member = Member(make_sign_in_link(first_owner()))
            member.upload("large", content)
            during("import")
            large = Corpus.objects.visible().get(name="large")
            start_export(large, format_named("jsonl"), real_ids=False)
            start_training(large, "satisfaction", source="labels", model="paradise")
            member.upload("second", content)
            during("export and training, with another import")
        finally:
            is_over.set()
        for future in working:
            future.result()
    faults = list(lost_or_doubled(batch, raters))
    faults += [f"{r.n_unanswered} requests got no reply" for r in raters if r.n_unanswered]
    faults += [f"{j.title}: {j.message}" for j in Job.objects.exclude(status=Job.Status.DONE)]
    return {"dialogs": dialogs, "workers": N_RATERS, "during": phases, "faults": faults}


def _figures(seconds: Iterable[float]) -> dict[str, float]:
    waits = sorted(round(1000 * wait) for wait in seconds)
    if not waits:
        return {"answers": 0}
    tail = {"p99_ms": waits[len(waits) * 99 // 100], "longest_ms": waits[-1]}
    return {"answers": len(waits), "median_ms": median(waits), **tail}
