import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from annotation.models import Study
from annotation.studies import create_study
from tests.corpora import corpus_of, dialog

LONG = "item,worker,label\n007,ann,1\n007,bob,2\nb,ann,4\nb,bob,4\n"
RATED = [("007", "ann", 1), ("007", "bob", 2), ("b", "ann", 4), ("b", "bob", 4)]


def run(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), "--json", stdout=out, stderr=io.StringIO())
    return json.loads(out.getvalue())


def mturk(*rows):
    text = io.StringIO()
    fixed = {"HITId": "H", "WorkerId": "ann", "AssignmentStatus": "Submitted"}
    rows = [fixed | {"AssignmentId": f"A{n}"} | row for n, row in enumerate(rows)]
    csv.writer(text).writerows([[*rows[0], "Approve", "Reject"], *(r.values() for r in rows)])
    return text.getvalue()


def counted(name="s"):
    answers = Study.objects.get(name=name).answers.counted().order_by("item__key", "worker__key")
    return list(answers.values_list("item__key", "worker__key", "values"))


@pytest.fixture
def file_of(tmp_path):
    def write(text):
        (tmp_path / "answers.csv").write_text(text)
        return tmp_path / "answers.csv"

    return write


@pytest.fixture
def add(project, file_of):
    return lambda text, *options: run("import_answers", file_of(text), "--study=s", *options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (LONG, []),
        ("Round 1\n\nTask;Rater;Rating;Time\n007;ann;1,0;9\n007;bob;2;9\nb;ann;4;9\nb;bob;4;9", []),
        ("id,ann,bob\n007,1,2\nb,4,4\nTotal,5,6\n", ["--columns=raters"]),
        ("id,ann,bob,cy\n007,1,2,\nb,4,4,NA\n", ["--columns=raters"]),
    ],
)
def test_long_and_wide_tables_give_the_same_answers_once(add, text, options):
    assert add(text, *options)["answers"] == 4
    assert [(item, worker, *values.values()) for item, worker, values in counted()] == RATED
    assert add(LONG) == {"answers": 0, "skipped": 4}


def test_questions_may_be_columns_or_rows(add):
    add("dialog,worker,fluent,mood\na,ann,5,Calm\na,bob,,calm\nb,bob,3,calm\n")
    assert counted()[0] == ("a", "ann", {"fluent": 5, "mood": "calm"})
    by_row = "item,worker,question,label\na,ann,fluent,5\na,ann,mood,Calm\n"
    assert add(by_row)["answers"] == 0


def test_unknown_raters_are_counted(add):
    assert add("item,label\na,1\na,1\n")["answers"] == 2
    assert add("item,label\na,1\na,1\na,1\n") == {"answers": 1, "skipped": 2}


@pytest.mark.parametrize(
    "fields",
    [
        {"Answer.good": "4", "Answer.faults": "slow|rude|wrong", "Answer.note": "{}"},
        {"Answer.taskAnswers": '[{"good":{"3":false,"4":true},"faults":["slow","rude","wrong"]}]'},
        {"Answer.good.3": "FALSE", "Answer.good.4": "TRUE"}
        | {f"Answer.faults.{fault}": "true" for fault in ("slow", "rude", "wrong")},
    ],
)
def test_every_mturk_encoding_keeps_three_ticked_boxes(add, fields):
    add(mturk(fields | {"SubmitTime": "Tue Aug 16 14:12:53 PDT 2022", "WorkTimeInSeconds": "87"}))
    assert counted() == [("H", "ann", {"good": 4, "faults": ["rude", "slow", "wrong"]})]
    answer = Study.objects.get().answers.get()
    assert (answer.created_at.isoformat(), answer.seconds) == ("2022-08-16T21:12:53+00:00", 87)


def test_rejected_work_does_not_count_even_if_it_is_rejected_later(add, file_of):
    rows = [{"Answer.q": n, "WorkerId": f"w{n}"} for n in (1, 2, 3)]
    rows[2]["AssignmentStatus"] = "Rejected"
    assert add(mturk(*rows)) == {"answers": 2, "skipped": 1}
    assert run("agreement", file_of(mturk(*rows)), "--scale=ordinal")["n_answers"] == 2
    rows[1]["AssignmentStatus"] = "Rejected"
    add(mturk(*rows))
    assert counted() == [("H", "w1", {"q": 1})]


