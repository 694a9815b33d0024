"""Dawid-Skene and `auto` on 1,000,000 answers: python -m benchmarks.aggregation [PEER_PYTHON]

PEER_PYTHON is the interpreter of a throw-away environment that has crowd-kit. Each timing runs in a
process of its own, from a data frame of answers to the labels.
"""

import resource
import subprocess
import sys
import time

import numpy as np
import pandas as pd

N_ITEMS, N_WORKERS, N_RATERS, N_LABELS, ROUNDS = 200_000, 5_000, 5, 5, 20


def make_answers():
    rng = np.random.default_rng(0)
    truth, item = rng.integers(0, N_LABELS, N_ITEMS), np.arange(N_ITEMS).repeat(N_RATERS)
    steps = rng.integers(1, N_WORKERS // N_RATERS, (N_ITEMS, N_RATERS)).cumsum(axis=1)
    worker = ((rng.integers(0, N_WORKERS, (N_ITEMS, 1)) + steps) % N_WORKERS).ravel()
    knows = rng.random(len(item)) < rng.beta(3, 2, N_WORKERS)[worker]
    label = np.where(knows, truth[item], rng.integers(0, N_LABELS, len(item)))
    return pd.DataFrame({"task": item, "worker": worker, "label": label}), truth


def method_named(name):
    if name == "crowd-kit":
        from crowdkit.aggregation import DawidSkene

        return lambda answers: DawidSkene(n_iter=ROUNDS, tol=-np.inf).fit_predict(answers)

    from scoring.stats.consensus import auto
    from scoring.stats.dawid_skene import posterior
    from scoring.stats.ratings import make_ratings

    def ours(answers):
        level = name.partition(",")[2] or "nominal"
        ratings = make_ratings(answers["task"], answers["worker"], answers["label"], level=level)
        if name == "dawid_skene":
            return posterior(ratings, max_rounds=ROUNDS, min_change=0).argmax(axis=1)
        return auto(ratings)["label"].round()

    return ours


def time_one(name):
    (answers, truth), method = make_answers(), method_named(name)
    wall, cpu = time.perf_counter(), time.process_time()
    labels = method(answers)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    accuracy = np.mean(pd.Series(labels).sort_index().to_numpy() == truth)
    print(f"{name:14} {wall:6.2f} s, CPU {cpu:6.2f} s, {megabytes:4.0f} MB, {accuracy:.2%} right")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--only"]:
        time_one(sys.argv[2])
    else:
        ours = ("dawid_skene", "auto,nominal", "auto,ordinal", "auto,interval")
        runs = [(peer, "crowd-kit") for peer in sys.argv[1:]] + [(sys.executable, n) for n in ours]
        for python, name in runs:
            subprocess.run([python, "-m", "benchmarks.aggregation", "--only", name], check=True)
