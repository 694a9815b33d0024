"""The job that finds a corpus's trouble spots. This module loads pandas."""

from array import array
from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd
from django.db import transaction
from django.urls import reverse

from annotation.models import Corpus
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress
from scoring.estimators.targets import TARGETS
from scoring.features.date.entities import prompt_pattern
from scoring.models.trouble import TroubleReport, TroubleSpot
from scoring.training.predicting import documents
from scoring.training.ratings import ratings_in
from scoring.training.sources import sources_of
from scoring.trouble.kept import VERSION, stamp_of
from scoring.trouble.kinds import KINDS

MAX_SYSTEMS = 30
MAX_SPOTS = 100  # Per system: by each kind, and by all together.
MAX_PLACES = 200  # Per spot and kind.
MAX_PERIODS = 16
MAX_PROMPT_CHARACTERS = 500
# What people found beats a model's guess, unless it leaves out more than a tenth of the turns.
MIN_COVERAGE = 0.9
_PERIODS = {"D": "%d %b %Y", "W": "Week of %d %b %Y", "M": "%b %Y", "Y": "%Y"}
_VERDICT = np.dtype([("dialog", int), ("turn", int), ("flag", int), ("sureness", float)])


def find_trouble(progress: Progress, *, corpus_id: int) -> dict[str, Any]:
    corpus = Corpus.objects.filter(pk=corpus_id).first()
    if corpus is None:
        return {"summary": "The corpus was deleted."}
    stamp = stamp_of(corpus)  # First, so that a change meanwhile outdates the report.
    sources, verdicts = {}, []
    for kind in KINDS:
        progress(0, 0, f"Reading the {KINDS[kind].title}")
        if found := _verdicts(corpus, kind):
            sources[kind] = found[0]
            verdicts.append(pd.DataFrame(found[1]).assign(kind=kind))
    report = TroubleReport(
        corpus=corpus, version=VERSION, stamp=stamp, sources=sources, periods=[], totals={}
    )
    spots = list(_spots(report, pd.concat(verdicts), progress)) if verdicts else []
    with transaction.atomic():
        Corpus.objects.select_for_update(no_key=True).filter(pk=corpus.pk).exists()
        TroubleReport.objects.filter(corpus=corpus).delete()
        report.save()
        TroubleSpot.objects.bulk_create(spots)
    return {"url": reverse("trouble", args=[corpus.project.slug, corpus.pk])}


def _verdicts(corpus: Corpus, kind: str) -> tuple[dict[str, Any], np.ndarray] | None:
    """Those of one source, never a mix: the fullest that people gave, or the model in use."""
    target, offers = TARGETS[kind], []
    for source in sources_of(corpus, target):
        if source.comparison in target.comparisons[1:]:
            continue
        try:
            by_place = ratings_in(corpus, source, target).by_place
        except InputError:  # Odd labels of one kind must not hide the other kinds.
            continue
        rated = ((*at, r.value, r.weight) for at, r in by_place.items() if not r.is_doubtful)
        offers.append(({"phrase": source.phrase}, np.fromiter(rated, _VERDICT)))
    best = max(offers, key=lambda offer: len(offer[1]), default=None)
    run = corpus.runs.current().filter(target=kind).defer("sections").first()
    if run and (best is None or len(best[1]) < MIN_COVERAGE * run.predictions.count()):
        rows = run.predictions.values_list("dialog", "turn", "value", "probability")
        predicted = np.fromiter(rows.iterator(10_000), _VERDICT)
        return {"phrase": f"model {run.pk}", "run": run.pk}, predicted
    return best if best and len(best[1]) else None


class _Prompts:
    """The pattern that accounts for each turn: a system turn's own, a user turn's last prompt's."""

    def __init__(self, corpus: Corpus, progress: Progress) -> None:
        pks = list(corpus.dialogs.visible().order_by("pk").values_list("pk", flat=True))
        number_of, self.examples = {"": 0}, [""]
        patterns, is_prompt, dialogs = array("q"), array("b"), []
        for done, (pk, dialog) in enumerate(documents(pks)):
            if done % 2000 == 0:
                progress(done, len(pks), "Grouping the prompts")
            dialogs.append((pk, len(patterns), dialog.get("system", ""), dialog.get("started_at")))
            number = 0
            for turn in dialog["turns"]:
                if turn["speaker"] == "system":
                    text = turn["text"][:MAX_PROMPT_CHARACTERS]
                    pattern = prompt_pattern(text, turn.get("acts", ())) or text.strip()
                    number = number_of.setdefault(pattern, len(number_of))
                    if number == len(self.examples):
                        self.examples.append(text)
                patterns.append(number)
                is_prompt.append(turn["speaker"] == "system")
        self.names, self.of_turn = list(number_of), np.array(patterns)
        self.is_prompt = np.array(is_prompt, dtype=bool)
        self.dialogs = pd.DataFrame(dialogs, columns=["dialog", "start", "system", "started_at"])

    def n_uses(self, system: str) -> np.ndarray:
        lengths = np.diff(self.dialogs["start"], append=len(self.of_turn))
        is_own = (self.dialogs["system"] == system).to_numpy().repeat(lengths) | (not system)
        return np.bincount(self.of_turn[self.is_prompt & is_own], minlength=len(self.names))


