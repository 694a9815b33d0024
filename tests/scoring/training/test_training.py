import csv
import io
import json

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.utils import timezone

from annotation.importing import import_dialogs
from annotation.studies import create_study
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from dialjury.jobs.queue import Progress
from dialjury.jobs.running import Cancelled
from scoring.estimators import registry
from scoring.estimators.base import Estimator
from scoring.estimators.targets import TARGETS, Target
from scoring.models import Prediction, Run
from scoring.training import learning, train_now, use_run
from scoring.training.starting import keep_models_fresh
from tests.scoring.training.calls import answer, make_calls, rate_dialog, rate_snippet


def train_quickly(corpus, **options):
    return train_now(corpus, "satisfaction", model="paradise", **options)


def command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output)
    return output.getvalue()


def predicted(run_id, corpus):
    return list(csv.DictReader(io.StringIO(command("predict", run_id, "--corpus", corpus))))


@pytest.fixture
def catch_up(run_jobs):
    def poll_and_wait():
        keep_models_fresh()
        Job.objects.update(run_after=timezone.now())
        return run_jobs()

    return poll_and_wait


def test_train_prints_its_figures_and_predict_every_dialog(labelled):
    result = json.loads(command("train", "--corpus=calls", "--target=satisfaction", "--json"))
    assert (result["model"], result["examples"], result["folds_by"]) == ("auto", 60, "caller")
    assert result["metrics"]["r2"] > 0.7 > 0 >= result["baseline"]["r2"]
    rows = predicted(result["id"], "calls")
    assert list(rows[0])[:3] == ["dialog", "turn", "prediction"]
    assert [row["out_of_fold"] for row in rows] == ["1"] * 60 + ["0"] * 20
    assert (rows[0]["dialog"], rows[0]["turn"]) == ("call-0", "")
    y = np.array([call["labels"]["satisfaction"] for call in make_calls(60)])
    errors = y - [float(row["prediction"]) for row in rows[:60]]
    assert 1 - np.mean(errors**2) / y.var() == pytest.approx(result["metrics"]["r2"])


def test_a_yes_or_no_model_scores_another_corpus_without_storing_anything(labelled, project):
    run = train_now(labelled, "task_success", model="logistic", settings={"penalty": "2"})
    assert run.settings == {"penalty": 2.0}
    calls = make_calls(20, seed=1, prefix="=other", labelled=False)
    import_dialogs(project, "other", calls)
    rows, own = predicted(run.pk, "other"), predicted(run.pk, "calls")[60:]
    assert rows[0]["dialog"] == "'=other-0"
    assert {row["prediction"] for row in rows} == {"0", "1"}
    assert [float(row["probability"]) for row in rows] == pytest.approx(
        [float(row["probability"]) for row in own]
    )
    assert Prediction.objects.count() == 80


def test_a_study_teaches_satisfaction_and_success(unlabelled):
    study = create_study(unlabelled, "satisfaction", sample=40)
    answer(study, study.items.all(), rate_dialog)
    run = train_now(unlabelled, "satisfaction")
    assert (run.study, run.n_examples, run.scale) == (study, 40, {"low": 1, "high": 5})
    assert run.metrics["r2"] > 0.6
    assert train_now(unlabelled, "task_success").metrics["auc"] > 0.85
    assert unlabelled.runs.current().count() == 2


