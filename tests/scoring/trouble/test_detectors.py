import copy
import json
from random import Random

import numpy as np
import pytest
from django.urls import reverse

from annotation.formats.dbdc import QUESTIONNAIRE
from annotation.importing import import_dialogs
from annotation.models import Study
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from hits.demo.generator import generate
from scoring.estimators.files import dump_model, load_model
from scoring.estimators.registry import entry_named
from scoring.estimators.targets import TARGETS
from scoring.exports.formats import FORMATS
from scoring.exports.writing import export_corpus
from scoring.features.examples import Example, as_logged
from scoring.training import train_now
from scoring.training.predicting import predictions_for
from scoring.trouble.kept import report_of
from scoring.trouble.spots import ranked_spots


def calls(n):
    dialogs = []
    for dialog, truth in generate(n):
        for number in TARGETS["miscommunication"].places(dialog):
            label = int(number in truth.problem_turns)
            dialog["turns"][number]["labels"] = {"miscommunication": label}
        dialogs.append(dialog)
    return dialogs


def snippets(dialogs, estimator):
    places = [(d, n) for d in dialogs for n in TARGETS["miscommunication"].places(d)]
    logged = {d["id"]: as_logged(d, keep=estimator.sees()) for d in dialogs}
    y = np.array([d["turns"][n]["labels"]["miscommunication"] for d, n in places])
    return [Example(logged[d["id"]], n) for d, n in places], y


@pytest.mark.parametrize("model", ["auto", "forest", "svm", "rules"])
def test_online_models_learn_and_see_nothing_after_s3(model):
    dialogs, estimator = calls(70), entry_named(model, "miscommunication").build({"online": "yes"})
    fitted = load_model(dump_model(estimator.fit(*snippets(dialogs[:50], estimator))))
    examples, y = snippets(dialogs[50:], estimator)
    decided = fitted.predict(examples)
    assert decided[y == 1].mean() - decided[y == 0].mean() > 0.4
    cut = [Example(e.dialog | {"turns": e.dialog["turns"][: e.turn + 1]}, e.turn) for e in examples]
    np.testing.assert_allclose(fitted.predict_proba(cut), fitted.predict_proba(examples), atol=1e-5)


@pytest.mark.parametrize("model", ["auto", "rules"])
def test_transcripts_are_used_only_on_request(model):
    def explained(**settings):
        estimator = entry_named(model, "miscommunication").build(settings)
        return json.dumps(estimator.fit(*snippets(calls(40), estimator)).explain())

    assert "error rate" in explained(transcripts=1, labels=1) and "error rate" not in explained()
    with pytest.raises(InputError, match="no transcripts or labels"):
        explained(transcripts=1, online=1)


def test_turns_of_a_possible_breakdown_count_in_no_figure(project):
    rng, dialogs = Random(0), []
    for number in range(45):
        kind = number % 3
        votes = [[0, 0, 0, 1], [1, 1, 1, rng.choice([0, 2])], [2, 2, 2, 1]][kind]
        reply = {"speaker": "system", "text": ["fine thanks", "hm", "banana pie"][kind]}
        reply["answers"] = [{"values": {"breakdown": vote}} for vote in votes]
        turns = [{"speaker": "user", "text": "how are you"}, reply]
        dialogs.append(
            {"turns": turns, "id": str(number), "questionnaires": {"turns": QUESTIONNAIRE}}
        )
    run = train_now(import_dialogs(project, "chats", dialogs).corpus, "miscommunication")
    assert run.metrics["uar"] == 1 and run.predictions.count() == 45
    table = next(s for s in run.sections if s["title"] == "Decisions against ratings")
    assert [row[1:] for row in table["rows"]] == [[15, 0], [0, 15]]


@pytest.fixture
def corpus(project):
    return import_dialogs(project, "calls", calls(60)).corpus


def url(name, *args):
    return reverse(name, args=["default", *args])


def test_asr_errors_from_transcripts(corpus, client_of, tmp_path):
    client, dialogs = client_of(), calls(60)
    assert "Train ASR error" in client.get(url("train", corpus.pk)).text
    run = train_now(corpus, "asr_error")
    assert run.source_name == "transcripts" and run.metrics["auc"] > 0.85
    said = [turn for dialog in dialogs for turn in dialog["turns"] if turn["speaker"] == "user"]
    tables = {section["title"]: section.get("rows") for section in run.sections}
    wrong = [turn for turn in said if turn["text"] != turn["transcript"]]
    assert tables["ASR accuracy per barge-in"][2][2:4] == [len(wrong), len(said)]
    assert "One caller over time" in client.get(url("run", run.pk)).text

    # What a transcript says changes no prediction.
    blind = copy.deepcopy(dialogs)
    for turn in (turn for dialog in blind for turn in dialog["turns"]):
        turn.pop("transcript", None)
    copies = [
        import_dialogs(corpus.project, n, d).corpus for n, d in (("a", dialogs), ("b", blind))
    ]
    with_them, without = ([row[1:4] for _, row in predictions_for(run, c)] for c in copies)
    assert with_them == without and len(without) == len(said)
    with pytest.raises(InputError, match="0 in the transcripts"):
        train_now(copies[1], "asr_error")

    flagged = run.predictions.filter(value=1).first()
    page = client.get(url("dialog", flagged.dialog_id)).text
    assert f'class="user flagged" id="turn-{flagged.turn}"' in page
    export_corpus(corpus, FORMATS["jsonl"], tmp_path / "out.jsonl")
    first = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    assert first["turns"][1]["predictions"][0]["source"] == "transcripts"

    paper = train_now(corpus, "asr_error", model="barge_in")
    assert not paper.is_current and paper.rival["id"] == run.pk
    assert paper.predictions.count() == sum(turn["barge_in"] for turn in said)
    assert paper.chosen["window"] and "Heard to the end" in client.get(url("run", paper.pk)).text
    assert train_now(corpus, "asr_error", model="barge_in", source="content_words").is_current
    with pytest.raises(InputError, match="only barge-in turns of callers with 99 calls"):
        train_now(corpus, "asr_error", model="barge_in", settings={"min_calls": 99})


