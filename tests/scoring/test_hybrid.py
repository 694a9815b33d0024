import random
import subprocess
import sys

import numpy as np
import pytest

from annotation.importing import import_dialogs
from dialjury.errors import InputError
from scoring.estimators.files import dump_model, load_model
from scoring.estimators.hybrid import Hybrid
from scoring.estimators.targets import TARGETS
from scoring.features.examples import Example
from scoring.features.feedback import remove_feedback, verdict_in, without_prompt
from scoring.training import train_now
from scoring.training.predicting import predictions_for

PROMPT = "Did I answer your question?"
GOOD, VAGUE = "The bus leaves at ten from the stop on Main Street.", "Maybe later."


def dialog(*lines, **fields):
    """Lines such as "S Hello", or that and a dict of the turn's other fields."""
    turns = []
    for line, more in (line if isinstance(line, tuple) else (line, {}) for line in lines):
        turns.append({"speaker": {"S": "system", "U": "user"}[line[0]], "text": line[2:], **more})
    return {"turns": turns, **fields}


def texts(cleaned):
    return [turn["text"] for turn in cleaned.dialog["turns"]]


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("It is sunny. Did I answer your question?", "It is sunny."),
        ("it is sunny was that helpful", "it is sunny"),
        ("Was this answer helpful to you? (yes/no)", ""),
        ("Es ist sonnig. War das hilfreich?", "Es ist sonnig."),
        ("दस बजे। क्या यह मददगार था?", "दस बजे।"),
        ("Es ist sonnig. War das hilfreich? 🙂 (yes/no)", "Es ist sonnig."),
        ("A table for two, is that right?", None),
        ("Does that help your knee?", None),
    ],
)
def test_prompts_are_recognised(text, rest):
    assert without_prompt(text, "war das hilfreich? | क्या यह मददगार था? | ") == rest


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [
        (["Yes.", "um yeah thanks", "you did", "👍", "Ja", "y"], True),
        (["NO!", "not really", "you didn't", "it did not", "absolutely not", "nein"], False),
        (
            ["", "no idea", "yesterday's news", "nothing else", "yes and no", "non-stop", "不错"],
            None,
        ),
    ],
)
def test_answers_are_interpreted(answers, verdict):
    assert [verdict_in(answer)[0] for answer in answers] == [verdict] * len(answers)


@pytest.mark.parametrize("asking", [[f"S At ten. {PROMPT}"], ["S At ten.", f"S {PROMPT}"]])
def test_a_prompt_and_its_answering_exchange_are_removed(asking):
    cleaned = remove_feedback(dialog("U When?", *asking, "U No", "S I will do better.", "U Bye"))
    assert texts(cleaned) == ["When?", "At ten.", "Bye"]
    assert cleaned.verdicts == {1: False} and cleaned.numbers[-3:] == [1, 1, 2]


def test_an_answer_that_goes_on_with_the_task_loses_only_its_verdict():
    again = "U No, when is the next one?", f"S Sorry to hear that. At noon. {PROMPT}", "U Yes"
    cleaned = remove_feedback(dialog("U When?", f"S At ten. {PROMPT}", *again))
    assert texts(cleaned) == ["When?", "At ten.", "when is the next one?", "At noon."]
    assert cleaned.verdicts == {1: False, 3: True}


def test_any_dialog_is_cleaned_and_each_turn_keeps_a_place():
    rng = random.Random(0)
    lines = [f"S {PROMPT}", f"S Ten. {PROMPT}", "S Ten.", "S ", "U Yes", "U No", "U When?", "U "]
    lines += [("S Ten.", {"feedback": False}), ("U Oh", {"feedback": True})]
    for _ in range(1000):
        original = dialog(*rng.choices(lines, k=rng.randint(1, 7)))
        cleaned = remove_feedback(original)
        turns = cleaned.dialog["turns"]
        assert not any("feedback" in turn or PROMPT in turn["text"] for turn in turns)
        assert sorted(set(cleaned.numbers)) == list(range(len(turns)))
        assert all(turns[number]["speaker"] == "system" for number in cleaned.verdicts)
        for target in ("miscommunication", "turn_satisfaction"):
            if places := TARGETS[target].places(original):
                traffic = Hybrid(target).traffic([Example(original, turn) for turn in places])
                assert not np.isnan(traffic.verdicts[traffic.is_removed]).any()


