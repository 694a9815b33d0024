import pytest
from django.urls import reverse

from annotation.importing import import_dialogs
from annotation.studies import create_study
from dialjury.accounts.models import Role
from dialjury.jobs.running import Cancelled, Progress
from scoring.estimators.blame import blame
from scoring.features.examples import Example
from scoring.models import Run
from scoring.training import learning, train_now
from scoring.training.predicting import estimator_of
from tests.scoring.training.calls import answer, make_calls, rate_dialog

# Only the user's features count, and they say nothing about these ratings.
POOR = {"model": "eicfm", "settings": {"clusters": 1, "w": 1}}


@pytest.fixture
def two_systems(project):
    calls = [c | {"system": f"v{n % 2}"} for n, c in enumerate(make_calls(140))]
    return import_dialogs(project, "calls", calls).corpus


def page_of(run, client_of):
    return client_of(Role.RESEARCHER).get(reverse("run", args=["default", run.pk])).text


def test_the_page_has_every_analysis(two_systems, client_of):
    run = train_now(two_systems, "satisfaction", model="eicfm")
    sections = {section["title"]: section for section in run.sections}
    assert sections.keys() >= {"R² against M", "R² against w", "Against dialog length"}
    assert run.intervals["r2"][0] < run.metrics["r2"] < run.intervals["r2"][1]
    assert run.paradise == train_now(two_systems, "satisfaction", model="paradise").metrics
    sizes = [size for size, _ in sections["Is more rating worth it?"]["series"][0][1]]
    assert len(sizes) > 1 and sizes == sorted(sizes)
    counts, ratings, *_ = sections["Bands A, B and C"]["rows"]
    assert sum(counts[1:]) == 140 and ratings[1] > ratings[2] > ratings[3]
    assert [row[1] for row in sections["Error per system"]["rows"] if row[3] < 1] == [70, 70]
    worst = sections["The worst dialogs"]["dialogs"]
    assert float(worst[0]["verdict"]) < 1.5
    page = page_of(run, client_of)
    assert "chart-lines" in page and reverse("dialog", args=["default", worst[0]["pk"]]) in page


def test_cart_draws_both_trees_and_blames_the_misheard_turns(labelled, client_of):
    run = train_now(labelled, "satisfaction", model="cart")
    page = page_of(run, client_of)
    assert page.count('class="nodes"') == 2 and "above" in page and "Seconds on task" in page
    texts = ["Where to?", "airport", "The bus leaves at ten.", "airport", "Sorry, where to?"]
    turns = [{"speaker": ("system", "user")[n % 2], "text": t} for n, t in enumerate(texts)]
    assert list(blame(estimator_of(run), [Example({"turns": turns})])[0]) == [4]


def test_raters_who_disagree_lower_the_ceiling(unlabelled):
    study = create_study(unlabelled, "satisfaction")
    answer(study, study.items.all(), rate_dialog)
    assert train_now(unlabelled, "satisfaction", model="paradise").ceiling == {}
    answer(study, study.items.all(), rate_dialog, worker="w2")
    assert train_now(unlabelled, "satisfaction", model="paradise").ceiling["r2"] == 1
    answer(
        study, study.items.all(), lambda item: rate_dialog(item) | {"q3": 3, "q4": 3}, worker="x"
    )
    assert 0.5 < train_now(unlabelled, "satisfaction", model="paradise").ceiling["r2"] < 0.9


@pytest.mark.parametrize("seed", [0, 1], ids=["stored figures", "refitted"])
def test_only_a_model_that_is_no_worse_takes_over(labelled, client_of, seed):
    good = train_now(labelled, "satisfaction", model="paradise")
    poor = train_now(labelled, "satisfaction", seed=seed, **POOR)
    assert poor.rival == {"id": good.pk, "metric": "r2", "value": poor.paradise["r2"]}
    assert Run.objects.current().get() == good and good.predictions.count() == 80
    assert "did not take over" in page_of(poor, client_of)
    assert train_now(labelled, "satisfaction", model="paradise", seed=2).is_current


def test_progress_only_rises_and_cancelling_a_refit_stops_the_run(two_systems):
    reported = []

    class Cancelling(Progress):
        def __call__(self, done, total, message):
            reported.append(done)
            if message.startswith("Testing"):
                raise Cancelled

    with pytest.raises(Cancelled):
        learning.train(
            Cancelling(), corpus_id=two_systems.pk, target="satisfaction", requested_model="icfm"
        )
    assert reported == sorted(reported) and len(set(reported)) > 10
    assert not Run.objects.exists()


@pytest.mark.parametrize("model", ["paradise", "icfm", "eicfm", "cart"])
def test_ten_dialogs_in_which_only_the_user_speaks_still_give_a_page(project, client_of, model):
    calls = [
        {
            "id": str(n),
            "system": f"v{n % 3}",
            "labels": {"satisfaction": n % 5, "task_success": n == 0},
            "turns": [{"speaker": "user", "text": "да " * (n % 4)}],
        }
        for n in range(10)
    ]
    run = train_now(import_dialogs(project, "few", calls).corpus, "satisfaction", model=model)
    assert "do not rely" in page_of(run, client_of)