def test_cannot_tell_and_tied_votes_are_never_a_class(unlabelled):
    study = create_study(unlabelled, "miscommunication", sample=40)
    items = list(study.items.order_by("position"))
    answer(study, items[:10], lambda item: {"miscommunication": 2})
    answer(study, items[10:], rate_snippet)
    for_and_against = {0: {"miscommunication": 1}, 1: {"miscommunication": 0}}
    answer(
        study,
        items[10:15],
        lambda item: for_and_against[rate_snippet(item)["miscommunication"]],
        worker="w2",
    )
    run = train_now(unlabelled, "miscommunication")
    assert run.n_examples == len(items) - 15
    assert run.metrics["uar"] > 0.95
    assert set(run.predictions.values_list("value", flat=True)) == {0, 1}
    # Every snippet of a dialog that taught something is out of fold, rated or not.
    taught = {item.dialog_id for item in items[15:]}
    assert not run.predictions.filter(dialog__in=taught, is_out_of_fold=False).exists()
    assert run.predictions.count() == sum(d.n_turns // 2 for d in unlabelled.dialogs.all())


def test_turn_labels_teach_too_also_on_the_second_part_of_a_merged_turn(project):
    calls = make_calls(20, labelled=False)
    for call in calls:
        label = int("Sorry" in call["turns"][-1]["text"])
        call["turns"].append({"speaker": "system", "text": "Bye."})
        call["turns"][-1]["labels"] = {"miscommunication": label}
        call["turns"][2]["labels"] = {"miscommunication": 2}
    run = train_now(import_dialogs(project, "turns", calls).corpus, "miscommunication")
    assert run.n_examples == 20


def test_several_sources_are_never_mixed(labelled):
    study = create_study(labelled, "satisfaction", sample=30)
    assert train_quickly(labelled).study is None
    answer(study, study.items.all(), rate_dialog)
    with pytest.raises(InputError, match=r"several sources.*--source"):
        train_quickly(labelled)
    assert train_quickly(labelled, source=study.name).n_examples == 30
    assert train_quickly(labelled, source="labels").n_examples == 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target=joy"], "no target “joy”"),
        (["--target=miscommunication"], "at least 10 turns"),
        (["--target=satisfaction", "--model=logistic"], "Choose from: auto"),
        (["--target=satisfaction", "--source=nope"], "is no study"),
        (["--target=satisfaction", "--set=depth=2"], "no setting “depth”"),
        (["--target=satisfaction", "--set=depth"], "NAME=VALUE"),
        (["--target=satisfaction", "--seed=-1"], "seed must be"),
    ],
)
def test_bad_requests_name_their_cause(labelled, options, message):
    with pytest.raises(CommandError, match=message):
        command("train", "--corpus=calls", *options)
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    ("target", "label", "message"),
    [
        ("satisfaction", 3, "nothing to learn"),
        ("satisfaction", "good", "“call-0” has the satisfaction label “good”"),
        ("task_success", "Yes", "“failure” has 0 of the 12 rated dialogs"),
        ("task_success", 5, r"0 \(failure\), 1 \(success\)"),
    ],
)
def test_labels_that_cannot_teach_are_explained(project, target, label, message):
    calls = [call | {"labels": {target: label}} for call in make_calls(12)]
    with pytest.raises(InputError, match=message):
        train_now(import_dialogs(project, "odd", calls).corpus, target)


def test_a_stream_of_answers_causes_one_retraining(unlabelled, run_jobs, catch_up):
    study = create_study(unlabelled, "satisfaction")
    items = list(study.items.all())
    answer(study, items[:30], rate_dialog)
    first = train_quickly(unlabelled)
    assert catch_up() == []
    for item in items[30:35]:
        answer(study, [item], rate_dialog)
        keep_models_fresh()
    assert run_jobs() == []  # It waits for more.
    assert [(job.queue, job.status) for job in catch_up()] == [("training", "done")]
    second = unlabelled.runs.current().get()
    assert (second.origin, second.n_examples, second.predictions.count()) == (first, 35, 60)
    assert catch_up() == []
    study.touch()
    assert "has not changed" in catch_up()[0].result["summary"]
    assert Run.objects.count() == 2


def test_retraining_keeps_the_first_and_the_latest_versions(unlabelled, catch_up, monkeypatch):
    monkeypatch.setattr(learning, "N_RETRAINED_KEPT", 1)
    study = create_study(unlabelled, "satisfaction")
    items = list(study.items.all())
    answer(study, items[:30], rate_dialog)
    train_quickly(unlabelled)
    files = []
    for item in items[30:33]:
        answer(study, [item], rate_dialog)
        catch_up()
        files.append(unlabelled.runs.current().get().file)
    assert sorted(Run.objects.values_list("n_examples", flat=True)) == [30, 32, 33]
    assert [default_storage.exists(name) for name in files] == [False, True, True]


