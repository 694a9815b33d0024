"""Accuracy of `encoder` and `deep` on USS's published splits, and from DBDC3's dev set to eval.

    python -m benchmarks.neural [--model deep] [--valid] [--set NAME=VALUE] [DBDC3 MWOZ SGD ReDial]

Choose settings with --valid, which never scores the test rows.
"""

import argparse
import time
from itertools import compress

import numpy as np

from benchmarks.breakdowns import dbdc_turns
from benchmarks.corpora import USS, Mask, uss_turns
from scoring.estimators import validation
from scoring.estimators.base import Estimator
from scoring.estimators.metrics import metrics_of
from scoring.estimators.registry import entry_named


def splits(name: str, *, valid: bool) -> tuple[validation.Dataset, Mask, dict[str, Mask]]:
    """The data, the rows to train on, and the sets of rows to score."""
    if name in USS:
        data, masks = uss_turns(name)
        part = "valid" if valid else "test"
        turns_only = masks[part] & ~masks["overall"]
        return data, masks["train"], {part: masks[part], f"{part} without OVERALL": turns_only}
    data, masks = dbdc_turns()
    if valid:
        return data, masks["dev"] & ~masks["valid"], {"valid": masks["valid"] & masks["scored"]}
    return data, masks["dev"], {"eval": masks["eval"] & masks["scored"]}


def report(name: str, fitted: Estimator, data: validation.Dataset, tests: dict[str, Mask]) -> None:
    for part, rows in tests.items():
        figures = metrics_of(
            data.y[rows], fitted.predict_columns(list(compress(data.examples, rows)))
        )
        listed = ", ".join(f"{figure} {value:.3f}" for figure, value in figures.items())
        print(f"{name} {part}, {np.sum(rows)} turns: {listed}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["DBDC3", *USS])
    parser.add_argument("--model", default="encoder")
    parser.add_argument("--valid", action="store_true")
    parser.add_argument("--set", action="append", default=[], dest="settings")
    options = parser.parse_args()
    settings = dict(setting.split("=", 1) for setting in options.settings)
    for name in options.sets:
        data, train, tests = splits(name, valid=options.valid)
        estimator = entry_named(options.model, data.target.name).build(settings)
        started = time.process_time()
        fitted = validation.fit(estimator, data, train)
        print(f"{name}: fitted in {time.process_time() - started:.0f} CPU seconds")
        report(name, fitted, data, tests)


if __name__ == "__main__":
    main()
