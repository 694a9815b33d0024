"""How often each 95% agreement interval holds the true value: python -m benchmarks.coverage [RUNS]

Each run draws new items and new workers, who either differ in bias and noise or are all alike. The
true value is that of endless items and workers; for ICC(3), of endless items and the same workers.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd

from scoring.stats.agreement import krippendorff_alpha
from scoring.stats.ratings import LEVELS, make_ratings
from scoring.stats.reliability import intraclass
from scoring.stats.report import agreement_report
from scoring.stats.titles import TITLES

# Items, workers, answers an item, and items that the same workers answer together.
DESIGNS = {
    "crowd": (300, 60, 3, 10),
    "team": (300, 20, 4, 1),
    "panel": (100, 10, 10, 100),
    "trio": (100, 3, 3, 100),
}


def draw(rng, n_items, n_workers, n_raters, bundle, *, spread, workers_seed=None):
    n_crews = n_items // bundle
    if n_workers == n_crews * n_raters:
        crews = np.arange(n_workers).reshape(n_crews, n_raters)
    else:
        crews = np.argsort(rng.random((n_crews, n_workers)), axis=1)[:, :n_raters]
    worker, people = crews.repeat(bundle, axis=0), np.random.default_rng(workers_seed or rng)
    bias = spread * people.normal(0, 0.4, n_workers)
    noise = 0.65 + spread * people.uniform(-0.25, 0.25, n_workers)
    seen = rng.normal(3.2, 1, (n_items, 1)) + rng.normal(bias[worker], noise[worker])
    return np.arange(n_items).repeat(n_raters), worker.ravel(), seen.round().clip(1, 5).ravel()


def coded(answers):
    return make_ratings(*answers, level="ordinal", categories=[1, 2, 3, 4, 5])


def estimates(answers):
    ratings = coded(answers)
    found = {f"alpha, {at}": vars(krippendorff_alpha(ratings, level=at)) for at in LEVELS}
    report = agreement_report(ratings)
    return found | {name: report[name] for name in TITLES if name in report and name != "alpha"}


def true_values(rng, spread):
    """Cohen's kappa needs many items for each pair, and all others many workers."""
    many = estimates(draw(rng, 300_000, 600_000, 2, 1, spread=spread))
    pairs = estimates(draw(rng, 600_000, 4000, 2, 300, spread=spread))
    truth = {name: (pairs if "cohen" in name else many)[name]["value"] for name in many}
    return truth | {"icc_2": truth["icc"]}


def coverage(n_runs, spread):
    rng, rows = np.random.default_rng(1), []
    truth = true_values(rng, spread)
    for design, (n_items, n_workers, k, bundle) in DESIGNS.items():
        of_mean = k * truth["icc"] / (1 + (k - 1) * truth["icc"])
        wanted = truth | {"icc_k": of_mean, "icc_2k": of_mean}
        if n_workers == k:
            same = partial(draw, rng, spread=spread, workers_seed=1)
            endless = intraclass(coded(same(50_000, k, k, 50_000)))
        for _ in range(n_runs):
            found = estimates(draw(rng, n_items, n_workers, k, bundle, spread=spread))
            if n_workers == k:
                panel = intraclass(coded(same(n_items, k, k, bundle)))
                for name in ("icc_3", "icc_3k"):
                    found[name], wanted[name] = vars(panel[name]), endless[name].value
            rows += [
                (name, design, 100 * (one["low"] <= wanted[name] <= one["high"]))
                for name, one in found.items()
                if one["low"] is not None
            ]
    table = pd.DataFrame(rows, columns=["statistic", "design", "covered"])
    return table.pivot_table("covered", "statistic", "design", sort=False)


if __name__ == "__main__":
    n_runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    tables = {"biased": coverage(n_runs, 1), "alike": coverage(n_runs, 0)}
    print(pd.concat(tables, axis=1).round(1).to_string(na_rep="-"))
