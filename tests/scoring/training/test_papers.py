import numpy as np
import pytest
import statsmodels.api as sm
from sklearn import metrics

from scoring.estimators import validation
from scoring.estimators.cart import CompletionTree, SatisfactionTree
from scoring.estimators.ceilings import ceiling
from scoring.estimators.clusters import ClusterRegression
from scoring.estimators.collaborative import Eicfm, Icfm
from scoring.estimators.metrics import intervals_of, metrics_of
from scoring.estimators.paradise import Paradise
from scoring.estimators.registry import entry_named
from scoring.estimators.targets import TARGETS
from scoring.estimators.trees import Tree
from scoring.features.efficiency import efficiency_features, phone_type
from scoring.features.examples import Example, as_logged
from scoring.features.goals import GoalKappa
from tests.scoring.training.calls import make_calls


def turn(speaker, text, **more):
    return {"speaker": speaker, "text": text, **more}


def rated_calls(n=150, target="satisfaction"):
    calls = make_calls(n)
    y = np.array([call["labels"][target] for call in calls], dtype=float)
    return [Example(as_logged(call)) for call in calls], y


def test_the_efficiency_measures_of_a_fully_logged_call():
    turns = [
        turn("system", "Welcome to the line.", start=0.0, end=2.0),
        turn("system", "Where to?", start=3.0, end=5.0),
        turn("user", "air fort", transcript="the airport noise", start=4.5, end=6.0),
        turn("user", "im done", transcript="I'm done", start=7.0, end=7.5),
    ]
    meta = {"phone": "Mobile", "session_number": 3, "dead_alive": "dead"}
    example = Example({"turns": turns, "meta": meta})
    assert efficiency_features(example) == {
        **{"turns_on_task": 3, "time_on_task": 4.5, "overlaps": 1},
        **{"user_turn_words": 2, "user_turn_seconds": 1},
        **{"system_turn_words": 3, "system_turn_seconds": 2},
        **{"session_number": 3, "dead_alive": 0},
        **{"word_error_rate": 0.5, "sentence_error_rate": 0.5},
    }
    assert phone_type(example) == "mobile"
    bare = efficiency_features(Example({"turns": [turn("user", "hi")]}))
    assert bare == {"turns_on_task": 1, "user_turn_words": 1}


def test_kappa_compares_the_last_values_with_the_goal():
    def call(goal, *acts):
        return Example({"goal": goal, "turns": [turn("system", "", acts=[a]) for a in acts]})

    calls = [
        call("A moderately priced one, up north.", "inform(price=moderate,area=north)"),
        call("price=cheap; area=north", "inform(price=cheap,area=north)", "inform(area=south)"),
        call("", "inform(area=south)"),
    ]
    chance = 0.25**2 + 0.25**2 + 0.5**2
    expected = [1, (0.5 - chance) / (1 - chance), np.nan]
    np.testing.assert_allclose(GoalKappa().fit(calls).transform(calls), expected)
    assert "goal" not in as_logged(calls[0].dialog, keep=Paradise().sees())


@pytest.mark.filterwarnings("ignore:The design matrix")  # Some counts here are exact copies.
def test_paradise_tests_its_weights_as_statsmodels_does():
    X, y = rated_calls()
    model = Paradise().fit(X, y)
    scores = model.scaler_.transform(model._features(X))
    peer = sm.OLS(y, sm.add_constant(scores)).fit()
    np.testing.assert_allclose(model.errors_, peer.bse[1:], rtol=1e-6)
    np.testing.assert_allclose(model.p_values_, peer.pvalues[1:], atol=1e-9)


def test_clusters_learn_what_one_line_cannot_and_small_ones_stay_tame():
    X = np.random.default_rng(0).normal(size=(600, 3))
    y = np.abs(X[:, 0])
    assert metrics.r2_score(y, ClusterRegression(1).fit(X, y).predict(X)) < 0.1
    assert metrics.r2_score(y, ClusterRegression(12).fit(X, y).predict(X)) > 0.75
    assert np.abs(ClusterRegression(30).fit(X[:40], y[:40]).predict(X)).max() < 2 * y.max()


