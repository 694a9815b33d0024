import pytest

from hits.quality import disputes
from tests.scoring.studies import study_with


@pytest.mark.parametrize("limit", [1, 3, 4, 15, 16])
def test_stretches_give_every_item_once_with_all_its_answers(project, monkeypatch, limit):
    monkeypatch.setattr(disputes, "ANSWERS_PER_LOOK", limit)
    given = [(f"d{item}", f"w{n}", {"q1": n + 1}) for item in range(5) for n in range(3)]
    study, after, sizes = study_with(project, given), 0, []
    while after is not None:
        answers, after = disputes.answered_items(study, after=after)
        sizes += map(len, answers.values())
    assert sizes == [3] * 5
