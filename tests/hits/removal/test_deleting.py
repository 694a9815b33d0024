from decimal import Decimal
from unittest.mock import Mock

import pytest
from django.apps import apps
from django.core.files.storage import default_storage

from annotation.importing import import_dialogs
from annotation.models import Corpus, Study
from dialjury.accounts.models import Role
from dialjury.accounts.projects import create_project
from dialjury.errors import InputError
from dialjury.jobs import queue
from dialjury.jobs.models import Job
from hits.batches.lifecycle import close_batch, create_batch
from hits.money.debts import settle
from hits.money.review import approve
from hits.removal.deleting import start_deleting
from scoring.exports.downloads import start_export
from scoring.exports.formats import format_named
from scoring.training import train_now
from tests.hits.crowds import make_study, start
from tests.scoring.training.calls import make_calls


def row_counts():
    ours = ("annotation", "scoring", "hits")
    return {m: m._base_manager.count() for m in apps.get_models() if m._meta.app_label in ours}


def paid_batch(study):
    batch = create_batch(study, channel="link", reward=Decimal(1), raters=1)
    start(batch).answer_all()
    approve(batch, batch.assignments.all())
    close_batch(batch)
    settle(batch, until=2**62, confirmed_total=Decimal(3), by=None)
    return batch


def test_a_paying_batch_goes_only_once_nobody_is_owed_and_takes_its_own_answers(study, run_jobs):
    start(create_batch(study, channel="link", raters=1)).answer()
    batch = create_batch(study, channel="link", reward=Decimal(1), raters=1)
    page, phrase = start(batch), f"batch {batch.pk}"
    steps = {
        "Close it first": lambda: close_batch(batch),
        "still at work": page.answer,
        "Review it first": lambda: approve(batch, batch.assignments.all()),
        "owes money": lambda: settle(batch, until=2**62, confirmed_total=Decimal(1), by=None),
    }
    for refusal, remedy in steps.items():
        with pytest.raises(InputError, match=refusal):
            start_deleting(batch, phrase)
        remedy()
    with pytest.raises(InputError, match=phrase):
        start_deleting(batch)
    start_deleting(batch, phrase)
    run_jobs()
    assert (study.batches.count(), study.answers.count(), study.project.workers.count()) == (
        1,
        1,
        1,
    )


@pytest.mark.parametrize("kind", ["corpus", "project"])
def test_all_that_it_holds_goes_and_nothing_else(project, owner, client_of, run_jobs, kind):
    paid_batch(make_study(create_project("other", owner=owner)))
    before = row_counts()
    study = make_study(project)
    paid_batch(study)
    start_export(study.corpus, format_named("jsonl"), real_ids=False)
    (export,) = run_jobs()
    url, name = {
        "corpus": (f"/p/default/corpora/{study.corpus_id}/remove/", "buses"),
        "project": ("/p/default/members/remove-project/", "default"),
    }[kind]
    assert client_of(Role.REQUESTER).post(url, {"typed": name}).status_code == 403
    client = client_of()
    assert f"<code>{name}</code>" in client.get(url).text
    assert client.post(url, {"typed": "yes"}).status_code == 400
    assert client.post(url, {"typed": name}).status_code == 302
    run_jobs()
    assert row_counts() == before
    assert not default_storage.exists(export.result["file"])
    assert list(Job.objects.values_list("status", flat=True)) == ["done"] * (kind == "corpus")


def test_a_study_leaves_its_dialogs_and_a_model_its_ratings(study, client_of, run_jobs):
    paid_batch(study)
    corpus = import_dialogs(study.project, "calls", make_calls(40)).corpus
    run = train_now(corpus, "satisfaction", model="paradise")
    client = client_of()
    client.post(f"/p/default/studies/{study.pk}/remove/", {"typed": study.name})
    client.post(f"/p/default/models/{run.pk}/remove/")
    assert [job.status for job in run_jobs()] == ["done", "done"]
    assert not (Study.with_unfinished.exists() or corpus.runs.exists())
    assert not default_storage.exists(run.file)
    assert (study.corpus.dialogs.count(), corpus.dialogs.count()) == (3, 40)


def test_a_deletion_that_was_cut_off_shows_nothing_and_resumes(study, run_jobs):
    job = start_deleting(study.corpus)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("hits.removal.purging.discard", Mock(side_effect=KeyboardInterrupt))
        run_jobs()
    assert Corpus.objects.exists() and not Corpus.objects.visible().exists()
    queue.retry(job)
    run_jobs()
    assert not any(row_counts().values())