def test_one_cluster_is_paradise_and_the_papers_settings_can_be_set():
    X, y = rated_calls()
    np.testing.assert_allclose(Icfm(1).fit(X, y).predict(X), Paradise().fit(X, y).predict(X))
    fixed, tuned = Eicfm(30, 0.1).fit(X, y), Eicfm().fit(X, y)
    assert (fixed.clusters_, fixed.w_, fixed.chosen()) == (30, 0.1, {})
    assert tuned.chosen()["w"] < 0.3  # Recognition, a system feature, decides these ratings.


@pytest.mark.parametrize("model", ["icfm", "eicfm", "cart"])
def test_ratings_are_learned_and_shuffled_ones_give_chance(model):
    data = validation.Dataset(TARGETS["satisfaction"], *rated_calls())
    estimator = entry_named(model, "satisfaction").build()

    def r2():
        held_out = validation.out_of_fold(estimator, data, data.folds(n_folds=2))
        return validation.measure(data, held_out)["r2"]

    assert r2() > 0.7
    np.random.default_rng(0).shuffle(data.y)
    assert r2() < 0.05


def test_usage_counts_the_examples_that_reach_each_question():
    rows = [{"a": n % 2, "b": n // 2 % 2} for n in range(80)]
    tree = Tree(3).fit(rows, np.array([4.0 * row["a"] + row["a"] * row["b"] for row in rows]))
    assert tree.usage() == pytest.approx({"a": 2 / 3, "b": 1 / 3})


def test_a_completion_tree_tells_three_levels_apart():
    endings = ["Sorry, I cannot find that.", "I have booked your seat.", "Would you like a taxi?"]
    y = np.arange(60) % 3
    X = [Example({"turns": [turn("system", endings[level])]}) for level in y]
    assert (CompletionTree(levels=3).fit(X, y).predict(X) == y).all()


def test_given_completion_counts_only_when_asked_for():
    calls = make_calls(80)
    success = np.random.default_rng(0).integers(2, size=80).astype(float)
    X = [Example(c | {"labels": {"task_success": s}}) for c, s in zip(calls, success, strict=True)]
    y = 1 + 4 * success
    given = SatisfactionTree(given_completion=True).fit(X, y, completion=success)
    assert (given.predict(X) == y).all()
    assert (SatisfactionTree().fit(X, y, completion=success).predict(X) != y).any()


@pytest.mark.parametrize("n_classes", [2, 3])
def test_class_figures_equal_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=200)
    votes = rng.integers(1, 4, (200, n_classes)) + np.eye(n_classes)[y]
    shares, decided = votes / votes.sum(axis=1, keepdims=True), votes.argmax(axis=1)
    assert metrics_of(y, {"value": decided, "probabilities": shares}) == pytest.approx(
        {
            "uar": metrics.balanced_accuracy_score(y, decided),
            "auc": metrics.roc_auc_score(np.eye(n_classes)[y], shares),
            "accuracy": metrics.accuracy_score(y, decided),
            "macro_f1": metrics.f1_score(y, decided, average="macro"),
        },
        abs=0.002,
    )


def test_repeating_a_callers_rows_does_not_narrow_an_interval():
    y, noise = np.random.default_rng(0).normal(size=(2, 100))
    once = intervals_of(y, {"value": y + noise / 2}, np.arange(100))["r2"]
    rows = np.repeat(np.arange(100), 5)
    assert intervals_of(y[rows], {"value": (y + noise / 2)[rows]}, rows)["r2"] == pytest.approx(
        once
    )
    assert once[0] < metrics.r2_score(y, y + noise / 2) < once[1]


@pytest.mark.parametrize("by_vote", [False, True])
def test_the_ceiling_is_what_knowing_the_truth_scores(by_vote):
    rng = np.random.default_rng(0)
    truth = rng.beta(2, 3, 4000)
    noise = rng.random((4000, 3))
    answers = (noise < truth[:, None]) * 1.0 if by_vote else truth[:, None] + noise - 0.5
    means = answers.mean(axis=1)
    found = ceiling(means, np.full(4000, 3), 3 * answers.var(axis=1), by_vote=by_vote)
    if by_vote:
        assert found["auc"] == pytest.approx(metrics.roc_auc_score(means > 0.5, truth), abs=0.02)
    else:
        assert found["r2"] == pytest.approx(metrics.r2_score(means, truth), abs=0.02)
    assert ceiling(means, np.ones(4000), np.zeros(4000), by_vote=by_vote) == {}
