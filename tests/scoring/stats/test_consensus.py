import numpy as np
import pandas as pd
import pytest

from dialjury.errors import InputError
from scoring.stats.consensus import METHODS, majority, mean, median
from scoring.stats.ratings import make_ratings


def ratings_of(answers, level, **options):
    items = [item for item, labels in answers.items() for _ in labels]
    labels = [label for given in answers.values() for label in given]
    return make_ratings(items, None, labels, level=level, **options)


def test_a_tie_is_flagged_and_goes_to_the_label_that_is_more_frequent_overall():
    table = majority(ratings_of({"a": ["no", "yes"], "b": ["yes", "yes", "no"]}, "nominal"))
    assert table.to_numpy().tolist() == [["a", "yes", 0.5, 2, True], ["b", "yes", 2 / 3, 3, False]]


def test_cannot_tell_is_never_the_label_and_lowers_the_confidence():
    table = majority(ratings_of({"a": [2, 2, 1], "b": [2, 2]}, "nominal", off_scale=[2]))
    assert table.to_numpy().tolist() == [["a", 1, 1 / 3, 1, False]]


def test_an_ordinal_median_stays_on_the_declared_scale():
    answers = {"a": ["low", "high", "mid"], "b": ["low", "high"], "c": ["high"]}
    table = median(ratings_of(answers, "ordinal", categories=["low", "mid", "high"]))
    assert table.label.tolist() == ["mid", "high", "high"]
    assert table.is_tie.tolist() == [False, True, False]


@pytest.mark.parametrize("method", ["mean", "median"])
def test_means_and_medians_equal_those_of_pandas(method):
    items, labels = np.random.default_rng(0).integers(0, [30, 9], (150, 2)).T
    table = METHODS[method](make_ratings(items, None, labels, level="interval"))
    assert table.label.tolist() == pytest.approx(
        pd.Series(labels).groupby(items).agg(method).values
    )


def test_a_mean_is_surer_with_more_answers_and_less_spread():
    answers = {"a": [1, 5], "b": [3, 3], "c": [3] * 8}
    confidence = mean(ratings_of(answers, "ordinal")).confidence
    assert 0 < confidence[0] < confidence[1] < confidence[2] < 1


@pytest.mark.parametrize("method", METHODS)
def test_row_order_changes_nothing_and_no_answers_give_no_rows(method):
    rng = np.random.default_rng(1)
    rows = rng.integers(0, [20, 4, 3], (90, 3))
    first, second, empty = (
        METHODS[method](make_ratings(*table.T, level="ordinal"))
        for table in (rows, rng.permutation(rows), rows[:0])
    )
    pd.testing.assert_frame_equal(first, second)
    assert empty.empty


@pytest.mark.parametrize("method", [mean, median])
def test_a_nominal_scale_has_no_mean_or_median(method):
    with pytest.raises(InputError, match="majority"):
        method(ratings_of({"a": [1, 2]}, "nominal"))


@pytest.mark.parametrize("right", [0.5, 2.5, 4.5])
def test_dawid_skene_passes_over_gold_that_is_none_of_its_labels(right):
    ratings = make_ratings([1, 1, 2, 2], list("abab"), [1, 2, 3, 3], level="interval")
    fit = METHODS["dawid_skene"]
    assert fit(ratings.with_gold(["a"], [3], [right])).equals(fit(ratings))
