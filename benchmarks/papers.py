"""The papers' methods on DSTC2, in five folds by caller: python -m benchmarks.papers"""

import time
from typing import Any

import numpy as np

from benchmarks.corpora import DSTC2, read_dialogs
from scoring.estimators import validation
from scoring.estimators.metrics import headline_of
from scoring.estimators.registry import entry_named
from scoring.estimators.targets import TARGETS
from scoring.features.examples import Example, as_logged

RUNS: list[tuple[str, str, dict[str, Any]]] = [
    ("satisfaction", "paradise", {}),
    ("satisfaction", "paradise", {"goals": True}),
    ("satisfaction", "icfm", {}),
    ("satisfaction", "icfm", {"clusters": 30}),
    ("satisfaction", "icfm", {"clusters": 30, "shrinkage": 0}),
    ("satisfaction", "eicfm", {}),
    ("satisfaction", "eicfm", {"clusters": 30, "w": 0.1}),
    ("satisfaction", "cart", {}),
    ("satisfaction", "cart", {"given_completion": True}),
    ("satisfaction", "cart", {"given_completion": True, "transcripts": True}),
    ("task_success", "logistic", {}),
    ("task_success", "cart", {}),
]


def main() -> None:
    dialogs = read_dialogs(DSTC2)
    labels = {
        name: np.array([dialog["labels"][name] for dialog in dialogs], dtype=float)
        for name in ("satisfaction", "task_success")
    }
    for target, model, settings in RUNS:
        started = time.process_time()
        estimator = entry_named(model, target).build(settings)
        examples = [Example(as_logged(dialog, keep=estimator.sees())) for dialog in dialogs]
        aids = {"completion": labels["task_success"]}
        data = validation.Dataset(TARGETS[target], examples, labels[target], aids)
        held_out = validation.out_of_fold(estimator, data, data.folds())
        metrics = validation.measure(data, held_out)
        low, high = validation.intervals(data, held_out)[headline_of(metrics)]
        figures = ", ".join(f"{name} {value:.3f}" for name, value in metrics.items())
        seconds = time.process_time() - started
        print(f"{target} {model} {settings}: {figures}; {low:.2f} to {high:.2f}; {seconds:.1f} s")


if __name__ == "__main__":
    main()
