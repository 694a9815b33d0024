import numpy as np
import pytest
import skops.io
from hypothesis import given, settings
from hypothesis import strategies as st

from dialjury.errors import InputError
from scoring.estimators import validation
from scoring.estimators.files import dump_model, load_model
from scoring.estimators.folds import fold_numbers
from scoring.estimators.registry import ENTRIES, Setting, entry_named
from scoring.estimators.targets import TARGETS
from scoring.features.examples import Example, as_logged
from scoring.features.interaction import interaction_features
from scoring.features.snippets import SNIPPET_FEATURES, snippet_features
from tests.scoring.training.calls import make_calls


def system(text, **more):
    return {"speaker": "system", "text": text, **more}


def user(text, **more):
    return {"speaker": "user", "text": text, **more}


def test_the_ten_features_of_a_fully_logged_call():
    turns = [
        system("Where to?"),
        user("help", confidence=0.2, start=1.0, end=2.0, barge_in=True, dtmf=False),
        system("Say a place."),
        user("when is it", confidence=0.6, start=5.0, end=6.5, barge_in=False, dtmf=True),
        system("At ten."),
    ]
    assert interaction_features(Example({"turns": turns})) == pytest.approx(
        {
            "system_turns": 3,
            "user_turns": 2,
            "words_per_user_turn": 2,
            "speaking_rate": 1.5,
            "recognition_score": 0.4,
            "barge_ins": 1,
            "help_requests": 1,
            "user_questions": 1,
            "system_questions": 1,
            "dtmf": 1,
        }
    )


def test_what_was_not_logged_is_absent_and_never_zero():
    found = interaction_features(Example({"turns": [system("")]}))
    assert not found.keys() & {"recognition_score", "barge_ins", "dtmf", "words_per_user_turn"}


def test_a_snippet_merges_turns_and_notices_repetition():
    turns = [system("Where to?"), user("the"), user("airport"), system("Sorry."), system("Where?")]
    found = snippet_features(Example({"turns": [*turns, user("no the airport")]}, 3))
    assert found.keys() <= {feature.name for feature in SNIPPET_FEATURES}
    assert (found["u2_words"], found["s3_not_understood"], found["u4_corrects"]) == (2, 1, 1)
    assert found["u4_new_words_u2"] == pytest.approx(1 / 3) and found["u4_total"]
    assert snippet_features(Example({"turns": turns}, 3))["is_last"]


def test_models_see_nothing_that_people_added():
    turn = user("hi", transcript="high", labels={"anger": 1}, feedback=True, annotated_acts=["x"])
    dialog = {"labels": {"satisfaction": 1}, "turns": [turn]}
    assert as_logged(dialog) == {"turns": [user("hi")]}
    assert as_logged(dialog, keep=["feedback"]) == {"turns": [user("hi", feedback=True)]}


@settings(max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 2)), min_size=1), st.integers(0, 9))
def test_folds_keep_groups_whole_and_none_is_empty(rows, seed):
    groups, classes = np.array(rows).T
    folds = fold_numbers(groups, classes, seed=seed)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert set(folds) == set(range(min(5, len(set(groups)))))


def dataset(target, n=200):
    calls = make_calls(n)
    y = np.array([call["labels"][target] for call in calls], dtype=float)
    return validation.Dataset(TARGETS[target], [Example(as_logged(call)) for call in calls], y)


@pytest.mark.parametrize(
    ("target", "metric", "chance"), [("satisfaction", "r2", 0), ("task_success", "auc", 0.5)]
)
def test_real_labels_are_learned_and_shuffled_ones_give_chance(target, metric, chance):
    data, estimator = dataset(target), entry_named("auto", target).build()

    def figure():
        return validation.measure(data, validation.out_of_fold(estimator, data, data.folds()))

    assert figure()[metric] > 0.75
    np.random.default_rng(0).shuffle(data.y)
    assert figure()[metric] == pytest.approx(chance, abs=0.12)


def test_a_tree_is_tuned_even_where_a_fold_learns_from_one_caller():
    data = dataset("satisfaction")
    for number, example in enumerate(data.examples):
        example.dialog["caller"] = f"c{number % 2}"
    data = validation.Dataset(data.target, data.examples, data.y)
    tree = entry_named("cart", "satisfaction").build()
    assert validation.measure(data, validation.out_of_fold(tree, data, data.folds()))["r2"] > 0.9


def test_a_callers_predictions_do_not_depend_on_their_own_ratings():
    data, estimator = dataset("satisfaction"), entry_named("paradise", "satisfaction").build()
    before = validation.out_of_fold(estimator, data, data.folds())["value"]
    theirs = np.array([example.dialog["caller"] == "c3" for example in data.examples])
    data.y[theirs] = 1
    after = validation.out_of_fold(estimator, data, data.folds())["value"]
    assert (after[theirs] == before[theirs]).all()
    assert (after != before).any()


@pytest.mark.parametrize(
    "entry", [entry for entry in ENTRIES if not entry.extra], ids=lambda entry: entry.path
)
def test_every_model_predicts_the_same_from_its_file(entry):
    target = TARGETS[entry.targets[0]]
    calls = [as_logged(call) for call in make_calls(60)]
    examples = [Example(call, turn) for call in calls for turn in target.places(call)]
    y = np.arange(len(examples), dtype=float) % (len(target.classes) or 5)
    fitted = validation.fit(entry.build(), validation.Dataset(target, examples, y))
    loaded = load_model(dump_model(fitted))
    np.testing.assert_array_equal(loaded.predict(examples), fitted.predict(examples))


def test_files_of_other_programs_or_later_versions_are_refused():
    with pytest.raises(InputError, match="not a DialJury model"):
        load_model(skops.io.dumps({"format_version": 1, "estimator": make_calls}))
    with pytest.raises(InputError, match="later version"):
        load_model(skops.io.dumps({"format_version": 99, "estimator": None}))


@pytest.mark.parametrize("text", ["x", "2.5", "nan", "inf", "0", ""])
def test_a_setting_refuses_what_does_not_fit(text):
    setting = Setting("clusters", "Clusters", int, 1, 100)
    assert setting.parse(" 30 ") == 30
    with pytest.raises(InputError, match="whole number from 1 to 100"):
        setting.parse(text)
