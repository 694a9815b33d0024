import shutil

import numpy as np
import pytest
from sklearn.metrics import r2_score

from annotation.importing import import_dialogs
from dialjury.errors import InputError
from scoring.estimators.files import dump_model, load_model
from scoring.estimators.registry import entry_named
from scoring.estimators.targets import TARGETS
from scoring.features.examples import Example, as_logged
from scoring.training import train_now
from scoring.training.predicting import predictions_for
from tests.scoring.training.calls import make_calls

torch = pytest.importorskip("torch")
load_file = pytest.importorskip("safetensors.numpy").load_file


@pytest.fixture(params=["encoder", "deep"])
def build(request, tiny_encoder):
    own = {"encoder": tiny_encoder} if request.param == "encoder" else {"width": 48, "epochs": 16}
    alone = {"blend": 0} if request.param == "encoder" else {}

    def built(target, **more):
        return entry_named(request.param, target).build(own | more).set_params(**alone)

    return built


def dialogs(n, seed=0):
    calls = make_calls(n, seed=seed)
    y = np.array([call["labels"]["satisfaction"] for call in calls], dtype=float)
    return [Example(as_logged(call)) for call in calls], y


def turns(target, n, seed=0):
    """Bad where the system's latest turn is an apology. There is no neutral class."""
    calls = make_calls(n, seed=seed, labelled=False)
    X = [Example(call, turn) for call in calls for turn in TARGETS[target].places(call)]
    if target == "miscommunication":
        return X, np.array([int("Sorry" in e.dialog["turns"][e.turn]["text"]) for e in X])
    return X, np.array([2 * ("Sorry" not in e.dialog["turns"][e.turn - 1]["text"]) for e in X])


def with_turns_changed(example, first):
    changed = [
        turn if number < first else {"speaker": turn["speaker"], "text": "sorry sorry ?"}
        for number, turn in enumerate(example.dialog["turns"])
    ]
    return Example({**example.dialog, "turns": changed}, example.turn)


def test_a_score_is_learned_and_its_file_stands_alone(build, tiny_encoder, tmp_path):
    model = build("satisfaction")
    if hasattr(model, "encoder"):
        model.set_params(encoder=str(shutil.copytree(tiny_encoder, tmp_path / "copy")))
    X, y = dialogs(150)
    rated = [{1: float(example.dialog["turns"][1]["confidence"])} for example in X]
    model.fit(X, y, turn_ratings=rated)
    shutil.rmtree(tmp_path)
    new, truth = dialogs(60, seed=1)
    predicted = model.predict(new)
    assert r2_score(truth, predicted) > 0.5 and 1 <= predicted.min() <= predicted.max() <= 5
    assert np.array_equal(load_model(dump_model(model)).predict(new), predicted)
    assert not hasattr(model, "predict_proba")
    odd = [
        [{"speaker": "user", "text": ""}],
        [{"speaker": "system", "text": "空港 " * 9000, "confidence": 1e300}],
        new[0].dialog["turns"] * 100,
    ]
    assert np.isfinite(model.predict([Example({"turns": t}) for t in odd])).all()


@pytest.mark.parametrize(
    ("target", "settings", "n_later_turns_read"),
    [
        ("turn_satisfaction", {}, 0),
        ("miscommunication", {}, 1),
        ("miscommunication", {"online": 1}, 0),
    ],
)
def test_turns_are_judged_without_their_future(build, target, settings, n_later_turns_read):
    model = build(target, **settings).fit(*turns(target, 80))
    new, truth = turns(target, 20, seed=1)
    columns = model.predict_columns(new)
    assert np.mean(columns["value"] == truth) > 0.9
    assert (columns["probabilities"][:, 1] == 0).all() == (target == "turn_satisfaction")
    changed = [with_turns_changed(e, e.turn + 1 + n_later_turns_read) for e in new]
    assert np.allclose(model.predict_proba(changed), columns["probabilities"], atol=0.002)
    long = {"turns": [turn for example in new for turn in example.dialog["turns"][1:]]}
    places = [Example(long, turn) for turn in TARGETS[target].places(long)]
    assert np.allclose(
        model.predict_proba(places)[-1:], model.predict_proba(places[-1:]), atol=0.01
    )


def test_a_seed_repeats_and_the_votes_shares_teach(build):
    X, y = turns("miscommunication", 12)
    problematic = 0.6 * y + np.linspace(0, 0.4, len(y))
    shares = np.column_stack([1 - problematic, problematic])
    first, again, plain = (
        build("miscommunication").fit(X, y, shares=given).predict_proba(X)
        for given in (shares, shares, None)
    )
    assert np.array_equal(first, again) and not np.allclose(first, plain)


