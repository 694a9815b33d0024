"""Accuracy and speed of the default models on DSTC2 and USS.

python -m benchmarks.auto [dstc2] [uss] [turns] [scoring]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.corpora import DSTC2, USS, read_dialogs, uss_turns
from scoring.estimators import validation
from scoring.estimators.registry import AUTO, entry_named
from scoring.features.examples import Example


def _command(home: str, *arguments: object) -> Any:
    command = [sys.executable, "-m", "dialjury", *map(str, arguments), "--corpus=calls", "--json"]
    environment = os.environ | {"DIALJURY_HOME": home, "DATABASE_URL": ""}
    return json.loads(
        subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    )


def _train(path: Path, *targets: str) -> dict[str, float]:
    """Through the commands, on a fresh home."""
    with TemporaryDirectory() as home:
        _command(home, "import_corpus", path)
        for target in targets:
            started, cpu = time.perf_counter(), sum(os.times()[2:4])
            metrics = _command(home, "train", "--target", target)["metrics"]
            seconds, cpu = time.perf_counter() - started, sum(os.times()[2:4]) - cpu
            figures = ", ".join(f"{name} {value:.3f}" for name, value in metrics.items())
            print(f"{path.stem}, {target}: {figures}; {seconds:.1f} s, {cpu:.1f} s of CPU")
    return metrics


def dstc2() -> None:
    _train(DSTC2, "satisfaction", "task_success")


def uss() -> None:
    print(f"Mean r2 {fmean(_train(path, 'satisfaction')['r2'] for path in USS.values()):.3f}")


def turns() -> None:
    for name in USS:
        data, masks = uss_turns(name)
        estimator = entry_named(AUTO, "turn_satisfaction").build()
        found = validation.fit(estimator, data, masks["train"]).predict(data.examples)
        whole, real = (
            100 * f1_score(data.y[rows], found[rows], average="macro")
            for rows in (masks["test"], masks["test"] & ~masks["overall"])
        )
        print(f"{name}, test turns: macro-F1 {whole:.1f}; without the OVERALL rows {real:.1f}")


def scoring() -> None:
    """From dialogs in memory to scores with intervals. Speed does not depend on the ratings."""
    for path in (DSTC2, USS["MWOZ"]):
        dialogs = read_dialogs(path)
        rng = np.random.default_rng(0)
        ratings = [
            {n: rng.random() for n, turn in enumerate(dialog["turns"]) if "answers" in turn}
            for dialog in dialogs
        ]
        model: Any = entry_named(AUTO, "satisfaction").build()
        model.fit(list(map(Example, dialogs)), rng.random(len(dialogs)), turn_ratings=ratings)

        def seconds(some: list[Any], model: Any = model) -> float:
            started = time.process_time()
            model.predict_columns(list(map(Example, some)))
            return time.process_time() - started

        rate = len(dialogs) / median(seconds(dialogs) for _ in range(3))
        alone = median(seconds([dialog]) for dialog in dialogs[:50])
        print(f"{path.stem}: {rate:,.0f} dialogs per CPU second; one alone {1000 * alone:.1f} ms")


def main() -> None:
    parts = {part.__name__: part for part in (dstc2, uss, turns, scoring)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    for name in parser.parse_args().parts:
        parts[name]()


if __name__ == "__main__":
    main()
