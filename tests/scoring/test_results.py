import pytest

from scoring.results.answers import Answers, consensus_of
from scoring.results.kept import worker_quality
from scoring.stats.report import agreement_report
from tests.scoring.studies import add_answers, form, study_with


def test_derived_scores_are_worked_out_per_answer_and_then_aggregated(project):
    # Q5's most frequent answer is a failure, yet most workers chose some kind of success.
    replies = [(5, 4, 2), (4, 4, 2), (3, 4, 5), (2, 2, 6), (5, 5, 7)]
    study = study_with(project, [("a", f"w{n}", form(5, 4, *r)) for n, r in enumerate(replies)])
    rows = {name: table.to_dict("records")[0] for name, table in consensus_of(study).items()}
    assert (rows["q5"]["label"], rows["task_success"]["label"]) == (2, 1)
    assert (rows["task_success"]["mean"], rows["task_success"]["shares"]) == (0.6, (0.4, 0.6))
    assert (rows["q3"]["shares"], rows["satisfaction"]["shares"]) == ((0, 0.2, 0.2, 0.2, 0.4), ())
    assert rows["satisfaction"]["label"] == pytest.approx(3.8)
    assert (rows["q3"]["key"], rows["q3"]["turn"], rows["q3"]["n_answers"]) == ("a", None, 5)


@pytest.mark.parametrize(
    "fields",
    [{"state": "rejected"}, {"purpose": "gold"}, {"is_excluded": True}],
)
def test_only_counted_answers_count(project, fields):
    study = study_with(project, [("a", "w1", form(1, 1, 1, 1, 1))])
    add_answers(study, [("a", w, form(5, 5, 5, 5, 5)) for w in ("w2", "w3")], **fields)
    assert consensus_of(study, ["q2"])["q2"][["label", "n_answers"]].values.tolist() == [[1, 1]]


def test_cannot_tell_is_no_label(project):
    votes = [("a", 2), ("a", 2), ("a", 1), ("b", 2)]
    answers = [(key, None, {"miscommunication": vote}) for key, vote in votes]
    table = consensus_of(study_with(project, answers, "miscommunication"))["miscommunication"]
    assert table[["key", "label"]].values.tolist() == [["a", 1]]
    assert table.confidence[0] < 1 / 3


def test_a_study_without_answers_has_empty_tables(project):
    assert [len(table) for table in consensus_of(study_with(project, [])).values()] == [0] * 7


def test_a_decision_overrides_the_consensus_but_not_the_agreement(project):
    study = study_with(project, [(k, w, form(1, 1, 1, 1, 1)) for k in "ab" for w in "xy"])
    study.items.filter(key="b").update(decision={"q2": 4})
    tables = consensus_of(study)
    row = tables["q2"].to_dict("records")[1]
    assert (row["label"], row["mean"], row["confidence"], row["is_decided"]) == (4, 4, 1, True)
    assert (row["shares"], row["n_answers"]) == ((0, 0, 0, 1, 0), 2)
    assert not tables["q1"].is_decided.any()
    answers = Answers(study)
    assert agreement_report(answers.ratings(answers.measures["q2"]))["raw_agreement"]["value"] == 1


def test_deciding_that_nobody_can_tell_removes_the_label_and_the_reverse_adds_one(project):
    answers = [("a", None, {"miscommunication": 1}), ("b", None, {"miscommunication": 2})]
    study = study_with(project, answers, "miscommunication")
    study.items.filter(key="a").update(decision={"miscommunication": 2})
    study.items.filter(key="b").update(decision={"miscommunication": 0})
    table = consensus_of(study)["miscommunication"]
    assert table[["key", "label", "n_answers"]].values.tolist() == [["b", 0, 0]]


def test_gold_answers_tell_whom_to_believe_and_get_no_consensus(project, client_of):
    def votes(prefix):
        return [
            (f"{prefix}{n}", worker, {"miscommunication": (n + flip) % 2})
            for n in range(10)
            for worker, flip in (("right", 0), ("wrong", 1))
        ]

    study = study_with(project, votes("work"), "miscommunication")
    add_answers(study, votes("gold"), purpose="gold")
    for n in range(10):
        study.items.filter(key=f"gold{n}").update(gold={"miscommunication": n % 2})
    assert consensus_of(study)["miscommunication"].label.tolist() == [0, 1] * 5
    workers = project.workers.order_by("key")
    right, wrong = (worker_quality(study, w.pk)["miscommunication"] for w in workers)
    page = client_of().get(f"/p/default/studies/{study.pk}/workers/{workers[0].pk}/")
    assert f">{right['quality']:.0%}<" in page.text
    assert right["quality"] > 0.8 > 0.2 > wrong["quality"]
    assert (right["n_answers"], right["bias"]) == (10, None)


def test_answers_sought_for_unsure_items_count_for_the_consensus_alone(project):
    first = [("a", "x", 1), ("a", "y", 2), ("b", "x", 4), ("b", "y", 4)]
    study = study_with(project, [(key, worker, {"q1": reply}) for key, worker, reply in first])
    add_answers(study, [("a", "z", {"q1": 2})], is_extra=True)
    answers = Answers(study)
    report = agreement_report(answers.ratings(answers.measures["q1"]))
    assert (report["raw_agreement"]["value"], report["n_answers"], report["n_extra"]) == (0.5, 4, 1)
    assert consensus_of(study)["q1"].n_answers.tolist() == [3, 2]
