import numpy as np
import pandas as pd
import pytest

from scoring.stats.consensus import auto, fit, majority, mean, median
from scoring.stats.ratings import LEVELS, make_ratings
from scoring.stats.stopping import unsure_items

N_ITEMS, N_WORKERS = 1500, 40


def crews(rng, size=4):
    worker = np.argsort(rng.random((N_ITEMS, N_WORKERS)), axis=1)[:, :size]
    return np.arange(N_ITEMS).repeat(size), worker.ravel()


@pytest.mark.parametrize("n_labels", [2, 4, 30])
def test_careless_workers_are_found_and_the_confidence_is_calibrated(n_labels):
    rng = np.random.default_rng(n_labels)
    (item, worker), skill = crews(rng), rng.beta(2, 1.5, N_WORKERS)
    truth = rng.integers(0, n_labels, N_ITEMS)
    guess = rng.integers(0, n_labels, len(item))
    label = np.where(rng.random(len(item)) < skill[worker], truth[item], guess)
    ratings = make_ratings(item, worker, label, level="nominal")
    items, workers = fit(ratings)
    accuracy = (items.label == truth).mean()
    assert accuracy > (majority(ratings).label == truth).mean() + 0.02
    assert items.confidence.mean() == pytest.approx(accuracy, abs=0.03)
    assert np.corrcoef(workers.quality, skill)[0, 1] > 0.9


@pytest.mark.parametrize("level", ["ordinal", "interval"])
def test_ratings_lose_their_workers_bias(level):
    rng = np.random.default_rng(0)
    (item, worker), truth = crews(rng), rng.uniform(0.5, 7.5, N_ITEMS)
    bias, noise = rng.normal(0, 0.7, N_WORKERS), rng.uniform(0.3, 1.3, N_WORKERS)
    bias -= bias.mean()
    label = truth[item] + rng.normal(bias[worker], noise[worker])
    if level == "ordinal":
        label, truth = label.round().clip(1, 7), truth.round()
    ratings = make_ratings(item, worker, label, level=level)
    items, workers = fit(ratings)
    error, plain = abs(items.label - truth), (median if level == "ordinal" else mean)(ratings)
    assert error.mean() < 0.75 * abs(plain.label - truth).mean()
    tolerance = 0.1 if level == "ordinal" else np.ptp(label) / 8
    assert items.confidence.mean() == pytest.approx((error < tolerance).mean(), abs=0.04)
    assert abs(workers.bias - bias).mean() < 0.15
    assert np.corrcoef(workers.noise, noise)[0, 1] > 0.85


@pytest.mark.parametrize(
    ("level", "plain"), [("nominal", majority), ("ordinal", median), ("interval", mean)]
)
def test_without_worker_ids_the_label_is_the_plain_one(level, plain):
    item, label = np.random.default_rng(0).integers(0, [50, 5], (200, 2)).T
    ratings = make_ratings(item, None, label, level=level)
    items, workers = fit(ratings)
    assert items.label.tolist() == pytest.approx(plain(ratings).label.tolist())
    assert workers.empty


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_an_answer_that_nothing_checks_stands_but_is_not_certain(level):
    rng = np.random.default_rng(0)
    label = rng.integers(0, 3, 600)
    table = auto(make_ratings(np.arange(600), rng.integers(0, 5, 600), label, level=level))
    assert table.label.tolist() == label.tolist()
    assert table.confidence.max() < 0.85


def test_an_even_split_between_like_workers_is_a_tie():
    table = auto(make_ratings(list("aabbcc"), list("xyxyxy"), [0, 0, 1, 1, 0, 1], level="nominal"))
    assert table.is_tie.tolist() == [False, False, True]


@pytest.mark.parametrize("seed", range(48))
def test_any_table_gives_labels_on_its_scale_whatever_its_row_order(seed):
    rng = np.random.default_rng(seed)
    n_labels = (1, 2, 5, 15, 400)[seed % 5]
    rows = rng.integers(0, [1 + seed, 5, n_labels], (1 + seed * 4, 3)).astype(float)
    rows[rows[:, 1] == 0, 1] = np.nan
    first, second = (
        fit(make_ratings(*table.T, level=LEVELS[seed % 4]))
        for table in (rows, rng.permutation(rows))
    )
    pd.testing.assert_frame_equal(first.items, second.items, check_exact=True)
    assert first.items.label.between(rows[:, 2].min(), rows[:, 2].max()).all()
    assert first.items.confidence.between(0, 1).all()
    assert first.workers.quality.dropna().between(0, 1).all()


def test_further_answers_go_to_the_unsure_items_that_have_room():
    answers = {f"sure{n}": [n % 2] * 2 for n in range(30)}
    answers |= {"split": [0, 1], "alone": [1], "full": [0, 1, 0, 1, 9], "unknowable": [9, 9]}
    rows = [(k, w, label) for k, labels in answers.items() for w, label in enumerate(labels)]
    ratings = make_ratings(*zip(*rows, strict=True), level="nominal", off_scale=[9])
    assert unsure_items(ratings).tolist() == ["unknowable", "split", "alone"]


@pytest.mark.parametrize(("centre", "spread"), [(4.5, 0.7), (3, 0.5)])
def test_ratings_that_crowd_on_one_level_are_not_spread_out(centre, spread):
    rng = np.random.default_rng(0)
    (item, worker), truth = crews(rng, 3), rng.normal(centre, spread, N_ITEMS)
    label = truth[item] + rng.normal(rng.normal(0, 0.3, N_WORKERS)[worker], 0.6)
    ratings = make_ratings(item, worker, label.round().clip(1, 5), level="ordinal")
    truth, found = truth.round().clip(1, 5), auto(ratings).label
    assert (found == truth).mean() > (median(ratings).label == truth).mean()
    assert found.mean() == pytest.approx(truth.mean(), abs=0.12)


@pytest.mark.parametrize("n_labels", [3, 200])
def test_a_worker_whom_nobody_checks_has_no_quality(n_labels):
    labels = [f"label {item % n_labels}" for item in range(200)]
    ratings = make_ratings(range(200), ["a"] * 200, labels, level="nominal")
    assert fit(ratings).workers["quality"].isna().tolist() == [True]


@pytest.mark.parametrize("label", [3, 5])
@pytest.mark.parametrize("n_items", [1, 6, 35])
def test_a_crowd_that_always_says_the_same_is_believed(label, n_items):
    item, worker = np.divmod(np.arange(3 * n_items), 3)
    labels = np.full(len(item), label)
    ratings = make_ratings(item, worker, labels, level="ordinal", categories=range(1, 6))
    assert auto(ratings).confidence.min() > 0.95
    assert not len(unsure_items(ratings))


@pytest.mark.parametrize("n_workers", [3, 12])
def test_a_pilot_where_most_dialogs_are_good_is_not_put_down_to_bias(n_workers):
    rng, item, right, right_by_median = np.random.default_rng(5), np.arange(90) // 3, [], []
    for _ in range(10):
        truth = np.where(rng.random(30) < 0.92, 4, 3)
        worker = np.concatenate([rng.choice(n_workers, 3, replace=False) for _ in truth])
        labels = np.rint(truth[item] + rng.normal(0, 0.5, len(item))).clip(1, 5).astype(int)
        ratings = make_ratings(item, worker, labels, level="ordinal", categories=range(1, 6))
        right += list(auto(ratings).label == truth)
        right_by_median += list(median(ratings).label == truth)
    assert np.mean(right) >= np.mean(right_by_median)
