"""A project with everything in it, at any size. Answers and assignments go in by bulk inserts."""

import csv
from decimal import Decimal
from random import Random

import orjson
from django.db import transaction
from django.utils import timezone

from annotation.importing import import_dialogs
from annotation.models import Answer, Worker
from annotation.rows import chunks, insert_rows, to_json
from annotation.studies import create_study
from hits.batches.lifecycle import create_batch
from hits.demo.crowd import make_crowd
from hits.demo.generator import generate
from hits.models import Assignment, AuditEvent, LedgerEntry
from scoring.results.kept import MAX_ANSWERS_AT_ONCE
from scoring.training import train_now

ITEMS_PER_HIT, N_OPEN_HITS, N_SAMPLED = 5, 2, 1000
REWARD = Decimal("0.50")
TURN_FIELDS = ("speaker", "text", "transcript", "confidence", "start", "end")


def fill(project, n_dialogs, *, raters=3, model="auto"):
    """The corpus `calls`; the studies `all`, `sample` and `snippets`, with a batch each; models."""
    truths = {}

    def dialogs():
        for dialog, truth in generate(n_dialogs, seed=8):
            truths[dialog["id"]] = truth
            yield dialog

    corpus = import_dialogs(project, "calls", dialogs()).corpus
    crowd = {
        Worker.objects.create(project=project, channel=Worker.SIMULATED, key=member.name).pk: member
        for member in make_crowd(max(12, n_dialogs // 50))
    }
    for name, questionnaire, sample, n_raters in (
        ("all", "satisfaction", None, raters),
        ("sample", "satisfaction", min(N_SAMPLED, n_dialogs), 3),
        ("snippets", "miscommunication", min(N_SAMPLED, n_dialogs) // 2, 3),
        # The largest study whose results a request works out itself.
        ("pilot", "satisfaction", min(MAX_ANSWERS_AT_ONCE // 3, n_dialogs), 3),
    ):
        study = create_study(corpus, questionnaire, name=name, sample=sample)
        terms = {"items_per_hit": ITEMS_PER_HIT, "reward": REWARD, "days": 365}
        terms |= {"approve_after_days": 30, "quality": {"review_all": True}}
        _work_through(create_batch(study, channel="link", raters=n_raters, **terms), crowd, truths)
    train_now(corpus, "satisfaction", source="sample", model=model)
    if model == "auto":
        train_now(corpus, "miscommunication", source="snippets")


@transaction.atomic
def _work_through(batch, crowd, truths):
    """Do all but the last HITs. A tenth of the work awaits review, and the rest is approved."""
    study, rng, now, workers = batch.study, Random(0), timezone.now(), list(crowd)
    places = {pk: place for pk, *place in study.items.values_list("pk", "dialog__key", "turn")}
    hits = list(batch.hits.order_by("pk").values_list("pk", "item_ids"))[:-N_OPEN_HITS]

    def reply(member, key, turn):
        if turn is None:
            values = member.rate_dialog(truths[key], rng)
        else:
            values = {"miscommunication": member.judge_turn(truths[key], turn, rng)}
        return {"values": values, "seconds": rng.randint(200, 900) / 10, "saves": 1}

    for chunk in chunks(hits, 1000):
        assignments, answers = [], []
        for hit, items in chunk:
            for worker in rng.sample(workers, batch.raters):
                replies = [reply(crowd[worker], *places[item]) for item in items]
                review = ("approved", 0) if rng.random() > 0.1 else ("submitted", rng.randint(0, 3))
                assignments.append((hit, worker, to_json(items), to_json(replies), *review))
                answers += [
                    (item, worker, to_json(given["values"]), given["seconds"])
                    for item, given in zip(items, replies, strict=True)
                ]
        done = {"submitted_at": now, "expires_at": now, "has_place": True, "has_answers": True}
        names = ["hit", "worker", "item_ids", "replies", "status", "doubt"]
        insert_rows(Assignment, names, assignments, batch=batch, **done)
        insert_rows(Answer, ["item", "worker", "values", "seconds"], answers, study=study)
    batch.hits.filter(pk__lte=hits[-1][0]).update(free_places=0)
    approved = list(batch.assignments.filter(status="approved").values_list("pk"))
    owed = [(pk, f"reward-{pk}") for (pk,) in approved]
    insert_rows(
        LedgerEntry, ["assignment", "key"], owed, batch=batch, amount=REWARD, currency="USD"
    )
    insert_rows(AuditEvent, ["assignment"], approved, batch=batch, actor="owner", action="approved")
    study.touch()


def write_inputs(project, folder):
    """The project's dialogs and answers as the files that the commands read."""
    with (
        (folder / "calls.jsonl").open("wb") as lines,
        (folder / "calls.csv").open("w", newline="") as table,
    ):
        rows = csv.writer(table)
        rows.writerow(["dialog", "system", *TURN_FIELDS])
        for _, dialog in project.corpora.get().dialogs.order_by("pk").documents():
            lines.write(orjson.dumps(dialog) + b"\n")
            rows.writerows(
                [dialog["id"], dialog["system"], *map(turn.get, TURN_FIELDS)]
                for turn in dialog["turns"]
            )
    answers = project.studies.get(name="all").answers
    with (folder / "answers.csv").open("w", newline="") as table:
        rows = csv.writer(table)
        rows.writerow(["dialog", "worker", "q1", "q2", "q3", "q4", "q5"])
        given = answers.values_list("item__key", "worker__key", "values").iterator(10_000)
        rows.writerows([key, worker, *values.values()] for key, worker, values in given)
