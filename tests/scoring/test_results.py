import pytest

from scoring.results import consensus_of
from tests.scoring.studies import add_answers, form, study_with


def test_derived_scores_are_worked_out_per_answer_and_then_aggregated(project):
    # Q5's most frequent answer is a failure, yet most workers chose some kind of success.
    replies = [(5, 4, 2), (4, 4, 2), (3, 4, 5), (2, 2, 6), (5, 5, 7)]
    study = study_with(project, [("a", f"w{n}", form(5, 4, *r)) for n, r in enumerate(replies)])
    rows = {name: table.to_dict("records")[0] for name, table in consensus_of(study).items()}
    assert (rows["q5"]["label"], rows["task_success"]["label"]) == (2, 1)
    assert rows["task_success"]["confidence"] == rows["task_success"]["mean"] == 0.6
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
    assert table[["key", "label", "confidence"]].values.tolist() == [["a", 1, 1 / 3]]


def test_a_study_without_answers_has_empty_tables(project):
    assert [len(table) for table in consensus_of(study_with(project, [])).values()] == [0] * 7