def _periods(started_at: pd.Series) -> tuple[list[str], np.ndarray]:
    """The titles of the shortest periods that are few enough, and each dialog's, or -1."""
    days = pd.to_datetime(started_at.astype("string").str[:10], format="%Y-%m-%d", errors="coerce")
    unit = next((u for u in _PERIODS if days.dt.to_period(u).nunique() <= MAX_PERIODS), "Y")
    numbers, periods = pd.factorize(days.dt.to_period(unit), sort=True)
    return [period.asfreq("D", "start").strftime(_PERIODS[unit]) for period in periods], numbers


def _spots(report: TroubleReport, turns: pd.DataFrame, progress: Progress) -> Iterator[TroubleSpot]:
    """Also fills in the report's periods and totals."""
    prompts = _Prompts(report.corpus, progress)
    progress(0, 0, "Counting")
    report.periods, periods = _periods(prompts.dialogs["started_at"])
    dialogs = prompts.dialogs.drop(columns="started_at").assign(period=periods)
    turns = turns.astype({"kind": "category"}).merge(dialogs.astype({"system": "category"}))
    turns["pattern"] = prompts.of_turn[turns["start"] + turns["turn"]]
    # Equally sure turns come in a fixed random order, so that those kept are a fair sample.
    turns = turns.sample(frac=1, random_state=0)
    turns = turns.sort_values("sureness", ascending=False, kind="stable")
    named = Counter(filter(None, dialogs["system"])).most_common(MAX_SYSTEMS)
    for system in ["", *sorted(name for name, _ in named if dialogs["system"].nunique() > 1)]:
        own = turns[turns["system"] == system] if system else turns
        flagged = own[own["flag"] == 1]
        totals = _tallies(own.assign(pattern=0), len(report.periods)).get(0)
        if totals is None:
            continue
        report.totals[system] = totals | {"n_patterns": flagged["pattern"].nunique()}
        rankings = [flagged, *(part for _, part in flagged.groupby("kind", observed=True))]
        worst = {n for part in rankings for n in part["pattern"].value_counts().index[:MAX_SPOTS]}
        places: dict[int, dict[str, list[list[int]]]] = {number: {} for number in worst}
        kept = flagged[flagged["pattern"].isin(worst)].groupby(["pattern", "kind"], observed=True)
        columns = kept.head(MAX_PLACES)[["pattern", "kind", "dialog", "turn"]]
        for number, kind, *place in columns.itertuples(index=False):
            places[number].setdefault(kind, []).append(place)
        n_uses = prompts.n_uses(system)
        for number, tally in _tallies(own[own["pattern"].isin(worst)], len(report.periods)).items():
            pattern = prompts.names[number].replace("\0", "")
            digest = blake2b(prompts.names[number].encode(), digest_size=6).digest()
            yield TroubleSpot(
                report=report,
                system=system,
                key=int.from_bytes(digest),
                pattern=pattern,
                example=prompts.examples[number].replace("\0", ""),
                n_uses=int(n_uses[number]),
                places=places[number],
                **tally,
            )


def _tallies(turns: pd.DataFrame, n_periods: int) -> dict[int, dict[str, Any]]:
    """By pattern, its `counts` and `timeline`."""
    found: dict[int, dict[str, Any]] = {}
    sums = turns.groupby(["pattern", "kind", "period"], observed=True)["flag"].agg(["sum", "size"])
    for pattern, kind, period, n_flagged, n in sums.reset_index().itertuples(index=False):
        if pattern not in found:
            found[pattern] = {"counts": {}, "timeline": [{} for _ in range(n_periods)]}
        so_far = found[pattern]["counts"].get(kind, (0, 0))
        found[pattern]["counts"][kind] = [so_far[0] + n_flagged, so_far[1] + n]
        if period >= 0:
            found[pattern]["timeline"][period][kind] = [n_flagged, n]
    return found
