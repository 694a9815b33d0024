import csv
import json

import pytest

from annotation.importing import import_dialogs
from annotation.models import Answer, Worker
from annotation.studies import create_study
from scoring.exports.formats import FORMATS
from scoring.exports.writing import export_corpus
from scoring.models import Run

CALLER, WORKER = "+441632960001", "A2REALWORKER"


@pytest.fixture
def corpus(project):
    """Two dialogs, with a label, both kinds of study, a rejected answer and two models."""
    turns = [
        {"speaker": "system", "text": "Where to?", "start": 0.0, "acts": ["request(to)"]},
        {"speaker": "user", "text": "=1+1", "transcript": "مطار 🚌", "labels": {"anger": 0}},
        {"speaker": "system", "text": 'Say "stop",\nplease.', "meta": {"to": [CALLER]}},
    ]
    first = {"id": "007", "caller": CALLER, "meta": {"ani": CALLER}, "turns": turns}
    first |= {"labels": {"satisfaction": -2}, "started_at": "2026-03-01T09:30:00Z"}
    second = {"id": "b", "turns": [{"speaker": "user", "text": ""}]}
    corpus = import_dialogs(project, "calls", [first, second]).corpus
    rated, snippets = create_study(corpus, "satisfaction"), create_study(corpus, "miscommunication")
    for number, (q3, state) in enumerate([(4, "confirmed"), (5, "confirmed"), (1, "rejected")]):
        worker = Worker.objects.create(project=project, channel="mturk", key=f"{WORKER}{number}")
        Answer.objects.create(
            study=rated,
            item=rated.items.get(key="007"),
            worker=worker,
            values={"q1": 5, "q2": 4, "q3": q3, "q4": 4, "q5": 7},
            state=state,
            seconds=12.5,
        )
    values = {"miscommunication": 1}
    Answer.objects.create(study=snippets, item=snippets.items.get(), worker=worker, values=values)
    dialog = corpus.dialogs.get(key="007")
    same = {"corpus": corpus, "is_complete": True, "model": "paradise"}
    old = Run.objects.create(target="satisfaction", **same)
    old.predictions.create(dialog=dialog, value=1.0)
    run = Run.objects.create(target="satisfaction", study=rated, is_current=True, **same)
    run.predictions.create(dialog=dialog, value=3.5, is_out_of_fold=True, details={"low": 3})
    run = Run.objects.create(target="miscommunication", study=snippets, is_current=True, **same)
    run.predictions.create(dialog=dialog, turn=2, value=1, probability=0.75)
    return corpus


@pytest.fixture
def lines_of(tmp_path):
    def lines(corpus, **options):
        export_corpus(corpus, FORMATS["jsonl"], tmp_path / "out.jsonl", **options)
        return [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]

    return lines


@pytest.fixture
def tables_of(tmp_path):
    def tables(corpus, **options):
        export_corpus(corpus, FORMATS["csv"], tmp_path / "tables", **options)
        found = {}
        for path in (tmp_path / "tables").iterdir():
            with path.open(encoding="utf-8-sig", newline="") as file:
                found[path.stem] = list(csv.DictReader(file))
        return found

    return tables
