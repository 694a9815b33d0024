"""A requester's and a researcher's work, through the API alone."""

import json
import re
from pathlib import Path
from random import Random

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotation.importing import import_dialogs
from dialjury.accounts.models import Role
from hits.demo.crowd import make_crowd
from hits.demo.generator import generate
from hits.demo.shifts import work_on
from hits.models import Batch, LedgerEntry
from tests.api.clients import Api

TURNS = [{"speaker": "user", "text": "hello"}]


def test_from_an_upload_to_an_export(api, project, run_jobs, monkeypatch):
    def done(job):
        run_jobs()
        job = api.get(f"jobs/{job['id']}")
        assert job["status"] == "done", job
        return job["result"]

    calls, reader = list(generate(30)), Api(project, Role.RESEARCHER)
    lines = "\n".join(json.dumps(dialog) for dialog, _ in calls).encode()
    result = done(api.upload("corpora", files=SimpleUploadedFile("calls.jsonl", lines)))
    corpus = f"corpora/{result['corpus']}"
    dialogs = reader.all(f"{corpus}/dialogs?limit=7")
    assert [d["key"] for d in dialogs] == [dialog["id"] for dialog, _ in calls]
    assert dialogs[0]["caller"].startswith("caller-")
    assert api.get(f"dialogs/{dialogs[0]['id']}?real_ids=1")["caller"] == calls[0][0]["caller"]
    reader.get(f"{corpus}/dialogs?real_ids=1", 403)
    lengths = [d["n_turns"] for d in reader.all(f"{corpus}/dialogs?sort=-turns&limit=9")]
    assert lengths == sorted((d["n_turns"] for d in dialogs), reverse=True)
    assert reader.all(f"{corpus}/dialogs?search={dialogs[-1]['key']}") == dialogs[-1:]

    made = api.post(f"{corpus}/studies", {"questionnaire": "satisfaction", "sample": 20}, 201)
    study = f"studies/{made['id']}"
    terms = {"reward": "0.01", "items_per_hit": 5, "review_all": True}
    quote = api.post(f"{study}/quote", terms)
    assert (quote["n_assignments"], quote["total"]) == (12, "0.12")
    order = terms | {"key": quote["key"], "confirmed_total": quote["total"]}
    assert "0.24 USD" in api.refusal(f"{study}/batches", order | {"raters": 6})
    assert "budgt" in api.refusal(f"{study}/batches", order | {"budgt": 1})
    assert not Batch.objects.exists()
    published = api.post(f"{study}/batches", order, 201)
    assert api.post(f"{study}/batches", order, 201)["id"] == published["id"]
    batch = f"batches/{published['id']}"
    assert "/work/" in published["url"] and reader.get(batch)["url"] is None

    truths = {dialog["id"]: truth for dialog, truth in calls}
    work_on(Batch.objects.get(), make_crowd(4), truths, n_assignments=12, rng=Random(0))
    first, second, *_ = api.all(f"{batch}/assignments?status=submitted&limit=5")
    rejection = {"decision": "reject", "assignments": [first["id"]]}
    assert "reason" in api.refusal(f"{batch}/review", rejection)
    assert api.post(f"{batch}/review", rejection | {"reason": "Too fast."}) == {"n_decided": 1}
    approval = {"decision": "approve", "assignments": [second["id"]]}
    assert [api.post(f"{batch}/review", approval)["n_decided"] for _ in "12"] == [1, 0]
    done(api.post(f"{batch}/approve-all", {"until": timezone.now().isoformat()}, 202))
    bonus = {"worker": second["worker_key"], "amount": "1.00", "reason": "Thanks", "key": "k"}
    assert api.post(f"{batch}/bonuses", bonus, 201) == api.post(f"{batch}/bonuses", bonus, 201)
    money = api.get(f"{batch}/money")
    assert money["spending"]["owed"] == "1.11" and len(api.all(f"{batch}/ledger")) == 12
    assert sum(debt["n_assignments"] for debt in api.all(f"{batch}/debts")) == 11
    api.post(f"{batch}/settle", {"until": money["last_entry"], "confirmed_total": "1.11"})
    api.post(f"{batch}/top-up", {"confirmed_total": money["pay"]["top_up_total"]})
    assert LedgerEntry.objects.filter(kind="top_up").exists()
    assert "0.16 USD" in api.refusal(f"{batch}/extend", {"raters": 4})
    assert api.get(batch)["raters"] == 3
    assert api.post(f"{batch}/extend", {"raters": 4, "confirmed_total": 0.16})["n_places"] == 16
    quality = api.call("PATCH", f"{batch}/quality", {"check_percent": 0})["quality"]
    assert quality["review_all"] and quality["check_percent"] == 0
    assert api.post(f"{batch}/close")["state"] == "closed"
    assert {event["actor"] for event in api.all(f"{batch}/events")} == {"owner"}

    answers = reader.all(f"{study}/answers?limit=20")
    assert len(answers) == reader.get(f"{study}/results")["n_answers"] == 55
    assert all(answer["worker"].startswith("worker-") for answer in answers)
    assert sum(not a["counted"] for a in reader.all(f"{study}/answers?counted_only=0")) == 5
    reader.get(f"{study}/answers?real_ids=1", 403)
    assert api.all(f"{study}/disputes?limit=2") == api.all(f"{study}/disputes") != []
    item = answers[0]["item"]
    api.call("PUT", f"{study}/items/{item}/decision", {"values": {"q2": 1}}, 204)
    consensus = {row["item"]: row for row in reader.all(f"{study}/consensus?limit=6")}
    assert len(consensus) == 20 and consensus[item]["consensus"]["q2"]["is_decided"]
    assert b"<html" in reader.get(f"{study}/report")
    assert reader.get(f"{corpus}/comparison")["comparison"]["systems"]

    model = done(reader.post(f"{corpus}/models", {"target": "satisfaction"}, 202))["model"]
    assert reader.get(f"models/{model}")["source"] == made["name"]
    rated = reader.get(f"dialogs/{consensus[item]['dialog']}")
    assert rated["ratings"][0]["consensus"] == consensus[item]["consensus"]
    assert rated["predictions"][0]["out_of_fold"]
    assert api.post(f"models/{model}/least-sure", {"n_items": 4}, 201)["n_items"] == 4

    worker = max(api.all(f"{study}/workers"), key=lambda row: row["n_answers"])
    assert api.call("PATCH", f"{study}/workers/{worker['id']}", {"is_left_out": True})[
        "is_left_out"
    ]
    assert reader.get(study)["n_answers"] < 55
    check = api.post(f"{study}/checks", {"key": dialogs[0]["key"], "expected": {"q2": 5}}, 201)
    assert api.all(f"{study}/checks") == [check]

    exported = reader.post(f"{corpus}/exports", {})
    assert exported.count(b"\n") == 30
    reader.post(f"{corpus}/exports", {"real_ids": True}, 403)
    monkeypatch.setattr("scoring.exports.downloads.MAX_ROWS_AT_ONCE", 1)
    done(job := api.post(f"{corpus}/exports", {"real_ids": True}, 202))
    assert api.get(f"{corpus}/exports/{job['id']}").count(b"\n") == 30
    reader.get(f"{corpus}/exports/{job['id']}", 403)


