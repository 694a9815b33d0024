import json
import tracemalloc

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from dialjury.errors import InputError
from scoring.stats.agreement import fleiss_kappa, gwet_ac, krippendorff_alpha, raw_agreement
from scoring.stats.disputes import coincidences, most_disputed
from scoring.stats.estimates import Estimate
from scoring.stats.pairwise import cohen_kappa
from scoring.stats.ratings import LEVELS, make_ratings
from scoring.stats.reliability import intraclass, of_mean, raters_needed
from scoring.stats.report import agreement_report
from scoring.stats.titles import TITLES

SKLEARN_WEIGHTS = {"plain": None, "linear": "linear", "quadratic": "quadratic"}


def from_grid(grid, level="ordinal", **options):
    """Rows are items, columns are workers, and None or NaN is no answer."""
    grid = np.array(grid, dtype=float)
    item, worker = np.indices(grid.shape)
    return make_ratings(item.ravel(), worker.ravel(), grid.ravel(), level=level, **options)


def crowd(seed, n_items=40, n_workers=4, missing=0.0):
    rng = np.random.default_rng(seed)
    grid = rng.normal(3, 1, (n_items, 1)) + rng.normal(0, 0.9, (n_items, n_workers))
    return np.where(rng.random(grid.shape) < missing, np.nan, grid.round().clip(1, 5))


@pytest.fixture
def examples(shared):
    return json.loads((shared / "data/crowd/worked_examples.json").read_text())["examples"]


@pytest.mark.parametrize("level", LEVELS)
def test_alpha_matches_krippendorffs_example(examples, level):
    example = examples["krippendorff_2011"]
    alpha = krippendorff_alpha(from_grid(list(zip(*example["data"], strict=True)), level))
    assert alpha.value == pytest.approx(example["peer_values"][level], abs=1e-9)


def test_fleiss_kappa_matches_fleiss_example(examples):
    example = examples["fleiss_1971"]
    grid = [np.repeat(range(5), counts) for counts in example["data"]]
    kappa = fleiss_kappa(from_grid(grid, "nominal"))
    assert kappa.value == pytest.approx(example["peer_values"]["kappa"], abs=1e-9)


def test_unequal_rater_counts_match_gwets_example(examples):
    example = examples["gwet_raw4raters"]
    ratings, expected = from_grid(example["data"], "nominal"), example["expected"]
    assert fleiss_kappa(ratings).value == pytest.approx(expected["fleiss"], abs=1e-5)
    quadratic = fleiss_kappa(ratings, weights="quadratic")
    assert quadratic.value == pytest.approx(expected["fleiss_quadratic"], abs=1e-5)
    alpha = krippendorff_alpha(ratings)
    assert alpha.value == pytest.approx(expected["alpha"], abs=1e-5)
    assert alpha.standard_error == pytest.approx(expected["alpha_se"], abs=1e-5)


def test_weighted_kappa_and_its_error_match_gwets_example(examples):
    example = examples["gwet_abstractors"]
    grid = [cell for cell, count in np.ndenumerate(example["data"]) for _ in range(count)]
    kappa = cohen_kappa(from_grid(grid)).average["quadratic"]
    assert kappa.value == pytest.approx(example["peer_values"]["cohen_quadratic"], abs=1e-9)
    assert kappa.standard_error == pytest.approx(example["peer_values"]["cohen_quadratic_se"])


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("seed", range(4))
def test_alpha_equals_the_krippendorff_package(seed, level):
    grid = (crowd(seed, missing=0.4) - 1) ** (1 + seed)
    expected = krippendorff.alpha(grid.T, level_of_measurement=level)
    assert krippendorff_alpha(from_grid(grid, level)).value == pytest.approx(expected, abs=1e-9)


def test_fleiss_kappa_equals_statsmodels():
    grid = crowd(0)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(grid)[0])
    assert fleiss_kappa(from_grid(grid)).value == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("weights", SKLEARN_WEIGHTS)
