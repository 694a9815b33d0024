import copy
import random
import subprocess
import sys

import numpy as np
import pytest

from scoring.estimators import validation
from scoring.estimators.auto import AutoSatisfaction, AutoTaskSuccess, AutoTurnSatisfaction
from scoring.estimators.files import dump_model, load_model
from scoring.estimators.scales import Scale
from scoring.estimators.targets import TARGETS
from scoring.features.examples import Example, as_logged
from tests.scoring.training.calls import make_calls

MODELS = {
    "satisfaction": AutoSatisfaction,
    "task_success": AutoTaskSuccess,
    "turn_satisfaction": AutoTurnSatisfaction,
}
# Displeased, indifferent and pleased.
REPLIES = {
    "english": ("that is useless", "the next one then", "lovely, thank you"),
    "chinese": ("这个完全没用", "那就下一个吧", "太好了谢谢你"),
    "hindi": ("यह बेकार है", "फिर अगला वाला", "बहुत बढ़िया धन्यवाद"),
}


def make_chats(n, *, language="english", seed=0):
    """Chats whose moods show in nothing but their words, and the mood of each user turn."""
    rng, chats, moods = random.Random(seed), [], []
    for _ in range(n):
        moods.append({2 * turn + 1: rng.randrange(3) for turn in range(4)})
        turns = []
        for mood in moods[-1].values():
            turns.append({"speaker": "system", "text": f"#{rng.randrange(50)}"})
            turns.append({"speaker": "user", "text": REPLIES[language][mood]})
        chats.append({"turns": turns})
    return chats, moods


def dataset(name, n=150, *, seed=0, language="english"):
    if name == "turn_satisfaction":
        chats, moods = make_chats(n, seed=seed, language=language)
        examples = [Example(c, turn) for c, own in zip(chats, moods, strict=True) for turn in own]
        y = [mood for own in moods for mood in own.values()]
    else:
        calls = make_calls(n, seed=seed)
        examples, y = [Example(as_logged(c)) for c in calls], [c["labels"][name] for c in calls]
    return validation.Dataset(TARGETS[name], examples, np.array(y, dtype=float))


def figures(name, data):
    return validation.measure(data, validation.out_of_fold(MODELS[name](), data, data.folds()))


@pytest.mark.parametrize("name", MODELS)
def test_fifty_dialogs_teach_it_and_shuffled_labels_give_chance(name):
    learned = figures(name, dataset(name, 50))
    assert learned.get("r2", learned.get("uar")) > 0.8
    data = dataset(name, 400)
    np.random.default_rng(0).shuffle(data.y)
    shuffled = figures(name, data)
    if name == "satisfaction":
        assert -0.05 < shuffled["r2"] < 0.02
    else:
        assert shuffled["auc"] == pytest.approx(0.5, abs=0.08)
        assert shuffled["uar"] == pytest.approx(1 / len(data.target.classes), abs=0.07)


def test_turn_ratings_that_give_away_random_labels_do_not_leak():
    chats, moods = make_chats(300)
    for number, chat in enumerate(chats):
        for turn in chat["turns"]:
            turn["text"] += f" chat{number}"
    y = np.random.default_rng(0).integers(1, 6, len(chats)).astype(float)
    ratings = np.array([dict.fromkeys(own, value) for own, value in zip(moods, y, strict=True)])
    aids = {"turn_ratings": ratings}
    data = validation.Dataset(TARGETS["satisfaction"], list(map(Example, chats)), y, aids)
    assert -0.05 < figures("satisfaction", data)["r2"] < 0.02


def test_turn_ratings_help_where_dialog_ratings_are_noisy():
    rng = np.random.default_rng(0)
    worth = rng.normal(size=80)
    said = rng.integers(0, len(worth), (500, 8))
    X = [Example({"turns": [{"speaker": "user", "text": f"w{n}"} for n in row]}) for row in said]
    truth = worth[said].mean(axis=1)
    y = truth[:100] + rng.normal(0, 0.3, 100)
    ratings = [dict(enumerate(worth[row])) for row in said[:100]]
    plain = AutoSatisfaction().fit(X[:100], y)
    helped = AutoSatisfaction().fit(X[:100], y, turn_ratings=ratings)
    assert helped.score(X[100:], truth[100:]) > plain.score(X[100:], truth[100:]) + 0.2


@pytest.mark.parametrize("language", ["chinese", "hindi"])
def test_it_reads_any_language(language):
    data = dataset("turn_satisfaction", 40, language=language)
    labels = validation.fit(AutoTurnSatisfaction(), data).explain()[1]["labels"]
    assert labels[0].split("“")[1].split("”")[0] in REPLIES[language][0]
    assert figures("turn_satisfaction", data)["macro_f1"] > 0.9


