"""Which turns pull a dialog's score down."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from annotation.formats.dialog import TurnData
from annotation.snippets import judged_turns
from scoring.estimators.base import Estimator, expected
from scoring.features.examples import Example

MAX_TURNS_TRIED = 60


def blame(estimator: Estimator, X: Sequence[Example]) -> list[dict[int, float]]:
    """For each dialog, by turn and worst first, how far that turn lowers its score.

    An estimator may have a `blame` of its own. For any other, each system turn is taken out
    together with the user's turn that it answers, and the dialog is scored again. Where no single
    one matters, as in a tree's leaf, the blame goes to those at which the score so far fell.
    """
    if hasattr(estimator, "blame"):
        return estimator.blame(X)
    return [_by_omission(estimator, example) for example in X]


def _by_omission(estimator: Estimator, example: Example) -> dict[int, float]:
    turns = example.dialog["turns"]
    replies = judged_turns(turns)[:MAX_TURNS_TRIED]
    if len(turns) <= 2:
        return {}
    whole, *without = _scores(
        estimator, example, [turns, *(turns[: n - 1] + turns[n + 1 :] for n in replies)]
    )
    if blamed := _worst_first(replies, [score - whole for score in without]):
        return blamed
    so_far = _scores(estimator, example, [turns[: n + 1] for n in (0, *replies)])
    return _worst_first(replies, [before - after for before, after in pairwise(so_far)])


def _scores(estimator: Estimator, example: Example, versions: list[list[TurnData]]) -> list[float]:
    X = [replace(example, dialog={**example.dialog, "turns": turns}) for turns in versions]
    return expected(estimator.predict_columns(X)).tolist()


def _worst_first(numbers: list[int], losses: list[float]) -> dict[int, float]:
    pairs = sorted(zip(numbers, losses, strict=True), key=lambda pair: -pair[1])
    return {number: loss for number, loss in pairs if loss > 1e-9}
