import json
from random import Random

import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from annotation.importing import import_dialogs
from annotation.models import Answer, Worker
from annotation.studies import create_study
from dialjury.accounts.projects import create_project
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from hits.batches.lifecycle import create_batch
from hits.demo import loading
from hits.demo.crowd import make_crowd
from hits.demo.shifts import work_on
from hits.models import Batch
from hits.work.allocation import has_work
from scoring.exports.formats import FORMATS
from scoring.exports.writing import export_corpus


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(loading, "N_DIALOGS", 30)


def test_the_demo_fills_every_page_once(owner, client, run_jobs, tmp_path):
    corpus, is_new = loading.load_demo()
    n_answers = Answer.objects.count()
    assert is_new and loading.load_demo() == (corpus, False)
    assert Answer.objects.count() == n_answers > 1000
    assert corpus.is_simulated and all(study.is_simulated for study in corpus.studies.all())
    for batch in Batch.objects.filter(channel="link"):
        statuses = list(batch.assignments.values_list("status", flat=True))
        assert set(statuses) == {"approved", "rejected", "submitted"}
        assert statuses.count("submitted") == 8 and has_work(batch)

    # Publishing needs the site's own server.
    assert (
        Job.objects.filter(function="hits.marketplaces.publishing.publish_batch").delete()[0] == 1
    )
    assert {job.status for job in run_jobs()} == {"done"}
    runs = {run.target: run for run in corpus.runs.current()}
    assert set(runs) == {"satisfaction", "task_success", "miscommunication", "asr_error"}
    assert runs["satisfaction"].metrics["r2"] > runs["satisfaction"].baseline["r2"]

    client.force_login(owner)
    assert "Simulated" in client.get(reverse("exports", args=["demo", corpus.pk])).text
    export_corpus(corpus, FORMATS["jsonl"], tmp_path / "demo.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "demo.jsonl").read_bytes().splitlines()]
    assert all(line["simulated"] and line["predictions"] for line in lines)
    assert all(answer["simulated"] for line in lines for answer in line.get("answers", ()))
    export_corpus(corpus, FORMATS["csv"], tmp_path / "csv")
    for table in (tmp_path / "csv").iterdir():
        header, *rows = table.read_text().splitlines()
        assert header.endswith('"simulated"') and all(row.endswith(",true") for row in rows)


def test_the_demo_keeps_out_of_other_projects_and_marketplaces(owner, small, settings):
    settings.MTURK_ENDPOINT = "configured"
    theirs = create_project("Demo", owner=User.objects.create(username="other"))
    corpus, _ = loading.load_demo()
    assert corpus.project.slug == "demo-2" and not theirs.corpora.exists()
    assert loading.load_demo() == (corpus, False)
    assert set(Batch.objects.values_list("channel", flat=True)) == {"link"}


def test_simulated_answers_never_enter_a_real_study(project):
    dialog = {"id": "a", "turns": [{"speaker": "user", "text": "hi"}]}
    real = dialog | {"answers": [{"values": {"score": 1}}]}
    corpus = import_dialogs(project, "real", [real]).corpus
    batch = create_batch(create_study(corpus, "satisfaction"), channel="link")
    with pytest.raises(InputError, match="real study"):
        work_on(batch, make_crowd(3), {}, n_assignments=1, rng=Random(0))
    simulated = dialog | {"answers": [{"values": {"score": 0}, "simulated": True}]}
    with pytest.raises(InputError, match="simulated"):
        import_dialogs(project, "real", [simulated])
    assert Answer.objects.count() == 1 and not Worker.objects.exists()
