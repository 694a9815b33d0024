import subprocess
import sys
from collections import Counter
from random import Random
from statistics import mean

import orjson
import pytest

from annotation.formats.dialog import validate_dialog
from hits.demo.crowd import make_crowd
from hits.demo.generator import generate


@pytest.fixture(scope="module")
def calls():
    return list(generate(900, seed=3))


def test_the_seed_decides_the_corpus_whatever_its_size(calls):
    assert list(generate(20, seed=3)) == calls[:20]
    assert list(generate(20, seed=4)) != calls[:20]


def test_dialogs_are_valid_marked_and_in_order(calls):
    for dialog, truth in calls:
        assert validate_dialog(dialog) == dialog
        assert dialog["simulated"] is True
        turns = dialog["turns"]
        assert all(turn["start"] < turn["end"] for turn in turns)
        assert all(turns[i]["speaker"] == "system" and i > 0 for i in truth.problem_turns)
    times = [dialog["started_at"] for dialog, _ in calls]
    assert times == sorted(set(times))


def test_later_systems_satisfy_more(calls):
    means = [
        mean(truth.satisfaction for dialog, truth in calls if dialog["system"] == f"busline-{n}")
        for n in (1, 2, 3)
    ]
    assert means[0] + 0.3 < means[1] < means[2] - 0.3


def test_recognition_errors_come_with_lower_confidence(calls):
    said = [turn for dialog, _ in calls for turn in dialog["turns"] if turn["speaker"] == "user"]
    wrong = [turn["confidence"] for turn in said if turn["text"] != turn["transcript"]]
    right = [turn["confidence"] for turn in said if turn["text"] == turn["transcript"]]
    assert 0.1 < len(wrong) / len(said) < 0.3
    assert mean(wrong) + 0.2 < mean(right)


def test_repeat_callers_keep_their_habits(calls):
    rates = []
    for caller, _ in Counter(dialog["caller"] for dialog, _ in calls).most_common(12):
        turns = [t for dialog, _ in calls if dialog["caller"] == caller for t in dialog["turns"]]
        rates.append(mean(turn["barge_in"] for turn in turns if "barge_in" in turn))
    assert max(rates) - min(rates) > 0.3


def test_workers_differ_as_their_names_say(calls):
    rng = Random(0)
    errors = {
        worker.name.split("-")[-1]: [
            worker.rate_dialog(truth, rng)["q4"] - truth.satisfaction for _, truth in calls
        ]
        for worker in make_crowd(12)
    }
    assert mean(errors["harsh"]) < -0.5 < mean(errors["careful"]) < 0.5 < mean(errors["lenient"])
    assert mean(map(abs, errors["careless"])) > 2 * mean(map(abs, errors["careful"]))


def test_the_module_writes_json_lines(calls):
    command = [sys.executable, "-m", "hits.demo.generator", "5", "--seed", "3"]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    assert [orjson.loads(line) for line in lines] == [dialog for dialog, _ in calls[:5]]
