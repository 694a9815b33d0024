import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.estimators.rules import RuleList, information_gains
from scoring.features.barge_ins import histories_of, whole_rates, window_features
from scoring.features.examples import Example
from scoring.features.recognition import COMPARISONS
from scoring.features.repetition import repetitions
from scoring.features.snippets import added_features, snippet_features


def user(text, **fields):
    return {"speaker": "user", "text": text, **fields}


def system(text, **fields):
    return {"speaker": "system", "text": text, **fields}


@pytest.mark.parametrize(
    ("text", "transcript", "exact", "content"),
    [
        ("I don't care.", "noise i dont care", True, True),
        ("", "[cough] sil", True, True),
        ("the airport", "to the airport please", False, True),
        ("yes", "no", False, False),
        ("thai food", "not thai food", False, False),
        ("東京 駅", "東京駅。", True, True),
        ("काम", "कीम", False, False),
    ],
)
def test_text_against_transcript(text, transcript, exact, content):
    assert [form(text) == form(transcript) for form in COMPARISONS.values()] == [exact, content]


def test_the_classes_of_repetition():
    said = ["from Oak Street at nine", "yes", "Oak Street, at nine!", "oak street", "yes"]
    turns = [user(text) for text in [*said, "oak street downtown", "goodbye"]]
    turns += [system("goodbye"), user("good buy", transcript="goodbye")]
    assert repetitions(turns) == {
        2: ("total", 0),
        3: ("partial", 2),
        5: ("mixed", 3),
        8: ("total", 6),
    }


def test_the_papers_groups_of_features():
    turns = [
        system("From where?", acts=["request(from)"]),
        user(
            "west mifflin",
            transcript="west mifflin and oak",
            acts=["inform(from=mifflin)"],
            annotated_acts=["inform(from=oak)", "inform(to=mall)"],
        ),
        system("From Mifflin?", acts=["expl-conf(from=mifflin)"]),
        user("oak", acts=["negate()", "inform(from=oak)"], labels={"anger": 1}),
    ]
    example = Example({"turns": turns}, 2)
    found = snippet_features(example) | added_features(example)
    expected = {
        "u2_word_error_rate": 0.5,
        "u2_words_right": 2,
        "u2_concept_error_rate": 1,
        "s3_same_concepts_u2": 1,
        "u4_changed_s3": 1,
        "u4_denies": 1,
        "u4_label_anger": 1,
        "completed": 0.75,
    }
    assert {name: found[name] for name in expected} == expected
    assert "u2_confidence" not in found and "u4_word_error_rate" not in found


@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.lists(st.booleans(), min_size=1)),
        min_size=1,
        max_size=9,
    ),
    st.integers(1, 6),
)
def test_the_window_holds_only_the_callers_earlier_utterances(calls, window):
    dialogs = [
        {
            "caller": caller,
            "started_at": f"2026-03-0{day + 1}T09:00:00Z",
            "turns": [user("a", barge_in=flag) for flag in flags],
        }
        for day, (caller, flags) in enumerate(calls)
    ]
    histories = histories_of(reversed(list(enumerate(dialogs))))
    examples, expected, past = [], [], {caller: [] for caller in "abc"}
    for number, (caller, flags) in enumerate(calls):
        for turn, flag in enumerate(flags):
            own = past[caller]
            rates = [np.mean(own[: n + 1][-window:]) for n in range(len(own))]
            examples.append(Example(dialogs[number], turn, history=histories[number]))
            expected.append([rates[-1], np.var(rates[-window:])] if own else [np.nan] * 2)
            own.append(flag)
    np.testing.assert_allclose(window_features(examples, [window])[:, 0], expected, atol=1e-7)
    assert whole_rates(examples)[0] == pytest.approx(np.mean(past[calls[0][0]]))


def test_a_rule_list_finds_its_rules():
    matrix = np.random.default_rng(0).integers(0, 2, (600, 6)).astype(float)
    matrix[::7, 5] = np.nan
    y = ((matrix[:, 0] == 1) & (matrix[:, 1] == 0) | (matrix[:, 2] == 1)).astype(int)
    rules = RuleList().fit(matrix, y)
    assert [sorted(rule) for rule in rules.rules_] == [
        [(2, True, 0)],
        [(0, True, 0), (1, False, 0)],
    ]
    assert ((rules.predict(matrix) > 0.5) == y).all()
    assert information_gains(matrix, y).argmax() == 2
