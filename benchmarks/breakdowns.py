"""DBDC3's English dialogs as a data set for the target `miscommunication`."""

import numpy as np

from benchmarks.corpora import DATA, Mask, read_dialogs
from scoring.estimators.targets import TARGETS
from scoring.estimators.validation import Dataset
from scoring.features.examples import Example, as_logged

O, T, X = range(3)  # noqa: E741


def dbdc_turns() -> tuple[Dataset, dict[str, Mask]]:
    """Every judged turn, and masks for `dev`, `eval`, `valid` (a quarter of dev) and `scored`.

    As after an import, a turn's class and shares come from its X and O votes, and a tie teaches
    nothing. Only `scored` turns count in a figure: those whose plurality (ties to O, then T) is
    not T.
    """
    target = TARGETS["miscommunication"]
    examples, votes, parts = [], [], []
    for part in ("dev", "eval"):
        for number, dialog in enumerate(read_dialogs(DATA / f"dbdc3/dbdc3_en_{part}.zip")):
            logged = as_logged(dialog)
            for turn in target.places(dialog):
                answers = dialog["turns"][turn].get("answers", ())
                if grades := [answer["values"]["breakdown"] for answer in answers]:
                    examples.append(Example(logged, turn))
                    votes.append(np.bincount(grades, minlength=3))
                    parts.append((part == "dev", number % 4 == 0))
    counts, (is_dev, is_fourth) = np.array(votes), np.array(parts).T
    plurality = counts.argmax(axis=1)
    is_scored = plurality != T
    y = np.where(counts[:, X] == counts[:, O], np.nan, counts[:, X] > counts[:, O])
    y[is_scored] = plurality[is_scored] == X
    shares = counts[:, [O, X]] / counts[:, [O, X]].sum(axis=1, keepdims=True).clip(1)
    masks = {"dev": is_dev, "eval": ~is_dev, "valid": is_dev & is_fourth, "scored": is_scored}
    return Dataset(target, examples, y, {"shares": shares}), masks