def test_each_pair_equals_scikit_learn_with_an_unused_category_counted(weights):
    grid = crowd(1, missing=0.3)
    grid[grid == 3] = 2
    result = cohen_kappa(from_grid(grid, categories=[1, 2, 3, 4, 5]))
    assert len(result.pairs) == 6
    for pair in result.pairs.to_dict("records"):
        both = grid[:, [pair["worker_a"], pair["worker_b"]]]
        a, b = both[~np.isnan(both).any(axis=1)].T
        expected = cohen_kappa_score(a, b, labels=range(1, 6), weights=SKLEARN_WEIGHTS[weights])
        assert (pair[weights], pair["n_items"]) == pytest.approx((expected, len(a)), abs=1e-9)
    average = np.average(result.pairs[weights], weights=result.pairs.n_items)
    assert result.average[weights].value == pytest.approx(average)


@pytest.mark.parametrize(
    "statistic",
    [
        *(lambda ratings, at=level: krippendorff_alpha(ratings, level=at) for level in LEVELS),
        lambda ratings: fleiss_kappa(ratings, weights="linear"),
        lambda ratings: gwet_ac(ratings, weights="quadratic"),
        lambda ratings: intraclass(ratings)["icc"],
        raw_agreement,
        lambda ratings: cohen_kappa(ratings).average["linear"],
    ],
)
def test_standard_errors_agree_with_the_jackknife(statistic):
    grid = crowd(2, n_items=120, missing=0.15)
    without = [statistic(from_grid(np.delete(grid, i, axis=0))).value for i in range(len(grid))]
    jackknife = np.sqrt((len(grid) - 1) * np.var(without))
    assert statistic(from_grid(grid)).standard_error == pytest.approx(jackknife, rel=0.04)


@pytest.mark.parametrize(
    ("grid", "reason"),
    [
        ([[3, 3], [3, 3]], "All answers are the same"),
        ([[3, 3], [1, None]], "All answers are the same"),
        ([[1, None], [None, 2]], "No item has two answers"),
        ([[None, None]], "No item has two answers"),
    ],
)
def test_undefined_values_carry_their_reason(grid, reason):
    report = agreement_report(from_grid(grid), max_pairs=None)
    for name in report.keys() & TITLES.keys() - {"raw_agreement"}:
        assert report[name]["value"] is None
        assert reason in report[name]["reason"]


def test_perfect_agreement_on_few_items_is_not_certain():
    alpha = krippendorff_alpha(from_grid([[1, 1], [2, 2]] * 10))
    assert (alpha.value, alpha.high) == (1, 1)
    assert 0.5 < alpha.low < 0.8


def test_single_answers_and_cannot_tell_are_left_out_and_counted():
    grid = crowd(3)
    extra = [[5, None, None, None], [1, 9, 9, None]]
    report = agreement_report(from_grid([*grid, *extra], off_scale=[9]))
    clean = agreement_report(from_grid(grid))
    for name in ("alpha", "cohen_kappa_quadratic"):
        assert report[name] == pytest.approx(clean[name])
    assert (report["n_items"], report["n_single_answer_items"], report["n_off_scale"]) == (40, 2, 2)


def test_a_workers_repeats_become_their_most_frequent_answer():
    ratings = make_ratings(list("aaaabb"), list("xxxyxx"), [1, 2, 2, 3, 1, 3], level="nominal")
    assert ratings.categories[ratings.code].tolist() == [2, 3, 1]
    assert ratings.n_repeats == 3


def test_unknown_workers_give_alpha_but_no_pairwise_statistic():
    report = agreement_report(make_ratings([1, 1, 2, 2], None, [1, 1, 2, 3], level="ordinal"))
    assert report["alpha"]["value"] > 0
    assert report["n_repeats"] == 0
    assert "who gave them" in report["cohen_kappa"]["reason"]