@pytest.mark.parametrize("field", ["q{q}_{n}", "dialog{n}_q{q}", "{n}-q{q}"])
def test_a_row_may_rate_several_dialogs_of_a_corpus(project, add, field):
    corpus_of(project, [dialog("a", "Hi"), dialog("b", "Hi")])
    row = {f"Answer.{field.format(q=q, n=n)}": q + 2 * n - 2 for q in (1, 2) for n in (1, 2)}
    row |= {"Input.dialog_id_1": "b", "Input.dialog_id_2": "a", "Answer.comment": "Nice HIT"}
    add(mturk(row), "--corpus=calls", "--questionnaire=satisfaction")
    assert counted() == [("a", "ann", {"q1": 3, "q2": 4}), ("b", "ann", {"q1": 1, "q2": 2})]
    assert {item.dialog.key for item in Study.objects.get().items.all()} == {"a", "b"}


def test_one_id_with_two_contents_is_two_items(add):
    rows = [{"HITId": h, "Input.id": "1", "Input.reply": h, "Answer.q": 1} for h in "xy"]
    add(mturk(*rows))
    assert [item for item, _, _ in counted()] == ["x", "y"]


def test_turns_take_a_study_s_own_labels(project, add):
    create_study(corpus_of(project, [dialog("a", "Hi", "No", "Eh?")]), "miscommunication", name="s")
    add("dialog,turn,worker,label\na,2,ann,problematic\na,2,bob,Cannot tell\n")
    assert [(i, v["miscommunication"]) for i, _, v in counted()] == [("a#2", 1), ("a#2", 2)]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("item,ann,bob\na,1,2\n", [], "--columns raters"),
        ("item,label\na,1\nb,2\nc,3 pts\n", [], "line 4: “3 pts” is not a number"),
        (LONG, ["--corpus=calls"], "line 4: the corpus “calls” has no dialog “b”"),
        ("item,turn,label\n007,1,1\n", ["--corpus=calls"], "turns 0 to 0"),
        ("item,worker,q1\na,x,3\na,y,9\n", ["--questionnaire=satisfaction"], "line 3: .*q1"),
        (mturk({"Answer.taskAnswers": "[{"}), [], "line 2: .*JSON"),
        (mturk({f"{c}{n}": 1 for c in ("Input.text", "Answer.q") for n in (1, 2)}), [], "items"),
    ],
)
def test_bad_input_names_its_cause_and_stores_nothing(project, add, text, options, message):
    corpus_of(project, [dialog("007", "Hi")])
    with pytest.raises(CommandError, match=message):
        add(text, *options)
    assert not Study.with_unfinished.exists()


@pytest.mark.parametrize(
    ("name", "n_answers", "n_items"),
    [("plain_answers", 114, 38), ("task_answers_json", 60, 12), ("crowd_radio_booleans", 20, 20)],
)
def test_real_result_files_import(project, shared, name, n_answers, n_items):
    path = shared / f"data/mturk-results/{name}.csv"
    assert run("import_answers", path, "--study=s") == {"answers": n_answers, "skipped": 0}
    assert Study.objects.get().items.count() == n_items
    of_file, of_study = run("agreement", path, "--scale=nominal"), run("agreement", "--study=s")
    if n_answers > n_items:
        [report] = of_study.values()
        assert of_file["alpha"]["value"] == pytest.approx(report["alpha"]["value"])
    else:
        assert list(of_file) == ["assistant_improvement", "edit_amount", "helpfulness"]


def test_an_upload_leads_to_the_agreement(client_of, run_jobs):
    client, file = client_of(), SimpleUploadedFile("pilot.csv", LONG.encode())
    job = client.post("/p/default/studies/import/", {"file": file}).url
    run_jobs()
    page = client.get(job, follow=True)
    assert "Answers added: 4" in page.text and "Krippendorff" in page.text
    assert len(counted("pilot")) == 4


def test_a_column_of_notes_is_no_rater(add):
    add("item,ann,bob,Notes\n007,1,2,checked\nb,4,4,\n", "--columns=raters")
    assert counted() == [(item, worker, {"label": label}) for item, worker, label in RATED]


def test_an_online_form_knows_its_raters_by_their_address(project, file_of):
    run("import_answers", file_of("Email Address,dialog,polite\na@example.org,1,4\n"), "--study=s")
    assert counted() == [("1", "a@example.org", {"polite": 4})]


def test_two_imports_at_once_take_turns(fresh_site, file_of):
    path = file_of(LONG)
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda _: fresh_site.run("import_answers", path, "--study=s"), "ab")
    assert sorted(result["answers"] for result in results) == [0, 4]
