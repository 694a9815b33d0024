"""How often each 95% agreement interval holds the true value: python -m benchmarks.coverage [RUNS]

Each run draws new items and new workers, who differ in bias and noise. The true value is that of
endless items and workers.
"""

import sys
from collections import defaultdict

import numpy as np

from scoring.stats.agreement import krippendorff_alpha
from scoring.stats.ratings import make_ratings
from scoring.stats.report import agreement_report
from scoring.stats.titles import TITLES

# Items, workers, answers an item, and items that the same workers answer together.
DESIGNS = {
    "crowd": (300, 60, 3, 10),
    "team": (300, 20, 4, 1),
    "panel": (100, 10, 10, 100),
    "trio": (100, 3, 3, 100),
}
LEVELS = {"nominal": ["alpha"], "interval": ["alpha"], "ratio": ["alpha"], "ordinal": list(TITLES)}


def draw(rng, n_items, n_workers, n_raters, bundle):
    n_crews = n_items // bundle
    if n_workers == n_crews * n_raters:
        crews = np.arange(n_workers).reshape(n_crews, n_raters)
    else:
        crews = np.argsort(rng.random((n_crews, n_workers)), axis=1)[:, :n_raters]
    worker = crews.repeat(bundle, axis=0)
    bias, noise = rng.normal(0, 0.4, n_workers), rng.uniform(0.4, 0.9, n_workers)
    seen = rng.normal(3.2, 1, (n_items, 1)) + rng.normal(bias[worker], noise[worker])
    return np.arange(n_items).repeat(n_raters), worker.ravel(), seen.round().clip(1, 5).ravel()


def estimates(answers):
    found = {}
    for level, names in LEVELS.items():
        ratings = make_ratings(*answers, level=level, categories=[1, 2, 3, 4, 5])
        if names == ["alpha"]:
            found[f"alpha, {level}"] = vars(krippendorff_alpha(ratings))
        else:
            report = agreement_report(ratings)
            found |= {name: report[name] for name in names if name in report}
    return found


def true_values(rng):
    """Cohen's kappa needs many items for each pair, and all others many workers."""
    truth = {name: e["value"] for name, e in estimates(draw(rng, 600_000, 1_200_000, 2, 1)).items()}
    pairs = estimates(draw(rng, 1_000_000, 5000, 2, 400))
    truth |= {name: e["value"] for name, e in pairs.items() if name.startswith("cohen")}
    return truth | {"icc_2": truth["icc"]}


def main(n_runs):
    rng = np.random.default_rng(0)
    truth, covered = true_values(rng), defaultdict(lambda: defaultdict(list))
    for design, shape in DESIGNS.items():
        for _ in range(n_runs):
            k = shape[2]
            of_mean = k * truth["icc"] / (1 + (k - 1) * truth["icc"])
            for name, found in estimates(draw(rng, *shape)).items():
                wanted = of_mean if name in ("icc_k", "icc_2k") else truth.get(name)
                if wanted is not None and found["low"] is not None:
                    covered[name][design].append(found["low"] <= wanted <= found["high"])
    print(f"{'':24}", *(f"{design:>6}" for design in DESIGNS))
    for name, runs in covered.items():
        print(f"{name:24}", *(f"{np.mean(runs[d]):6.1%}" if runs[d] else "     -" for d in DESIGNS))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
