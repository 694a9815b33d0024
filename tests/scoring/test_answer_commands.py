import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command

from tests.scoring.studies import form, study_with

CLEAN = "item,worker,label\na,x,1\na,y,2\nb,x,4\nb,y,4\nc,x,5\nc,y,3\nc,z,5\n"


def output(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out)
    return out.getvalue()


def rows(*arguments):
    return list(csv.DictReader(io.StringIO(output("aggregate", *arguments))))


@pytest.fixture
def file_of(tmp_path):
    def write(text):
        (tmp_path / "answers.csv").write_text(text)
        return tmp_path / "answers.csv"

    return write


@pytest.fixture
def examples(shared):
    return json.loads((shared / "data/crowd/worked_examples.json").read_text())["examples"]


@pytest.mark.parametrize("scale", ["nominal", "ordinal", "interval", "ratio"])
def test_agreement_matches_krippendorffs_example(examples, file_of, scale):
    example = examples["krippendorff_2011"]
    lines = [
        f"{item},{worker},{label or ''}\n"
        for worker, labels in enumerate(example["data"])
        for item, label in enumerate(labels)
    ]
    path = file_of("item,worker,label\n" + "".join(lines))
    alpha = json.loads(output("agreement", path, "--scale", scale, "--json"))["alpha"]
    assert alpha["value"] == pytest.approx(example["peer_values"][scale], abs=1e-9)
    assert alpha["low"] < alpha["value"] < alpha["high"]


def test_dawid_skene_matches_the_papers_diagnoses(examples, file_of):
    example = examples["dawid_skene_1979"]
    lines = [",".join(map(str, row)) for row in example["data"]]
    path = file_of("\n".join(["item,worker,label", *lines]))
    labels = [int(row["label"]) for row in rows(path, "--scale=nominal", "--method=dawid_skene")]
    assert labels[:6] == example["expected"]["labels_patients_1_to_6"]


@pytest.mark.parametrize("scale", ["nominal", "ordinal", "interval"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace("4\n", "4,0\n"),
        CLEAN.replace("5\n", "5.0\n") + "a,z,NA\nd,x,\n",
        CLEAN.replace("item,worker,label", "Task, Worker ID, Rating"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_results(file_of, text, scale):
    for command in ("agreement", "aggregate"):
        clean = output(command, file_of(CLEAN), "--scale", scale)
        assert output(command, file_of(text), "--scale", scale) == clean


def test_word_labels_ignore_case_and_none_can_be_one(file_of):
    path = file_of("item,worker,label\n007,x,Yes\n007,y,yes\n007,z,yes\n7,x,none\n")
    found = {
        row["item"]: (row["label"], row["confidence"])
        for row in rows(path, "--scale=nominal", "--method=majority")
    }
    assert found == {"007": ("yes", "1.0"), "7": ("none", "1.0")}


def test_words_take_a_declared_order_and_cannot_tell_is_set_aside(file_of):
    path = file_of("item,worker,label\na,,bad\na,,good\na,,fair\na,,Cannot tell\n")
    [row] = rows(path, "--scale=ordinal", "--levels=bad,fair,good", "--off-scale=cannot tell")
    assert (row["label"], row["n_answers"]) == ("fair", "3")


def test_nothing_in_the_csv_runs_as_a_formula(file_of):
    [row] = rows(file_of("item,worker,label\n=1+1,x,-2\n"), "--scale=ordinal")
    assert (row["item"], row["label"]) == ("'=1+1", "-2")


def test_undefined_agreement_is_null_with_its_reason(file_of):
    path = file_of("item,worker,label\na,x,1\na,y,1\n")
    alpha = json.loads(output("agreement", path, "--scale=ordinal", "--json"))["alpha"]
    assert alpha["value"] is None
    assert alpha["reason"] in output("agreement", path, "--scale=ordinal")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN, [], "--scale"),
        (CLEAN + "d,x,good\n", ["--scale=ordinal"], "line 9: “good” is not a number.*--levels"),
        (CLEAN + "d,x,1e200\n", ["--scale=interval"], r"within ±1e\+30, but one is 1e\+200"),
        (CLEAN + ",x,1\n", ["--scale=nominal"], "line 9: the item is blank"),
        (CLEAN, ["--scale=ordinal", "--levels=1,2,3,4"], "line 6: “5” is not on the scale"),
        (CLEAN, ["--scale=ordinal", "--levels=5,1,2,3,4"], "in order"),
        (CLEAN.replace("item", "other"), ["--scale=nominal"], "no column “item”"),
        ("item,worker,label\na,x,\n", ["--scale=nominal"], "has no answers"),
    ],
)
def test_bad_input_names_its_cause(file_of, text, options, message):
    with pytest.raises(CommandError, match=message):
        output("agreement", file_of(text), *options)