@pytest.mark.parametrize("seed", range(40))
def test_any_table_gives_finite_results_whatever_its_row_order(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(0, [1 + seed // 3, 4, 2 + seed % 3], (seed * 2, 3)).astype(float)
    rows[rows[:, 1] == 0, 1] = np.nan
    first, second = (
        agreement_report(make_ratings(*table.T, level=LEVELS[seed % 4]), max_pairs=None)
        for table in (rows, rng.permutation(rows))
    )
    json.dumps(first, allow_nan=False)
    for name in first.keys() & TITLES:
        assert first[name] == pytest.approx(second[name], abs=1e-7)
        if first[name]["low"] is not None:
            assert first[name]["low"] <= first[name]["value"] <= first[name]["high"] <= 1


@pytest.mark.parametrize("level", ["ordinal", "interval", "ratio"])
def test_continuous_values_take_linear_memory(level):
    rng = np.random.default_rng(0)
    ratings = from_grid(rng.random((10_000, 1)) + rng.random((10_000, 3)), level)
    tracemalloc.start()
    report = agreement_report(ratings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.35 < report["alpha"]["value"] < 0.55
    assert peak < 20e6


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([1, 7], {"level": "ordinal", "categories": [1, 2]}, "'7' is not on the scale"),
        (["low", "high"], {"level": "ordinal"}, "declared order"),
        ([-1, 2], {"level": "ratio"}, "negative"),
        ([np.inf, 2], {"level": "interval"}, "finite"),
    ],
)
def test_labels_that_do_not_fit_the_scale_are_refused(labels, options, message):
    with pytest.raises(InputError, match=message):
        make_ratings([1, 1], None, labels, **options)


def test_gwets_coefficients_match_his_examples(examples):
    example = examples["gwet_raw4raters"]
    ratings, expected = from_grid(example["data"]), example["expected"]
    for name, weights in (("AC1", "plain"), ("AC2_quadratic", "quadratic")):
        assert gwet_ac(ratings, weights=weights).value == pytest.approx(expected[name], abs=1e-5)
    example = examples["gwet_abstractors"]
    grid = [cell for cell, count in np.ndenumerate(example["data"]) for _ in range(count)]
    found = gwet_ac(from_grid(grid), weights="quadratic").value
    assert found == pytest.approx(example["expected"]["AC2_quadratic"], abs=1e-7)
    assert raw_agreement(from_grid(grid)).value == pytest.approx(0.89)


def test_an_unused_category_counts_in_gwets_chance_term():
    grid = [[1, 1], [2, 2], [1, 2], [2, 1], [1, 1], [2, 2]]
    found = gwet_ac(from_grid(grid, categories=[1, 2, 3])).value
    assert found == pytest.approx((2 / 3 - 1 / 4) / (1 - 1 / 4))


def test_the_six_iccs_match_shrout_and_fleiss(examples):
    example = examples["shrout_fleiss_1979"]
    found = intraclass(from_grid(example["data"], "interval"))
    names = ("icc", "icc_2", "icc_3", "icc_k", "icc_2k", "icc_3k")
    expected = list(example["peer_values"].values())
    assert [found[name].value for name in names] == pytest.approx(expected, abs=1e-9)
    assert list(intraclass(from_grid(crowd(0, missing=0.2)))) == ["icc", "icc_k"]


def test_the_raters_needed_are_the_fewest_that_reach_the_reliability():
    single = Estimate(0.5, -0.1, 0.8)
    assert of_mean(single, 4).value == pytest.approx(0.8)
    assert raters_needed(single, 0.8) == {"reliability": 0.8, "n_raters": 4, "low": 1, "high": None}


def test_biased_workers_widen_the_interval():
    grid = crowd(4, n_items=400, n_workers=8)
    alike, biased = (
        krippendorff_alpha(from_grid(grid + shift, "interval"))
        for shift in (0, [0, 0, 0, 0, 0, 0, 1, -2])
    )
    assert alike.worker_error < alike.standard_error
    assert biased.worker_error > 3 * biased.standard_error
    assert biased.high - biased.low > 12 * biased.standard_error


def test_disputes_are_found_by_label_and_by_item():
    ratings = from_grid([[1, 1, 1], [1, 2, 2], [1, 3, 3], [3, None, None]])
    assert coincidences(ratings, np.arange(3), 3).tolist() == [[3, 1, 1], [1, 1, 0], [1, 0, 1]]
    assert most_disputed(ratings, 5).tolist() == [2, 1]
