import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.importing import import_dialogs
from annotation.models import Dialog, Import
from hits.demo.generator import generate
from scoring.models import Run
from scoring.training import train_now
from scoring.training.histories import histories_around, history_in
from scoring.training.starting import keep_models_fresh


def call(id, text="to the airport", **more):
    turns = [{"speaker": "system", "text": "Where to?"}, {"speaker": "user", "text": text}]
    return {"id": id, "turns": turns, **more}


def send(api, *dialogs):
    return api.post("live/dialogs", {"corpus": "live", "dialogs": dialogs})


def test_dialogs_are_stored_once_and_whole_calls_or_nothing(api):
    assert send(api, call("a", labels={"satisfaction": 4}), call("b"))["added"] == 2
    again = send(api, call("a"), call("b", labels={"task_success": 1}), call("c"))
    assert (again["added"], again["updated"], again["skipped"]) == (1, 1, 1)
    for bad, words in [
        (call("a", "elsewhere"), "cannot change it"),
        ({"turns": call("x")["turns"]}, "Dialog 2: id is missing"),
        (call("x", answers=[{"values": {"q1": 1}}]), "uploaded file"),
        ({"id": "x", "turns": [{"speaker": "cat", "text": ""}]}, "turns[0].speaker"),
    ]:
        assert words in api.refusal("live/dialogs", {"corpus": "live", "dialogs": [call("d"), bad]})
    corpus = api.get(f"corpora/{again['corpus']}")
    assert (corpus["n_dialogs"], corpus["n_turns"], Dialog.objects.count()) == (3, 6, 3)
    assert Import.objects.get().label_names == ["satisfaction", "task_success"]

    api.post(f"corpora/{corpus['id']}/studies", {"questionnaire": "satisfaction"}, 201)
    send(api, call("after the study"))
    assert list(Import.objects.order_by("pk").values_list("n_dialogs", flat=True)) == [3, 1]


def test_a_call_reads_only_the_ids_that_it_names(api):
    send(api, call("a"))
    with CaptureQueriesContext(connection) as queries:
        send(api, call("b"))
    reads = [q["sql"] for q in queries if 'FROM "annotation_dialog"' in q["sql"]]
    assert reads and all("IN ('b')" in sql or "LIMIT 1" in sql for sql in reads)


def test_the_latest_feedback_stands(api):
    send(api, call("a"))
    about = {"corpus": "live", "dialog": "a", "turn": 0}
    for feedback in (True, False, None):
        api.post("live/feedback", about | {"feedback": feedback}, 204)
        assert Dialog.objects.get().turns[0].get("feedback") is feedback
    assert "0 to 1" in api.refusal("live/feedback", about | {"turn": -1, "feedback": True})
    assert "no dialog" in api.refusal("live/feedback", about | {"dialog": "z", "feedback": True})


def test_a_posted_dialog_scores_as_a_stored_one_does(api, project, run_jobs):
    *rated, first, second = (dialog | {"simulated": False} for dialog, _ in generate(42))
    labelled = [d | {"labels": {"satisfaction": 5 - len(d["turns"]) % 5}} for d in rated]
    corpus = import_dialogs(project, "live", labelled).corpus
    body = {"corpus": "live", "dialog": second | {"audio": "never-read.wav"}}
    assert "none yet" in api.refusal("live/score", body)
    run = train_now(corpus, "satisfaction")
    (scored,) = api.post("live/score", body)["predictions"]
    assert corpus.dialogs.count() == 40

    for dialog in (first, second):  # The second joins the first one's import.
        send(api, dialog)
        keep_models_fresh()
        run_jobs()
    stored = api.all(f"models/{run.pk}/predictions?limit=25")
    assert len(stored) == 42 and stored[-1]["key"] == second["id"]
    assert stored[-1]["prediction"] == pytest.approx(scored["prediction"], abs=1e-4)
    assert scored["low"] <= scored["prediction"] <= scored["high"]

    Run.objects.update(model="deep")
    assert "only in the background" in api.refusal("live/score", body)


def test_a_callers_history_takes_in_live_and_posted_dialogs(api):
    for id in "ab":  # The second joins the first one's import.
        send(api, call(id, caller="c1"))
        stored = Dialog.objects.get(key=id)
        history = histories_around(stored.pk)[stored.pk]
        assert history_in(stored.corpus, call(id, caller="c1")) == history
    assert history.start == 1
    assert history_in(stored.corpus, call("new", caller="c1")).start == 2


def test_feedback_survives_an_import_that_is_adding_labels(api, project):
    ids = [str(n) for n in range(200)]  # A chunk, which is merged before the import ends.
    send(api, *map(call, ids))

    def labelled():
        yield from (call(id, labels={"satisfaction": 3}) for id in ids)
        thumbs_down = {"corpus": "live", "dialog": "0", "turn": 0, "feedback": False}
        api.post("live/feedback", thumbs_down, 204)

    import_dialogs(project, "live", labelled())
    dialog = Dialog.objects.get(key="0")
    assert dialog.labels == {"satisfaction": 3} and dialog.turns[0]["feedback"] is False