def test_a_study_gives_each_question_on_its_own_scale(project):
    answers = [(f"d{n}", w, form(*[n + 1] * 5)) for n in range(5) for w in ("ann", "bob")]
    study_with(project, answers)
    reports = json.loads(output("agreement", "--study=ratings", "--json"))
    assert list(reports) == ["q1", "q2", "q3", "q4", "q5", "satisfaction", "task_success"]
    assert {report["alpha"]["value"] for report in reports.values()} == {1}
    assert "q5: 10 answers on the nominal scale" in output("agreement", "--study=ratings")
    assert len(rows("--study=ratings")) == 35
    found = [(r["item"], r["label"]) for r in rows("--study=ratings", "--question=task_success")]
    assert found == [("d0", "0"), ("d1", "0"), ("d2", "1"), ("d3", "1"), ("d4", "1")]
    with pytest.raises(CommandError, match=r"q5: .* --question"):
        rows("--study=ratings", "--method=mean")
    with pytest.raises(CommandError, match="Studies: ratings"):
        rows("--study=other")


def test_the_multiwoz_ratings_have_their_known_alpha(project, shared):
    output("import_corpus", shared / "data/uss/MWOZ.txt", "--corpus=mwoz")
    [report] = json.loads(output("agreement", "--study=mwoz/dialogs", "--json")).values()
    assert (report["scale"], report["n_answers"]) == ("ordinal", 3488)
    assert report["alpha"]["value"] == pytest.approx(0.1926, abs=5e-5)


@pytest.mark.parametrize("scale", ["nominal", "ordinal", "interval"])
def test_a_gold_file_decides_its_items_and_tells_about_the_workers(file_of, tmp_path, scale):
    path, gold = file_of(CLEAN), tmp_path / "gold.csv"
    gold.write_text("item,label\na,1.0\nc,5\nunanswered,2\n")
    found = rows(path, "--scale", scale, "--gold", gold)
    assert [(float(r["label"]), r["is_decided"]) for r in found[::2]] == [(1, "1"), (5, "1")]
    x, y, _ = rows(path, "--scale", scale, "--gold", gold, "--workers")
    assert (x["worker"], x["n_answers"], x["bias"] == "") == ("x", "3", scale == "nominal")
    assert float(x["quality"]) >= float(y["quality"])
    gold.write_text("item,label\na,1\na,2\n")
    with pytest.raises(CommandError, match="line 3: the item “a” has two gold labels"):
        rows(path, "--scale", scale, "--gold", gold)


def test_pairs_and_the_raters_needed_can_be_asked_for(file_of):
    arguments = ("agreement", file_of(CLEAN), "--scale=interval", "--pairs")
    report = json.loads(output(*arguments, "--reliability=0.95", "--json"))
    assert [(pair["worker_a"], pair["worker_b"]) for pair in report["pairs"]] == [("x", "y")]
    assert f"{report['raters_needed'][0]['n_raters']} for 0.95" in output(
        *arguments, "--reliability=0.95"
    )
    with pytest.raises(CommandError, match="between 0 and 1"):
        output(*arguments, "--reliability=80")


def test_a_gold_file_names_turns_and_whole_numbers_as_the_answers_do(file_of, tmp_path):
    path = file_of("dialog_id,turn,worker,label\na,1,x,1.5\na,1,y,1.5\nb,0,x,3\nb,0,y,3\n")
    (gold := tmp_path / "gold.csv").write_text("dialog_id,turn,gold\na,1,3\n")
    first = rows(path, "--scale=ordinal", "--gold", gold)[0]
    assert (first["item"], float(first["label"]), first["is_decided"]) == ("a#1", 3, "1")


@pytest.mark.parametrize("scale", ["ordinal", "interval"])
def test_cannot_tell_and_not_applicable_are_no_points_on_a_scale(file_of, scale):
    def report(text):
        return json.loads(output("agreement", file_of(text), "--scale", scale, "--json"))

    found = report(CLEAN + "a,z,Can’t tell\nb,z,not_applicable\nb,w,cannot tell\n")
    assert found == report(CLEAN) | {"n_off_scale": 3}


def test_items_that_all_disagree_alike_give_no_certainty(file_of):
    lines = [f"{item},x,{item % 2}\n{item},y,{1 - item % 2}\n" for item in range(6)]
    path = file_of("item,worker,label\n" + "".join(lines))
    kappa = json.loads(output("agreement", path, "--scale=nominal", "--json"))["fleiss_kappa"]
    # As many as 46% of items could agree, and six in a row still not show one.
    assert (kappa["value"], kappa["high"]) == pytest.approx((-1, -1 + 2 * 0.4593), abs=1e-3)
