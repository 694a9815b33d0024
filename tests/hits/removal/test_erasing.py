import json
import zipfile
from decimal import Decimal

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import Sum

from annotation.importing import import_dialogs, import_files
from annotation.models import Answer, Dialog, Import
from annotation.studies import create_study
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from hits.batches.budget import committed
from hits.batches.lifecycle import create_batch
from hits.models.batches import new_key
from hits.money.debts import settle
from hits.money.earnings import grant_bonus
from hits.money.review import approve, reject
from hits.removal.erasing import find_person, start_erasing
from scoring.exports.downloads import start_export
from scoring.exports.formats import format_named
from scoring.exports.writing import export_corpus
from scoring.results.kept import results_of
from scoring.training import train_now
from tests.corpora import dialog
from tests.hits.crowds import Page, do_hit, in_sandbox, published, start, sync
from tests.scoring.training.calls import answer, make_calls, rate_dialog

ERASE = "/p/default/members/erase/"


def tables_naming(text):
    return {
        model._meta.label
        for model in apps.get_models()
        if text.lower() in str(list(model._base_manager.values_list())).lower()
    }


def erase(project, run_jobs, kind, name):
    start_erasing(find_person(project, kind, name), name)
    assert {(job.status, job.message) for job in run_jobs()} == {("done", "")}


def test_a_paid_worker_is_erased_and_the_ledger_keeps_its_sums(study, client_of, run_jobs):
    batch = create_batch(study, channel="link", reward=Decimal("0.50"), raters=2)
    first = Page(f"/work/{batch.key}/").send(name="Ann Lee")
    own_page = first.answer(_comment="I am Ann Lee").answer_all()[0]
    start(batch).answer_all()
    owner, asked = client_of(), {"kind": "worker", "name": "ann  LEE"}
    assert "Review it first" in owner.post(ERASE, asked).text
    reject(
        batch, batch.assignments.filter(pk=batch.assignments.earliest("pk").pk), reason="Ann Lee?"
    )
    approve(batch, batch.assignments.all())
    assert "still owes money" in owner.post(ERASE, asked | {"typed": "ann LEE"}).text
    settle(batch, until=2**62, confirmed_total=Decimal("2.50"), by=None)
    promised = committed(batch)

    assert client_of(Role.REQUESTER).post(ERASE, asked).status_code == 403
    assert "Nothing was erased" in owner.post(ERASE, asked | {"typed": "Ann"}).text
    assert not run_jobs()
    owner.post(ERASE, asked | {"typed": "ann LEE"})
    assert [job.status for job in run_jobs()] == ["done"]

    assert tables_naming("ann lee") == set()
    assert study.answers.count() == 3
    assert batch.ledger.aggregate(n=Sum("amount"))["n"] == Decimal("2.50")
    assert committed(batch) == promised
    assert Page(first.url).reply.status_code == Page(own_page.url).reply.status_code == 404
    theirs = batch.assignments.earliest("pk")
    for page in ("", "money/", "log/", "review/?status=approved", f"review/{theirs.pk}/"):
        assert owner.get(f"/p/default/batches/{batch.pk}/{page}").status_code == 200
    assert (
        owner.get(f"/p/default/studies/{study.pk}/workers/{theirs.worker_id}/").status_code == 200
    )


def test_the_sandbox_forgets_them_too_and_a_sync_does_not_bring_them_back(study, market, run_jobs):
    batch = published(study, raters=2)
    for name in ("ASECRET1", "AOTHER"):
        do_hit(batch.hits.earliest("pk"), name)
    sync(batch)
    approve(batch, batch.assignments.all())
    sync(batch)
    thanks = {"amount": Decimal(1), "reason": "Thanks, ASECRET1", "key": new_key()}
    grant_bonus(batch, worker="ASECRET1", by=None, **thanks)
    sync(batch)
    balance = market.balance()

    erase(study.project, run_jobs, "worker", "ASECRET1")
    sync(batch)
    assert tables_naming("ASECRET1") == set()
    assert "sandbox.Assignment" in tables_naming("AOTHER")
    assert (market.balance(), batch.ledger.filter(status="paid").count()) == (balance, 3)

    erase(study.project, run_jobs, "caller", "secret-caller")
    frame = Page(f"/work/{batch.key}/hit/{batch.hits.latest('pk').pk}/")
    assert "withdrawn" in frame.text
    assert in_sandbox(batch.hits.latest("pk"), "ANEW").reply.status_code == 200


