"""The dialogs that a model thinks worst, with the turns to blame."""

from typing import Any

from django.db.models import Count, F

from scoring.estimators.base import Estimator
from scoring.estimators.blame import blame
from scoring.estimators.explanation import Section
from scoring.models import Run
from scoring.training.predicting import documents, examples_in

N_DIALOGS = 6
N_TURNS = 2
MAX_QUOTED = 160
# Of these a low value is bad; of any other turn target, a yes.
_LOW_IS_BAD = ("satisfaction", "task_success", "task_completion", "turn_satisfaction")


def worst_dialogs(run: Run, estimator: Estimator) -> list[Section]:
    if run.learns.unit == "turn":
        note = "Those with the most bad turns, and the turns that the model is surest of."
        worst = _by_turns(run)
    elif run.target in _LOW_IS_BAD:
        note = "The lowest scores in the corpus, and the turns that pull each down most."
        worst = _by_score(run, estimator)
    else:
        return []
    dialogs = dict(documents(worst))
    listed = []
    for pk, (verdict, numbers) in worst.items():
        turns = dialogs[pk]["turns"]
        quoted = [
            {"number": n, "speaker": turns[n]["speaker"], "text": turns[n]["text"][:MAX_QUOTED]}
            for n in numbers[:N_TURNS]
        ]
        listed.append({"pk": pk, "key": dialogs[pk]["id"], "verdict": verdict, "turns": quoted})
    section = {"kind": "dialogs", "title": "The worst dialogs", "note": note, "dialogs": listed}
    return [section] if listed else []


def _by_score(run: Run, estimator: Estimator) -> dict[int, tuple[str, list[int]]]:
    target = run.learns
    order: list[Any] = ["probability"] if len(target.classes) == 2 else ["value", "-probability"]
    lowest = list(run.predictions.order_by(*order, "dialog")[:N_DIALOGS])
    examples = examples_in(documents(row.dialog_id for row in lowest), target, estimator)
    blamed = blame(estimator, [examples[row.dialog_id, None] for row in lowest])
    return {
        row.dialog_id: (target.describe(row.value), list(turns))
        for row, turns in zip(lowest, blamed, strict=True)
    }


def _by_turns(run: Run) -> dict[int, tuple[str, list[int]]]:
    value = 0 if run.target in _LOW_IS_BAD else 1
    bad = run.predictions.filter(value=value)
    counts = bad.values_list("dialog").annotate(n=Count("pk")).order_by("-n", "dialog")
    worst = {}
    for pk, n in counts[:N_DIALOGS]:
        surest = bad.filter(dialog=pk).order_by(F("probability").desc(), "turn")[:N_TURNS]
        turns = [row.turn for row in surest if row.turn is not None]
        worst[pk] = f"{run.learns.describe(value)}: {n}", turns
    return worst
