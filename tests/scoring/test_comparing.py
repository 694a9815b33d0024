import json
import math
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils.module_loading import import_string
from scipy import stats

from annotation.importing import import_files
from annotation.models import Answer
from annotation.studies import create_study
from benchmarks.comparison_coverage import Scene, coverage, simulate
from hits.demo.generator import generate
from scoring.comparing import kept
from scoring.comparing.computing import compare_corpus
from scoring.stats.comparison import compare
from scoring.training import train_now
from tests.corpora import corpus_of, dialog
from tests.scoring.studies import form


def tables(values_by_group, callers=None):
    rows = [(group, value) for group, values in values_by_group.items() for value in values]
    dialogs = pd.DataFrame(rows, columns=["group", "value"]).assign(caller=callers)
    answers = dialogs.assign(dialog=dialogs.index, item=dialogs.index, worker=None)
    return answers, dialogs


def test_independent_dialogs_give_students_interval_and_welchs_test():
    a, b = [4, 5, 3, 5, 4, 4, 2], [1, 3, 2, 4, 3]
    result = compare(*tables({"a": a, "b": b}))
    expected = stats.ttest_1samp(a, 0).confidence_interval()
    assert (result.groups[0].low, result.groups[0].high) == pytest.approx(tuple(expected))
    assert result.differences[0].p == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)


def test_repeating_a_caller_adds_no_certainty():
    values = [1, 2, 4, 5, 3]
    once = compare(*tables({"a": values})).groups[0]
    repeated = compare(*tables({"a": values * 10}, callers=list("vwxyz") * 10)).groups[0]
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_ranks_admit_ties_and_open_pairs_say_what_would_settle_them():
    noise = np.tile([-1.0, 1.0], 20)
    result = compare(*tables({"a": 4.2 + noise, "b": 4 + noise, "c": 2 + noise, "lone": [3]}))
    ranks = {group.name: (group.best_rank, group.worst_rank) for group in result.groups}
    assert ranks == {"a": (1, 3), "b": (1, 3), "lone": (1, 4), "c": (3, 4)}
    assert result.groups[2].low is None
    more = result.differences[0].more_dialogs
    noise = np.tile([-1.0, 1.0], 20 + math.ceil(more / 2))
    assert compare(*tables({"a": 4.2 + noise, "b": 4 + noise})).differences[0].is_significant


@pytest.mark.parametrize(
    ("a", "b"),
    [([1] * 2, [1] * 3 + [0] * 7), ([1] * 3, [0] * 3), ([1] * 4, [0] * 4), ([1] * 50, [0] * 50)],
)
def test_a_unanimous_system_is_judged_as_fishers_exact_test_does(a, b):
    result = compare(*tables({"a": a, "b": b}))
    exact = stats.fisher_exact([[side.count(1), side.count(0)] for side in (a, b)])
    assert result.differences[0].is_significant == (exact.pvalue < 0.05)
    assert result.groups[0].low == pytest.approx(1 - stats.t.ppf(0.975, len(a) - 1) / len(a))


def test_ratings_that_never_vary_give_no_interval():
    result = compare(*tables({"a": [4.1] * 3, "b": [4.1] * 7}))
    assert [group.low for group in result.groups] == [None, None]
    assert result.differences[0].p is None


def test_row_order_changes_nothing():
    answers, dialogs = simulate(Scene(n_unrated=100), np.random.default_rng(1))
    shuffled = compare(*(table.sample(frac=1, random_state=0) for table in (answers, dialogs)))
    lows = [group.low for group in compare(answers, dialogs).groups]
    assert [group.low for group in shuffled.groups] == pytest.approx(lows)


def test_intervals_hold_with_biased_raters_and_a_useless_model():
    assert 0.9 <= coverage(Scene(n_unrated=300, model_noise=100), 100)[0] <= 0.99


