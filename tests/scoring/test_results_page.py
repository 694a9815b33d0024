import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from dialjury.accounts.models import Role
from dialjury.jobs.models import Job
from dialjury.jobs.queue import cancel
from scoring.models import Results
from scoring.results import blocks, kept
from scoring.results.answers import consensus_of
from tests.scoring.studies import add_answers, form, study_with


def agreeing(n_items, workers=("ann", "bob")):
    return [(f"d{n}", w, form(*[n % 5 + 1] * 5)) for n in range(n_items) for w in workers]


@pytest.fixture
def open_results(client_of, project):
    client = client_of(Role.RESEARCHER)
    return lambda study, **query: client.get(
        reverse("results", args=[project.slug, study.pk]), query
    )


@pytest.fixture
def every_study_is_large(monkeypatch):
    monkeypatch.setattr(kept, "MAX_ANSWERS_AT_ONCE", 0)


def test_each_measure_is_led_by_the_alpha_of_its_scale(project, open_results):
    response = open_results(study_with(project, agreeing(20)))
    cards = {card["measure"].name: card for card in response.context["cards"]}
    assert list(cards) == ["satisfaction", "task_success", "q1", "q2", "q3", "q4", "q5"]
    scales = [cards[name]["agreement"]["scale"] for name in ("satisfaction", "q2", "q5")]
    assert scales == ["interval", "ordinal", "nominal"]
    assert cards["q5"]["agreement"]["cohen_kappa_quadratic"]["value"] == 1
    counts = [(row["n_answers"], row["n_items"]) for row in cards["q5"]["distribution"]]
    assert counts == [(8, 4)] * 5 + [(0, 0)] * 2
    assert "Workers agree well" in response.text


def test_cannot_tell_is_drawn_apart_and_undefined_agreement_says_why(project, open_results):
    votes = [("a", 1), ("a", 1), ("a", 2), ("b", 2)]
    answers = [(key, None, {"miscommunication": vote}) for key, vote in votes]
    response = open_results(study_with(project, answers, "miscommunication"))
    assert [row["n_answers"] for row in response.context["cards"][0]["distribution"]] == [0, 2, 2]
    assert response.context["rows"][1][1] == [None]
    assert "All answers are the same" in response.text


def test_numbers_are_banded_and_users_text_stays_text(project, open_results):
    questions = [
        {"name": "score", "text": "<i>How good?</i>", "kind": "number"},
        {"name": "unanswered", "text": "How long?", "kind": "number", "required": False},
    ]
    answers = [(f"<i>{n // 2}", None, {"score": n / 3}) for n in range(40)]
    response = open_results(study_with(project, answers, {"name": "n", "questions": questions}))
    bands = response.context["cards"][0]["distribution"]
    assert (len(bands), sum(band["n_answers"] for band in bands)) == (10, 40)
    assert sum(band["n_items"] for band in bands) == 20
    assert "<i>" not in response.text


def test_a_study_whose_answers_were_all_rejected_has_no_results(project, open_results):
    study = study_with(project, [])
    add_answers(study, agreeing(1), state="rejected")
    assert "No answers count yet" in open_results(study).text


def test_results_are_kept_until_the_answers_change(project, open_results):
    study = study_with(project, agreeing(3))
    open_results(study)
    with CaptureQueriesContext(connection) as queries:
        open_results(study)
    assert not [query for query in queries if "annotation_answer" in query["sql"]]
    add_answers(study, agreeing(3, ["cat"]))
    assert open_results(study).context["summary"]["n_answers"] == 9


def test_results_of_another_version_are_worked_out_again(project, open_results):
    study = study_with(project, agreeing(3))
    Results.objects.create(study=study, revision=study.revision, version=0, summary={})
    assert open_results(study).context["summary"]["n_answers"] == 6


def test_a_large_study_waits_for_one_job_then_shows_its_last_results(
    project, open_results, run_jobs, every_study_is_large
):
    study = study_with(project, agreeing(3))
    assert all("Working out the results" in open_results(study).text for _ in range(2))
    assert Job.objects.filter(key=f"results:{study.pk}").count() == 1
    run_jobs()
    add_answers(study, agreeing(3, ["cat"]))
    behind = open_results(study)
    assert behind.context["summary"]["n_answers"] == 6
    assert "the answers have changed since" in behind.text
    run_jobs()
    assert open_results(study).context["summary"]["n_answers"] == 9


def test_a_cancelled_job_is_not_restarted_by_a_reload(project, open_results, every_study_is_large):
    study = study_with(project, agreeing(3))
    cancel(open_results(study).context["job"])
    assert "try again" in open_results(study).text


def test_pages_read_the_same_consensus_as_exports(project, open_results, monkeypatch):
    for module in (blocks, kept):
        monkeypatch.setattr(module, "ITEMS_PER_BLOCK", 7)
    study = study_with(project, agreeing(60))
    expected = consensus_of(study)["q3"]
    rows = [row for n in (1, 2, 3) for row in open_results(study, page=n).context["rows"]]
    shown = [[item.key, cells[4]["label"]] for item, cells in rows]
    assert shown == expected[["key", "label"]].values.tolist()
    some = expected[5:9]
    found = kept.consensus_for(study, some["item"].tolist())
    assert [row["q3"]["label"] for row in found.values()] == some["label"].tolist()
