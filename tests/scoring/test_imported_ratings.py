"""Ratings as researchers bring them, through import, results, training and export."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from annotation.models import Answer, Corpus, Study, Worker
from dialjury.accounts.models import Role
from hits.quality.disputes import decide
from hits.quality.standings import set_standing
from tests.corpora import corpus_of, dialog


def run(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), "--json", stdout=out, stderr=io.StringIO())
    return json.loads(out.getvalue())


def rated(values_of, n=12):
    return [
        dialog(f"d{i}", "Where to?", "no " * (i % 3), caller=f"c{i}")
        | {"answers": [{"worker": w, "values": values_of(i)} for w in ("ann", "bob")]}
        for i in range(n)
    ]


def import_table(tmp_path, rows, *options):
    (tmp_path / "a.csv").write_text("\n".join(["item,worker,label", *rows]))
    return run("import_answers", tmp_path / "a.csv", "--study=s", *options)


def test_cannot_tell_is_no_third_grade(project):
    dialogs = [dialog(f"d{i}", "a", "b", "c") for i in range(2)]
    for one, replies in zip(dialogs, [(0, 0, 2), (1, 1, 2)], strict=True):
        one["turns"][2]["answers"] = [{"values": {"miscommunication": r}} for r in replies]
    corpus_of(project, dialogs)
    found = run("agreement", "--study=calls/turns")["miscommunication"]
    assert (found["scale"], found["alpha"]["value"], found["n_off_scale"]) == ("nominal", 1, 2)


def test_the_five_questions_are_known_in_capitals_and_among_others(project):
    values = {"Q1": 5, "Q2": 4, "Q3": 2, "Q4": 5, "Q5": 7, "mood": "fine"}
    corpus_of(project, rated(lambda i: values, n=1))
    labels = {r["question"]: r["label"] for r in run("aggregate", "--study=calls/dialogs")["items"]}
    assert (labels["satisfaction"], labels["task_success"], labels["mood"]) == (3.5, 1, "fine")


def test_a_bare_rating_teaches_satisfaction(project, tmp_path):
    corpus_of(project, [dialog(f"d{i}", "Where to?", "no " * (i % 3)) for i in range(12)])
    import_table(tmp_path, [f"d{i},ann,{5 - i % 3}" for i in range(12)], "--corpus=calls")
    result = run("train", "--corpus=calls", "--target=satisfaction", "--model=paradise")
    assert (result["source"], result["examples"]) == ("s", 12)
    with pytest.raises(CommandError, match="does not ask about task_success"):
        run("train", "--corpus=calls", "--target=task_success", "--source=s")


def test_a_bare_yes_or_no_must_be_named(project):
    corpus_of(project, rated(lambda i: {"label": int(i % 3 == 0)}))
    command = ("train", "--corpus=calls", "--target=task_success", "--model=logistic")
    with pytest.raises(CommandError, match=r"“calls/dialogs” rates.*--source"):
        run(*command)
    assert run(*command, "--source=calls/dialogs")["examples"] == 12


def test_an_export_gives_the_same_export_elsewhere(project, tmp_path):
    corpus = corpus_of(project, rated(lambda i: {"satisfaction": 1 + i}, n=3))
    decide(corpus.studies.get().items.get(key="d1"), {"satisfaction": 3}, by=None, note="")
    Answer.objects.filter(item__key="d2", worker__key="bob").update(is_extra=True)
    first, second = tmp_path / "1.jsonl", tmp_path / "2.jsonl"
    run("export", "--corpus=calls", "--output", first)
    run("import_corpus", first, "--corpus=calls", "--project=other")
    run("export", "--corpus=calls", "--project=other", "--output", second)
    assert first.read_text() == second.read_text()
    assert first.read_text().count('"is_decided":true') == 1
    assert Answer.objects.filter(study__project__slug="other", is_extra=True).count() == 1


def test_a_researcher_does_not_find_the_caller_among_the_metadata(project, client_of):
    call = dialog("d", "Hello", caller="+15550100", meta={"from": "sip:15550100@pbx"})
    url = f"/p/default/corpora/dialogs/{corpus_of(project, [call]).dialogs.get().pk}/"
    assert "15550100" not in client_of(Role.RESEARCHER).get(url).text
    assert "sip:15550100@pbx" in client_of(Role.REQUESTER).get(url).text


def test_a_worker_who_is_left_out_stays_so_in_later_imports(project, tmp_path):
    corpus_of(project, rated(lambda i: {"label": 1 + i}, n=1))
    import_table(tmp_path, ["x,ann,1", "x,bob,2"])
    for study in Study.objects.all():
        set_standing(study, Worker.objects.get(key="bob").pk, by=None, is_left_out=True)
    corpus_of(project, rated(lambda i: {"label": 1 + i}, n=2))
    import_table(tmp_path, ["y,ann,3", "y,bob,4"])
    assert list(Answer.objects.counted().values_list("worker__key", flat=True)) == ["ann"] * 4
    assert Study.with_unfinished.count() == 2 and Answer.objects.count() == 8


def test_answers_on_their_way_into_a_study_stay_hidden_and_go_if_it_fails(
    project, tmp_path, monkeypatch
):
    import_table(tmp_path, ["x,ann,1"])
    study = Study.objects.get()

    def interrupt(self, done, total, message):
        assert study.answers.count() == study.items.count() == 1
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr("annotation.collected.storing.ROWS_PER_COMMIT", 1)
    monkeypatch.setattr("dialjury.jobs.queue.Progress.__call__", interrupt)
    with pytest.raises(KeyboardInterrupt):
        import_table(tmp_path, ["y,ann,2", "x,bob,2"])
    assert Answer.objects.count() == Study.with_unfinished.count() == 1


def test_a_study_without_a_corpus_exports_and_imports_again(project, tmp_path, client_of):
    import_table(tmp_path, ["007,ann,1", "007,bob,2", "=x,ann,4"])
    path = tmp_path / "out.csv"
    assert run("export", "--study=s", "--output", path)["answers"] == 3
    text = path.read_text()
    assert "ann" not in text and "'=x,worker-" in text and not Corpus.objects.exists()
    reply = client_of().get(f"/p/default/studies/{Study.objects.get().pk}/results/answers/")
    assert reply.getvalue() == path.read_bytes()
    assert run("import_answers", path, "--study=again") == {"answers": 3, "skipped": 0}
    assert run("agreement", "--study=again") == run("agreement", "--study=s")
    run("export", "--study=s", "--output", tmp_path / "out.jsonl", "--real-ids")
    first = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    assert first.items() >= {"item": "007", "worker": "ann", "label": 1, "counted": True}.items()


@pytest.mark.parametrize("name", ["human (overall)", "User_Satisfaction"])
def test_the_overall_question_of_a_longer_form_teaches_satisfaction(project, name):
    corpus_of(project, rated(lambda i: {"diverse": 1 + i % 2, name: 5 - i % 3}))
    result = run("train", "--corpus=calls", "--target=satisfaction", "--model=paradise")
    assert result["scale"] == {"low": 3, "high": 5}
    assert result["metrics"]["r2"] == pytest.approx(1)
