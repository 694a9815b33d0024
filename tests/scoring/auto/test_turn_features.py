import random
import string

import numpy as np
import pytest

from scoring.features.examples import Example
from scoring.features.terms import tokens
from scoring.features.turn_measures import MEASURES
from scoring.features.turns import Turns, turns_of
from tests.scoring.training.calls import make_calls

COLUMN = {name: number for number, name in enumerate(MEASURES)}
NAN = float("nan")
CALL = [
    {"speaker": "system", "text": "Where to?", "acts": ["request(to)"], "start": 0, "end": 1},
    {"speaker": "user", "text": "to Leeds", "acts": ["inform(to=leeds)"], "start": 3, "end": 4},
    {"speaker": "system", "text": "Where to?", "acts": ["request(to)"]},
    {"speaker": "user", "text": "No, York", "acts": ["inform(to=york)"], "confidence": 0.5},
    {"speaker": "system", "text": "Sorry, York?", "acts": ["confirm(to=york)"]},
    {"speaker": "system", "text": "Where to?"},
]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("same_text", [0, 0, 1, 0, 0, 0]),
        ("text_count", [0, 0, 1, 0, 0, 2]),
        ("continues", [0, 0, 0, 0, 0, 1]),
        ("corrects", [NAN, 0, NAN, 1, NAN, NAN]),
        ("not_understood", [0, NAN, 0, NAN, 1, 0]),
        ("words_echoed", [0, 1 / 3, 0.5, 0, 0.5, 0]),
        ("values_changed", [0, 0, 0, 1, 0, NAN]),
        ("values_echoed", [0, 0, 0, 0, 1, NAN]),
        ("confidence", [NAN, NAN, NAN, 0.5, NAN, NAN]),
        ("pause", [NAN, 2, NAN, NAN, NAN, NAN]),
    ],
)
def test_a_turn_is_measured_against_its_own_dialog(name, values):
    measures = Turns.of([{"turns": CALL}, {"turns": CALL}]).measures[:, COLUMN[name]]
    assert measures == pytest.approx(values * 2, nan_ok=True)


def test_words_in_several_scripts():
    assert tokens("Don’t STOP！") == tokens("dont, stop!") == ["dont", "stop", "!"]
    assert tokens("किताब।你好ok👍") == ["किताब", "你", "好", "ok", "👍"]
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices(string.printable + "\x00\x1c\x7f", k=20))
        assert [*tokens(text), "é"] == tokens(f"{text} é")


def test_dialogs_that_were_read_at_different_times_come_back_in_order():
    calls = make_calls(30)
    examples = [Example(call, 1) for call in calls]
    turns_of(examples[::3])
    turns_of(examples[:10])
    found, rows = turns_of(examples[::-1])
    fresh = Turns.of(calls[::-1])
    assert np.array_equal(found.measures, fresh.measures, equal_nan=True)
    assert not (found.words != fresh.words).nnz
    assert np.array_equal(rows, fresh.starts + 1)