def traffic(n_annotated=60, n_asked=120):
    """Annotators object only to apologies. Users also object to vague replies."""
    dialogs = []
    for number in range(n_annotated):
        reply = (GOOD, GOOD, "Sorry, what?")[number % 3]
        labels = {"labels": {"miscommunication": int(reply != GOOD)}}
        dialogs.append(dialog("U When is the bus?", (f"S {reply}", labels), "U Ok"))
    for number in range(n_asked):
        reply, answer = ((GOOD, "Yes"), (VAGUE, "No"))[number % 2]
        asked = (f"S {reply} {PROMPT}", f"U {answer}", "S Thanks for your feedback.")
        dialogs.append(dialog("U When is the bus?", *asked, "U Ok"))
    return [{**found, "id": f"d{n}", "system": "bus"} for n, found in enumerate(dialogs)]


def fitted(dialogs, **settings):
    examples = [Example(found, 1) for found in dialogs]
    y = np.array([e.dialog["turns"][1]["labels"]["miscommunication"] for e in examples[:60]])
    return Hybrid(**settings).fit(examples[:60], y, unrated=examples[60:])


def test_the_waterfall_takes_the_first_stage_that_applies():
    model = load_model(dump_model(fitted(traffic(), classifier="logistic", threshold=0.7)))
    cases = [
        ("feedback", (f"S {GOOD}", {"feedback": False}), "U Ok", "bus"),
        ("feedback", f"S {GOOD} {PROMPT}", "U Nope", "bus"),
        ("feedback_model", f"S {VAGUE}", "U Ok", "bus"),
        ("feedback_model", f"S {VAGUE} {PROMPT}", "U Hm", "bus"),
        ("annotation_model", "S Sorry, what?", "U Ok", "bus"),
        ("annotation_model", f"S {VAGUE}", ("U Ok", {"barge_in": True}), "bus"),
        ("annotation_model", f"S {VAGUE}", "U Stop", "bus"),
        ("annotation_model", f"S {VAGUE}", "U Ok", "a domain without feedback"),
    ]
    X = [Example(dialog("U When is the bus?", s, u, system=name), 1) for _, s, u, name in cases]
    columns = model.predict_columns(X)
    assert columns["stage"].tolist() == [case[0] for case in cases]
    assert columns["value"][:5].tolist() == [1] * 5
    assert np.allclose(columns["probabilities"].sum(axis=1), 1)


def test_without_enough_feedback_the_second_stage_is_left_out():
    model = fitted(traffic(n_asked=6), classifier="logistic")
    assert model.feedback_model_ is None and "needs 10" in str(model.explain())
    with pytest.raises(InputError, match="another model"):
        fitted(traffic(), classifier="hybrid")


def test_the_trainer_learns_from_spoken_feedback_and_stores_each_stage(project):
    unasked = dialog("U When is the bus?", f"S {VAGUE}", "U Ok", id="new", system="bus")
    dialogs = traffic()
    for found in dialogs[:60:3]:  # These annotators miss what the users object to.
        found["turns"][1]["text"] = "Maybe not today."
    corpus = import_dialogs(project, "calls", [*dialogs, unasked]).corpus
    run = train_now(corpus, "miscommunication", model="hybrid", settings={"classifier": "logistic"})
    found = {(key, row.turn): row for key, row in predictions_for(run, corpus)}
    assert [found[f"d{n}", 1].value for n in (60, 61)] == [0, 1]
    stages = [found[key, 1].details["stage"] for key in ("d2", "d61", "new")]
    assert stages == ["annotation_model", "feedback", "feedback_model"]
    assert found["new", 1].value == 1


def test_the_hybrid_loads_no_torch():
    code = "import sys, scoring.estimators.hybrid; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
