"""Rated dialogs that a model's scores save on DSTC2, at equal width of the systems' intervals."""

import numpy as np
import pandas as pd

from benchmarks.corpora import DSTC2, read_dialogs
from scoring.estimators.registry import entry_named
from scoring.estimators.targets import TARGETS
from scoring.estimators.validation import Dataset, fit, out_of_fold
from scoring.features.examples import Example, as_logged
from scoring.stats.comparison import compare

N_RATED, N_SAMPLES = 300, 12
SIZES = (300, 350, 400, 500, 600, 800, 1000)


def main() -> None:
    calls = read_dialogs(DSTC2)
    examples = [Example(as_logged(call)) for call in calls]
    y = np.array([call["labels"]["satisfaction"] for call in calls], dtype=float)
    dialogs = pd.DataFrame(
        {"group": [call["system"] for call in calls], "caller": [call["caller"] for call in calls]}
    )

    def width(rated: np.ndarray, table: pd.DataFrame) -> float:
        answers = pd.DataFrame({"dialog": rated, "item": rated, "worker": None, "value": y[rated]})
        return float(np.mean([g.high - g.low for g in compare(answers, table).groups]))

    helped, alone = [], []
    for seed in range(N_SAMPLES):
        order = np.random.default_rng(seed).permutation(len(calls))
        rated, unrated = order[:N_RATED], order[N_RATED:]
        data = Dataset(TARGETS["satisfaction"], [examples[n] for n in rated], y[rated])
        model = entry_named("auto", "satisfaction").build({}, seed=0)
        scores = np.empty(len(calls))
        scores[rated] = out_of_fold(model, data, data.folds())["value"]
        scores[unrated] = fit(model, data).predict([examples[n] for n in unrated])
        helped.append(width(rated, dialogs.assign(prediction=scores)))
        alone.append([width(order[:size], dialogs) for size in SIZES])
    widths = np.mean(alone, axis=0)
    needed = np.interp(-np.mean(helped), -widths, SIZES)
    print(f"Mean width with {N_RATED} rated: {widths[0]:.3f} alone, {np.mean(helped):.3f} helped")
    print(f"Ratings alone need {needed:.0f} dialogs for that: {1 - N_RATED / needed:.0%} saved")


if __name__ == "__main__":
    main()
