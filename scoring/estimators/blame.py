"""Which turns pull a dialog's score down."""

from collections.abc import Sequence
from dataclasses import replace

from scoring.estimators.analyses import expected
from scoring.estimators.base import Estimator
from scoring.features.examples import Example

MAX_TURNS_TRIED = 60


def blame(estimator: Estimator, X: Sequence[Example]) -> list[dict[int, float]]:
    """For each dialog, by turn and worst first, how far that turn lowers its score.

    An estimator may have a `blame` of its own. For any other, each system turn is taken out
    together with the user's turn that it answers, and the dialog is scored again.
    """
    if hasattr(estimator, "blame"):
        return estimator.blame(X)
    return [_by_omission(estimator, example) for example in X]


def _by_omission(estimator: Estimator, example: Example) -> dict[int, float]:
    turns = example.dialog["turns"]
    replies = [
        number
        for number in range(1, len(turns))
        if (turns[number - 1]["speaker"], turns[number]["speaker"]) == ("user", "system")
    ][:MAX_TURNS_TRIED]
    if len(turns) <= 2:
        return {}
    shortened = [
        replace(example, dialog={**example.dialog, "turns": turns[: n - 1] + turns[n + 1 :]})
        for n in replies
    ]
    whole, *without = expected(estimator.predict_columns([example, *shortened])).tolist()
    gains = sorted(zip(replies, without, strict=True), key=lambda pair: -pair[1])
    return {number: score - whole for number, score in gains if score > whole + 1e-9}
