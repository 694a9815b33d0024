"""Describing turns for the `auto` models of miscommunication and of ASR errors."""

from collections.abc import Sequence

import numpy as np

from scoring.features.barge_ins import window_features
from scoring.features.descriptions import Description, describe_places, describe_turns
from scoring.features.examples import Example, Floats, Integers
from scoring.features.hypotheses import hypothesis_features
from scoring.features.repetition import KINDS, repetitions
from scoring.features.replies import reply_features
from scoring.features.turns import Turns

WINDOWS = (5, 30)


def describe_snippets(
    examples: Sequence[Example], turns: Turns, rows: Integers, *, online: bool
) -> Description:
    found, repeating = describe_turns(turns, rows), [rows - 1]
    if not online:
        repeating.append(reply := turns.following(rows, turns.is_user))
        found = found.beside(describe_places(turns, {"the user's reply": (reply, 0.45)}))
    found = found.with_topic("Repetition by the user", _repetition(examples, rows, repeating))
    numbers, kinds, pairs, echoes = zip(*(e.once(reply_features) for e in examples), strict=True)
    found = found.with_topic("Form and overlap of request and answer", np.array(numbers))
    found = found.with_terms("Kinds of exchange", kinds, 1.5).with_terms("Word pairs", pairs, 1)
    return found.with_terms("Shared words and whole turns", echoes, 0.5)


def describe_hearing(
    examples: Sequence[Example], turns: Turns, rows: Integers, *, online: bool
) -> Description:
    found, repeating = describe_turns(turns, rows), [rows]
    if not online:
        repeating.append(again := turns.following(rows, turns.is_user))
        answer = turns.following(rows, ~turns.is_user)
        places = {"the system's answer": (answer, 0.1), "the user's next turn": (again, 0.15)}
        found = found.beside(describe_places(turns, places))
    found = found.with_topic("Repetition by the user", _repetition(examples, rows, repeating))
    habits = window_features(examples, WINDOWS).reshape(len(rows), -1)
    found = found.with_topic("The caller's barge-in rate", habits)
    numbers, wholes, rivals = zip(
        *(example.once(hypothesis_features) for example in examples), strict=True
    )
    found = found.with_topic("Agreement among the hypotheses", np.array(numbers))
    return found.with_terms("Whole hypothesis", wholes, 2).with_terms("Rivals", rivals, 1)


def _repetition(examples: Sequence[Example], rows: Integers, places: list[Integers]) -> Floats:
    """For each place, a row of the table or -1, a column per kind of repetition."""
    dialogs = {id(example.dialog): example for example in examples}
    repeated = {key: example.once(_repetitions) for key, example in dialogs.items()}
    own = [repeated[id(example.dialog)] for example in examples]
    firsts = rows - [example.turn or 0 for example in examples]
    kinds = [list(map(dict.get, own, (place - firsts).tolist())) for place in places]
    return np.array([[k == kind for k in column] for column in kinds for kind in KINDS], float).T


def _repetitions(example: Example) -> dict[int, str]:
    return {number: found.kind for number, found in repetitions(example.dialog["turns"]).items()}