def test_a_model_can_be_kept_from_retraining(unlabelled, catch_up):
    study = create_study(unlabelled, "satisfaction")
    answer(study, study.items.all()[:30], rate_dialog)
    train_quickly(unlabelled, retrains=False)
    answer(study, study.items.all(), rate_dialog, worker="w2")
    assert catch_up() == []


def test_dialogs_that_come_later_are_scored(labelled, project, catch_up):
    run = train_quickly(labelled)
    import_dialogs(project, "calls", make_calls(5, seed=2, prefix="late", labelled=False))
    assert len(catch_up()) == 1
    assert run.predictions.count() == 85
    assert catch_up() == []


def test_a_retired_model_predicts_as_before_and_can_return(labelled, run_jobs):
    old = train_quickly(labelled)
    before = [float(row["prediction"]) for row in predicted(old.pk, "calls")]
    train_quickly(labelled, seed=1)
    assert old.predictions.count() == 60
    assert [float(row["prediction"]) for row in predicted(old.pk, "calls")] == pytest.approx(before)
    use_run(old)
    run_jobs()
    assert labelled.runs.current().get() == old
    assert old.predictions.count() == 80


def test_cancelling_leaves_the_old_model_and_nothing_else(labelled):
    old = train_quickly(labelled)

    class Cancelling(Progress):
        def __call__(self, done, total, message):
            if message.startswith("Scoring"):
                raise Cancelled

    with pytest.raises(Cancelled):
        learning.train(Cancelling(), corpus_id=labelled.pk, target="satisfaction")
    assert (Run.objects.current().get(), Run.objects.count()) == (old, 1)
    assert Prediction.objects.count() == 80


class ThreeClasses(Estimator):
    """Asks for every aid, and reports what it got."""

    def sees(self):
        return ["feedback"]

    def learns_from(self, dialog):
        return "feedback" in dialog["turns"][0]

    def fit(self, X, y, sample_weight, groups, shares, turn_ratings, unrated, progress):
        assert len(X) == len(sample_weight) == len(groups) == len(turn_ratings)
        assert (shares.argmax(axis=1) == y).all()
        assert all(ratings == {1: 4} for ratings in turn_ratings)
        assert all(example.dialog["turns"][0]["feedback"] for example in unrated)
        assert not any("labels" in turn for example in X for turn in example.dialog["turns"])
        self.n_unrated_ = len(unrated)
        return self

    def predict_columns(self, X):
        return {
            "value": np.full(len(X), 2),
            "probabilities": np.tile([0.2, 0.3, 0.5], (len(X), 1)),
            "stage": np.full(len(X), "feedback" if self.n_unrated_ else "ratings"),
        }


def test_a_new_target_and_estimator_need_only_their_entries(project, monkeypatch):
    monkeypatch.setitem(TARGETS, "mood", Target("mood", "Mood", ("low", "level", "high")))
    entry = registry.Entry("three", "Three", ("mood",), f"{__name__}:ThreeClasses")
    monkeypatch.setattr(registry, "ENTRIES", (entry,))
    calls = make_calls(40, labelled=False)
    for number, call in enumerate(calls[:30]):
        call["labels"] = {"mood": ["low", "Level", "high"][number % 3]}
        call["turns"][1]["labels"] = {"satisfaction": 4}
    for call in calls[30:]:
        call["turns"][0]["feedback"] = True
    run = train_now(import_dialogs(project, "moods", calls).corpus, "mood")
    assert run.metrics["uar"] == pytest.approx(1 / 3)
    row = predicted(run.pk, "moods")[-1]
    assert (row["prediction"], row["probability"], row["stage"]) == ("high", "0.5", "feedback")


def test_paradise_on_dstc2(shared, project):
    command("import_corpus", shared / "data/dstc2/dstc2_traindev.zip", "--corpus=dstc2")
    run = train_now(project.corpora.get(), "satisfaction", model="paradise")
    assert (run.n_examples, run.is_by_caller) == (2118, True)
    assert run.metrics["r2"] == pytest.approx(0.26, abs=0.03)