def test_what_was_made_from_their_answers_goes_and_the_model_is_trained_again(
    project, client_of, run_jobs
):
    corpus = import_dialogs(project, "calls", make_calls(40, labelled=False)).corpus
    study = create_study(corpus, "satisfaction")
    for name in ("W-SECRET", "w2"):
        answer(study, study.items.all(), rate_dialog, worker=name)
    old = train_now(corpus, "satisfaction", model="paradise", seed=3)
    study.refresh_from_db()
    results_of(study)
    start_export(corpus, format_named("jsonl"), real_ids=True)
    unclear = SimpleUploadedFile("t.csv", b"a,b\nW-SECRET,hello\nW-SECRET,bye\n")
    client_of().post("/p/default/corpora/upload/", {"files": unclear, "ask_first": "on"})
    export, upload = run_jobs()
    files = [old.file, export.result["file"], upload.arguments["stored"][0][1]]
    assert all(map(default_storage.exists, files)) and "jobs.Job" in tables_naming("W-SECRET")

    erase(project, run_jobs, "worker", "W-SECRET")
    assert tables_naming("W-SECRET") == set()
    assert not any(map(default_storage.exists, files))
    assert not apps.get_model("scoring.Results").objects.filter(revision=study.revision).exists()
    new = corpus.runs.get()
    assert (new.pk > old.pk, new.is_current, new.model, new.seed) == (True, True, "paradise", 3)
    with pytest.raises(InputError, match="has no worker"):
        find_person(project, "worker", "W-SECRET")


@pytest.mark.parametrize("items_per_hit", [1, 3])
def test_a_callers_items_leave_a_running_batch(study, client_of, run_jobs, items_per_hit):
    Dialog.objects.filter(key="secret-call-1").update(caller="+4930111")
    batch = create_batch(study, channel="link", raters=3, items_per_hit=items_per_hit)
    start(batch).answer_all()
    midway = start(batch)
    while midway.stop_number != 1:
        midway = midway.answer()

    erase(study.project, run_jobs, "caller", "+4930111")
    assert tables_naming("4930111") | tables_naming("stop number 1") == set()
    assert Page(midway.url).reply.status_code == 404
    assert sorted(start(batch).answer_all()[1]) == [0, 2]
    batch.refresh_from_db()
    assert batch.n_items == study.items.count() == 2
    owner = client_of()
    for page in ("", "review/", *(f"review/{a.pk}/" for a in batch.assignments.all())):
        assert owner.get(f"/p/default/batches/{batch.pk}/{page}").status_code == 200


def test_the_command_leaves_no_byte_of_a_caller_in_the_sites_folder(fresh_site, tmp_path):
    with zipfile.ZipFile(tmp_path / "+4930111.zip", "w") as archive:
        lines = []
        for caller, words in (("+4930111", "my-secret-words"), ("other", "kept-words")):
            call = dialog(f"call-{caller}", "Hello", words, caller=caller)
            call["turns"][0]["audio"], call["turns"][1]["audio"] = "prompt.wav", f"{caller}.wav"
            archive.writestr(f"{caller}.wav", b"RIFF0000WAVE" + words.encode())
            lines.append(json.dumps(call))
        archive.writestr("prompt.wav", b"RIFF0000WAVEshared-prompt")
        archive.writestr("calls.jsonl", "\n".join(lines))
    fresh_site.run("import_corpus", tmp_path / "+4930111.zip", "--corpus=calls")

    found = {"found_in": "calls", "dialogs": 1, "recordings": 2, "answers": 0, "models": 0}
    assert fresh_site.run("erase", "--caller=+4930111") == found | {"erased": False}
    assert fresh_site.run("erase", "--caller=+4930111", "--yes") == found | {"erased": True}
    stored = b"".join(path.read_bytes() for path in fresh_site.home.rglob("*") if path.is_file())
    assert b"4930111" not in stored and b"my-secret-words" not in stored
    assert b"WAVEkept-words" in stored and b"shared-prompt" in stored
    assert fresh_site.run("delete", "--corpus=calls") == {"corpora": 1, "dialogs": 1}
    assert not [path for path in (fresh_site.home / "files").rglob("*") if path.is_file()]


def test_an_imports_counts_follow(project, run_jobs):
    rated = {"answers": [{"values": {"quality": 3}, "worker": w} for w in "ab"]}
    import_dialogs(project, "c", [dialog(c, "Hi", "Yes", caller=c, **rated) for c in "xy"])
    erase(project, run_jobs, "caller", "x")
    erase(project, run_jobs, "worker", "a")
    assert Import.objects.values_list("n_dialogs", "n_turns", "n_answers").get() == (1, 2, 1)


def test_a_copy_under_their_pseudonym_goes_too(project, run_jobs, tmp_path):
    turns, answers = [{"speaker": "user", "text": "Hi"}], [{"worker": "ann", "values": {"q": 3}}]
    given = [{"id": c, "caller": c, "turns": turns, "answers": answers} for c in ("c1", "c2")]
    corpus = import_dialogs(project, "calls", given).corpus
    export_corpus(corpus, format_named("jsonl"), tmp_path / "calls.jsonl")
    import_files(project, "copy", [tmp_path / "calls.jsonl"])
    erase(project, run_jobs, "caller", "c1")
    assert (Dialog.objects.count(), Answer.objects.count()) == (2, 2)
    erase(project, run_jobs, "worker", "ann")
    assert not Answer.objects.exists() and not project.workers.exists()