def booking(number, stop, heard, **fields):
    turns = [
        {"speaker": "system", "text": f"Is <b>it</b> near {stop}?"},
        {"speaker": "user", "text": heard, "transcript": "the mall"},
        {"speaker": "system", "text": "When?", "labels": {"miscommunication": int(number == 0)}},
        {"speaker": "user", "text": "the mall", "transcript": "the mall"},
    ]
    return {"id": f"d{number}", "turns": turns, **fields}


def test_trouble_spots_from_ranking_to_crowd(project, client_of, run_jobs):
    dialogs = [
        booking(0, "Oak", "the wall", system="v1", started_at="2026-03-01T09:00:00Z"),
        booking(1, "Elm Street", "them all", system="v1", started_at="2026-03-02T09:00:00Z"),
        booking(2, "Ash", "the mall", system="v2"),
    ]
    corpus, client = import_dialogs(project, "trips", dialogs).corpus, client_of()
    page = url("trouble", corpus.pk)
    assert "Looking for trouble spots" in client.get(page).text
    assert [job.status for job in run_jobs()] == ["done"]
    report, job = report_of(corpus)
    near, when = ranked_spots(report)
    assert job is None and near.pattern.endswith("near <name>") and when.pattern == "when"
    assert (near.n_uses, near.counts) == (3, {"asr_error": [2, 3]})
    assert near.timeline == [{"asr_error": [1, 1]}] * 2
    assert report.periods == ["01 Mar 2026", "02 Mar 2026"]
    assert ranked_spots(report, kind="miscommunication") == [when]
    assert "None of the judged turns" in client.get(page, {"system": "v2"}).text

    spot = url("trouble_spot", corpus.pk, near.key)
    assert spot in client.get(page, {"system": "\0", "kind": "x", "page": "y"}).text
    text = client.get(spot).text
    assert "them all" in text and "<b>it" not in text
    assert (
        "Total repetition of turn 1"
        in client.get(url("dialog", near.places["asr_error"][0][0])).text
    )
    assert client_of(Role.RESEARCHER).post(spot).status_code == 403
    for query, name, keys in (
        ("", "miscommunication", "d0#2 d1#2"),
        ("?kind=asr_error", "asr", "d0#1 d1#1"),
    ):
        assert client.post(spot + query, follow=True).status_code == 200
        items = Study.objects.get(name=f"trips/{name}").items.order_by("key")
        assert [item.key for item in items] == keys.split()

    import_dialogs(project, "trips", [booking(3, "Fir", "a ball")])
    assert "have changed since" in client.get(page).text
    run_jobs()
    assert "a ball" in client.get(spot).text


def test_a_model_covers_what_people_did_not_judge(project, client_of, run_jobs):
    dialogs = calls(30) + [dialog for dialog, _ in generate(60)][30:]
    corpus = import_dialogs(project, "calls", dialogs).corpus
    run = train_now(corpus, "miscommunication", model="rules")
    report_of(corpus), run_jobs()
    report, _ = report_of(corpus)
    assert report.sources["miscommunication"]["run"] == run.pk
    counts = [run.predictions.filter(value=1).count(), run.predictions.count()]
    assert report.totals[""]["counts"]["miscommunication"] == counts
    assert sum(s.counts.get("miscommunication", [0])[0] for s in ranked_spots(report)) == counts[0]
    assert report.totals[""]["counts"]["anger"][0] == sum(
        turn.get("labels", {}).get("anger", 0) for dialog in dialogs for turn in dialog["turns"]
    )
    assert "Predicted by" in client_of().get(url("trouble", corpus.pk)).text


def test_without_judged_turns_the_page_says_what_to_do(project, client_of, run_jobs):
    corpus = import_dialogs(project, "c", [{"turns": [{"speaker": "user", "text": ""}]}]).corpus
    report_of(corpus), run_jobs()
    assert "No turn has been judged yet" in client_of().get(url("trouble", corpus.pk)).text