def rate(study):
    Answer.objects.bulk_create(
        Answer(study=study, item=item, values=form(5, 3, score, score, 7))
        for item in study.items.select_related("dialog")
        for score in [max(1, 6 - item.dialog.n_turns // 5)]
    )
    study.touch()


@pytest.fixture
def calls(project):
    return corpus_of(project, [dialog for dialog, _ in generate(240, seed=2)])


def test_a_model_narrows_the_intervals_of_a_random_sample_only(calls):
    rate(create_study(calls, "satisfaction", name="random", sample=60))
    assert "train one" in compare_corpus(calls, source="random")["unrated"]["reason"]
    train_now(calls, "satisfaction", source="random", model="paradise")
    helped, alone = (compare_corpus(calls, source="random", rated_only=x) for x in (False, True))
    assert helped["unrated"]["dialogs"] == 180

    def width(result):
        return sum(group["high"] - group["low"] for group in result["systems"])

    assert width(helped) < 0.9 * width(alone)
    rate(create_study(calls, "satisfaction", name="long", filters={"min_turns": 20}))
    declined = compare_corpus(calls, source="long", assume_random=True)
    assert "not at random" in declined["unrated"]["reason"]
    with pytest.raises(CommandError, match="Choose one with --source"):
        call_command("compare", corpus="calls")


def test_the_least_sure_dialogs_are_unrated_and_no_random_sample(
    calls, client_of, run_jobs, monkeypatch
):
    rated = create_study(calls, "satisfaction", name="random", sample=60)
    rate(rated)
    run = train_now(calls, "satisfaction", source="random", model="paradise")
    url = reverse("least_sure", args=["default", run.pk])
    assert "least sure" in client_of().post(url, {"n_items": 20}, follow=True).text
    study = calls.studies.latest("pk")
    chosen = study.items.values("dialog")
    assert len(chosen) == 20 and not study.is_random
    assert not rated.items.filter(dialog__in=chosen).exists()
    others = run.predictions.filter(is_out_of_fold=False).exclude(dialog__in=chosen)
    farthest = max(abs(p.value - 3) for p in run.predictions.filter(dialog__in=chosen))
    assert farthest <= min(abs(p.value - 3) for p in others)

    picked = set(chosen.values_list("dialog", flat=True))
    study.delete()
    monkeypatch.setattr("annotation.studies.MAX_DIALOGS_TO_CHOOSE_FROM", 10)
    assert "/jobs/" in client_of().post(url, {"n_items": 20}).url
    (job,) = run_jobs()
    assert import_string(job.function)(None, **job.arguments) == job.result
    study = calls.studies.get(name=job.result["study"])
    assert set(study.items.values_list("dialog", flat=True)) == picked


def labelled(project):
    dialogs = [
        dialog(f"d{n}", "Hi", system="v1", meta={"site": "007" if n % 2 else "<b>"})
        | {"started_at": f"2026-03-{1 + n:02}T10:00:00Z", "labels": {"satisfaction": 1 + n % 5}}
        for n in range(15)
    ]
    return corpus_of(project, dialogs)


def test_labels_compare_by_week_and_by_metadata(project):
    corpus = labelled(project)
    weeks = {g["name"]: g["n_dialogs"] for g in compare_corpus(corpus, by="week")["systems"]}
    assert weeks == {"2026-02-23": 1, "2026-03-02": 7, "2026-03-09": 7}
    assert {g["name"] for g in compare_corpus(corpus, by="site")["systems"]} == {"007", "<b>"}
    with pytest.raises(CommandError, match="compared by: system, week, month, site"):
        call_command("compare", corpus="calls", by="colour")


def test_a_large_corpus_is_compared_by_one_job(project, client_of, run_jobs, monkeypatch):
    monkeypatch.setattr(kept, "MAX_DIALOGS_AT_ONCE", 5)
    url = reverse("compare", args=["default", labelled(project).pk]) + "?by=site"
    assert "Comparing…" in client_of().get(url).text
    assert len(run_jobs()) == 1
    assert "&lt;b&gt;" in client_of().get(url).text
    assert not run_jobs()


def test_the_eleven_bots_of_dstc9(project, shared):
    import_files(project, "dstc9", [shared / "data/dstc9"])
    call_command("compare", corpus="dstc9", json=True, stdout=(output := StringIO()))
    result = json.loads(output.getvalue())
    assert "overall" in result["question"]
    assert [group["n_dialogs"] for group in result["systems"]] == [200] * 11
    assert len(result["differences"]) == 55
    assert 0 < sum(pair["is_significant"] for pair in result["differences"]) < 55


def test_callers_who_tried_both_systems_give_the_paired_test():
    a, b = [4, 5, 3, 5], [3, 3, 2, 5]
    result = compare(*tables({"a": a, "b": b}, callers=list("wxyz") * 2))
    assert result.differences[0].p == pytest.approx(stats.ttest_rel(a, b).pvalue)


def test_a_success_rate_stays_between_0_and_1(project):
    labelled = [
        dialog(f"d{n}", "Hello", system="ab"[n % 2], labels={"task_success": n not in (0, 2, 4)})
        for n in range(8)
    ]
    always, seldom = compare_corpus(corpus_of(project, labelled))["systems"]
    assert (always["high"], seldom["low"]) == (1, 0)
    assert always["low"] == pytest.approx(1 - stats.t.ppf(0.975, 3) / 4)


def test_two_ratings_say_no_more_than_their_scale(project):
    labelled = [dialog(f"d{n}", "Hello", system="a", labels={"satisfaction": n}) for n in (2, 4)]
    [system] = compare_corpus(corpus_of(project, labelled))["systems"]
    assert (system["low"], system["high"]) == (1, 5)


def test_a_label_of_turns_is_no_rival_to_the_dialogs_ratings(project):
    answers = [{"values": {"satisfaction": 4}}]
    rated = [dialog(f"d{n}", "Hello", "Hi", system="a", answers=answers) for n in range(2)]
    rated[0]["turns"][1]["labels"] = {"satisfaction": 1}
    assert compare_corpus(corpus_of(project, rated))["source"] == "calls/dialogs"


def test_a_label_that_only_late_dialogs_have_can_be_asked_for(project):
    dialogs = [dialog(f"d{n}", "Hello", system="a") for n in range(400)]
    dialogs[-1]["labels"] = {"nps": 9}
    assert compare_corpus(corpus_of(project, dialogs), question="nps")["systems"][0]["mean"] == 9