def test_an_upload_that_needs_a_mapping_and_imported_answers(api, project, run_jobs):
    table = SimpleUploadedFile("t.csv", b"dialog,speaker,text\n1,Zed,hi\n1,Quux,hello\n")
    job = api.upload("corpora", files=table, name="mapped")
    run_jobs()
    assert "Zed" in api.get(f"jobs/{job['id']}")["result"]["preview"]["speakers"]
    assert "preview" not in Api(project, Role.RESEARCHER).get(f"jobs/{job['id']}")["result"]
    api.post(f"jobs/{job['id']}/mapping", {"speakers": {"Zed": "user", "Quux": "system"}}, 202)
    run_jobs()
    (corpus,) = api.all("corpora?name=mapped")
    answers = SimpleUploadedFile("a.csv", b"item,worker,label\n1,a,3\n1,b,4\n")
    job = api.upload("studies/imports", file=answers, corpus=corpus["id"])
    run_jobs()
    study = api.get(f"studies/{api.get('jobs/' + str(job['id']))['result']['study']}")
    assert (study["corpus"], study["n_answers"]) == (corpus["id"], 2)


def test_questionnaires_and_invitations(api, project):
    own = api.post("questionnaires", api.get("questionnaires/satisfaction") | {"name": "own"}, 201)
    api.call("PUT", "questionnaires/own", own | {"title": "Ours"})
    corpus = import_dialogs(project, "c", [{"turns": TURNS}]).corpus
    study = api.post(f"corpora/{corpus.pk}/studies", {"questionnaire": "own"}, 201)
    api.call("DELETE", "questionnaires/own", status=204)
    order = {"invite_only": True, "key": "k", "confirmed_total": 0}
    batch = api.post(f"studies/{study['id']}/batches", order, 201)
    assert batch["title"] == "Ours"
    invitations = f"batches/{batch['id']}/invitations"
    assert api.post(invitations, {"names": ["Ada", "Bo"]}) == {"n_new": 2}
    ada, bo = api.all(invitations)
    api.call("DELETE", f"{invitations}/{ada['id']}", status=204)
    assert api.all(invitations) == [bo]


def test_the_manuals_notebook(live_server, project, monkeypatch):
    rated = [{"turns": TURNS, "answers": [{"values": {"ok": n % 5}}]} for n in range(1001)]
    study = import_dialogs(project, "c", rated).corpus.studies.get()
    manual = (Path(__file__).parents[2] / "docs/api.md").read_text()
    code = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    assert len(code.splitlines()) == 5
    monkeypatch.setenv("DIALJURY_TOKEN", Api(project, Role.RESEARCHER).secret)
    monkeypatch.setenv("no_proxy", "*")
    code = code.replace("http://127.0.0.1:8000", live_server.url)
    exec(code.replace("studies/1/", f"studies/{study.pk}/"), names := {})
    assert names["answers"]["values.ok"].tolist() == [n % 5 for n in range(1001)]


def test_erasing_and_deleting(api, project, run_jobs):
    rated = {"turns": TURNS, "answers": [{"values": {"ok": 1}}]}
    corpus = import_dialogs(project, "c", [rated | {"caller": name} for name in "ab"]).corpus
    person = {"kind": "caller", "name": "a"}
    assert api.post("erasures/preview", person)["counts"]["dialogs"] == 1
    assert "Nothing was erased" in api.refusal("erasures", person | {"confirm": "b"})
    api.post("erasures", person | {"confirm": "a"}, 202)
    run_jobs()
    assert [d["caller"] for d in api.all(f"corpora/{corpus.pk}/dialogs?real_ids=1")] == ["b"]
    thing = {"kind": "corpus", "id": corpus.pk}
    assert "Nothing was deleted" in api.refusal("deletions", thing)
    api.post("deletions", thing | {"confirm": api.post("deletions/preview", thing)["phrase"]}, 202)
    run_jobs()
    assert api.all("corpora") == []