def test_the_encoder_is_blended_with_auto(tiny_encoder):
    X, y = dialogs(30)
    encoder = entry_named("encoder", "satisfaction").build({"encoder": tiny_encoder}).fit(X, y)
    blended = load_model(dump_model(encoder)).predict(X)
    alone = encoder.set_params(blend=0).predict(X)
    auto = entry_named("auto", "satisfaction").build().fit(X, y).predict(X)
    assert np.allclose(blended, 0.6 * alone + 0.4 * auto)


def test_an_online_encoder_blends_in_an_online_auto(tiny_encoder):
    settings = {"encoder": tiny_encoder, "online": "yes"}
    X, y = turns("miscommunication", 15)
    model = entry_named("encoder", "miscommunication").build(settings).fit(X, y)
    changed = [with_turns_changed(example, example.turn + 1) for example in X]
    assert np.allclose(model.predict_proba(changed), model.predict_proba(X), atol=0.002)


def test_a_snippet_is_judged_alike_alone_and_from_a_file(tiny_encoder, monkeypatch):
    monkeypatch.setattr("scoring.estimators.neural.kernel.MAX_EXAMPLES", 60)
    monkeypatch.setattr("scoring.estimators.neural.kernel.N_EXAMPLES_AT_ONCE", 7)
    settings = {"encoder": tiny_encoder, "blend": 0}
    X, y = turns("miscommunication", 40)
    model = entry_named("encoder", "miscommunication").build(settings)
    model.fit(X, y, groups=np.zeros(len(y), dtype=int))
    assert len(model.coefficients_) == 60 < len(y)
    new, truth = turns("miscommunication", 6, seed=1)
    assert np.mean(model.predict(new) == truth) > 0.9
    stored = load_model(dump_model(model))
    alone = np.concatenate([stored.predict_proba([example]) for example in new])
    assert np.allclose(alone, model.predict_proba(new), atol=0.01)
    odd = [
        Example({"turns": [{"speaker": "user", "text": a}, {"speaker": "system", "text": b}]}, 1)
        for a, b in (("", ""), ("空港 " * 9000, ""), ("", "bus " * 9000))
    ]
    assert np.isfinite(stored.predict_proba(odd)).all()


def test_only_the_top_layers_are_fine_tuned(tiny_encoder):
    settings = {"encoder": tiny_encoder, "layers": 1}
    model = entry_named("encoder", "satisfaction").build(settings).fit(*dialogs(30))
    before = load_file(tiny_encoder / "model.safetensors")
    for layer, is_tuned in enumerate((False, True)):
        name = f"encoder.layer.{layer}.output.dense.weight"
        after = model.weights_[f"encoder.transformer.{name}"]
        assert np.array_equal(before[name].astype(np.float16), after) != is_tuned


def test_deep_reads_only_the_fields_of_meta_that_it_is_given():
    y = np.arange(120) % 2
    said = [{"speaker": "user", "text": "hello"}]
    X = [Example({"turns": said, "meta": {"phone": "ab"[success]}}) for success in y]
    told, untold = (
        entry_named("deep", "task_success").build({"meta": meta}).fit(X, y).predict(X)
        for meta in ("phone, age", "")
    )
    assert np.array_equal(told, y) and len(set(untold)) == 1


@pytest.mark.parametrize("lacks", ["model.safetensors", "config.json", "tokenizer.json"])
def test_an_incomplete_or_pickled_encoder_is_refused(tiny_encoder, tmp_path, lacks):
    folder = shutil.copytree(tiny_encoder, tmp_path / "copy", ignore=lambda *_: [lacks])
    torch.save({}, folder / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"The encoder “.*copy”"):
        entry_named("encoder", "satisfaction").build({"encoder": folder}).fit(*dialogs(30))


def test_the_trainer_cross_validates_and_scores_with_an_encoder(project, tiny_encoder):
    calls = make_calls(50) + make_calls(5, seed=1, prefix="new", labelled=False)
    corpus = import_dialogs(project, "calls", calls).corpus
    settings = {"encoder": str(tiny_encoder)}
    run = train_now(corpus, "task_success", model="encoder", settings=settings)
    assert run.metrics["auc"] > 0.8
    assert [row.is_out_of_fold for _, row in predictions_for(run, corpus)] == [1] * 50 + [0] * 5