def test_a_turn_is_scored_without_what_follows_it_or_any_other_dialog():
    calls = [as_logged(call) for call in make_calls(60)]
    for call in calls:
        for number, turn in enumerate(call["turns"]):
            turn.update(start=number, end=number + 0.5, acts=[f"say(word={turn['text'][:3]})"])
    X = [Example(call, t) for call in calls for t in TARGETS["turn_satisfaction"].places(call)]
    y = [int(3 * example.dialog["turns"][example.turn]["confidence"]) for example in X]
    model = AutoTurnSatisfaction().fit(X, y)
    for example, together in zip(X[:25], model.predict_proba(X), strict=False):
        cut = {"turns": copy.deepcopy(example.dialog["turns"][: example.turn + 1])}
        alone = model.predict_proba([Example(cut, example.turn)])[0]
        assert alone == pytest.approx(together, abs=1e-4)


def test_intervals_and_probabilities_hold_on_new_dialogs():
    data = dataset("satisfaction", 2400)
    rng = np.random.default_rng(0)
    y = data.y + rng.normal(size=len(data.y)) * data.y / 4
    found = (
        AutoSatisfaction().fit(data.examples[:600], y[:600]).predict_columns(data.examples[600:])
    )
    is_inside = (found["low"] <= y[600:]) & (y[600:] <= found["high"])
    for half in (found["value"] < 3, found["value"] >= 3):
        assert is_inside[half].mean() == pytest.approx(0.9, abs=0.05)
    succeeded = rng.random(len(y)) < data.y / 5.5
    model = AutoTaskSuccess().fit(data.examples[:600], succeeded[:600])
    chances = model.predict_proba(data.examples[600:])[:, 1]
    for half in (chances < 0.55, chances >= 0.55):
        assert succeeded[600:][half].mean() == pytest.approx(chances[half].mean(), abs=0.06)


def test_sure_ratings_count_for_more():
    X = [Example({"turns": [{"speaker": "user", "text": "hello"}]}) for _ in range(40)]
    y, weights = np.tile([1.0, 5.0], 20), np.tile([0.2, 1.8], 20)
    assert AutoSatisfaction().fit(X, y, sample_weight=weights).predict(X[:1])[0] > 3.5


def test_the_turn_that_went_wrong_is_blamed():
    chats, moods = make_chats(200)
    y = [np.mean(list(own.values())) for own in moods]
    model = AutoSatisfaction().fit(list(map(Example, chats)), y)
    chat = copy.deepcopy(chats[0])
    for number, mood in ((1, 2), (3, 0), (5, 2), (7, 2)):
        chat["turns"][number]["text"] = REPLIES["english"][mood]
    assert next(iter(model.blame([Example(chat)])[0])) == 3


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_scores_odd_dialogs_as_before(name):
    model = validation.fit(MODELS[name](), dataset(name, 30))
    user = {"speaker": "user", "text": ""}
    odd = [
        [user],
        [user | {"acts": [], "nbest": [], "start": 5, "end": 1}] * 300,
        [user | {"text": "\ud83d ½", "confidence": 1e300, "acts": ["", "(=,"], "end": -1e300}],
        [user | {"nbest": [{"text": "a"}, {"text": "b"}]}, {"speaker": "system", "text": "?"}],
    ]
    X = [Example({"turns": turns}, 0 if name == "turn_satisfaction" else None) for turns in odd]
    found, again = model.predict_columns(X), load_model(dump_model(model)).predict_columns(X)
    for column, values in found.items():
        assert np.isfinite(values).all()
        assert np.array_equal(values, again[column])
    assert validation.fit(MODELS[name](), dataset(name, 30)).explain() == model.explain()


def test_a_class_that_nobody_chose_is_never_predicted():
    data = dataset("turn_satisfaction", 30)
    data.y[data.y == 1] = 2
    chances = validation.fit(AutoTurnSatisfaction(), data).predict_proba(data.examples)
    assert not chances[:, 1].any()
    assert np.array_equal(chances.argmax(axis=1), data.y)


@pytest.mark.parametrize(
    ("ratings", "thirds"),
    [
        ([2, 2.99, 3, 3.25, 5], [0, 0, 1, 2, 2]),
        ([2, 3, 4], [0, 1, 2]),
        ([0, 1], [0, 2]),
        ([0, 1, 2], [0, 1, 2]),
        ([-1, 0, 1], [0, 1, 2]),
        ([1, 3, 4, 6], [0, 0, 2, 2]),
        ([1, 3, 4, 7], [0, 0, 1, 2]),
        ([10, 45, 58, 90], [0, 1, 1, 2]),
    ],
)
def test_ratings_are_cut_at_the_middle_of_their_scale(ratings, thirds):
    assert [Scale.holding(ratings).third(rating) for rating in ratings] == thirds


def test_training_and_storing_load_no_torch():
    code = "import sys, scoring.estimators.auto, scoring.estimators.files; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "skops" in modules.split()
    assert "torch" not in modules.split()
