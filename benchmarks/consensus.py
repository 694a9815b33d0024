"""`auto` on public crowd labels: python -m benchmarks.consensus [accuracy|replay]"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from scoring.stats.consensus import auto, dawid_skene, majority, mean, vote_shares
from scoring.stats.ratings import make_ratings
from scoring.stats.stopping import FIRST_ANSWERS, SURE_ENOUGH, unsure_items

CROWD = Path(__file__).resolve().parents[2] / "shared/data/crowd"
LEVELS = {"web": "ordinal", "adult": "ordinal", "movie5": "ordinal", "emotion": "interval"}
REPLAYED = ("rte", "dog", "sp_amt", "senti_1k", "cf_amt", "face", "bird", "web")
N_ORDERS = 5


def load(name):
    truth = pd.read_csv(CROWD / name / "truth.csv").set_index("item")["label"]
    return pd.read_csv(CROWD / name / "answers.csv"), truth


def coded(answers, name):
    return make_ratings(
        *(answers[c] for c in answers.columns[:3]), level=LEVELS.get(name, "nominal")
    )


def judged(table, truth):
    table = table[table["item"].isin(truth.index)]
    return table.assign(right=table["label"].to_numpy() == truth[table["item"]].to_numpy())


def accuracy_of(table, truth):
    return 100 * judged(table, truth)["right"].mean()


def majority_accuracy(ratings, truth):
    """With ties drawn by lot, so that no rule for them is favoured."""
    shares = vote_shares(ratings)
    leads = shares == shares.max(axis=1, keepdims=True)
    right = truth.reindex(ratings.items).to_numpy()[:, None]
    chance = (leads & (ratings.categories == right)).sum(axis=1) / leads.sum(axis=1)
    return 100 * chance[~np.isnan(right[:, 0])].mean()


def calibration_error(table, truth):
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    table = judged(table, truth)
    gaps = (table["confidence"] - table["right"]).groupby((table["confidence"] * 9.999) // 1).sum()
    return 100 * gaps.abs().sum() / len(table)


def accuracy():
    rows = {}
    for name in sorted(path.name for path in CROWD.iterdir() if path.is_dir()):
        answers, truth = load(name)
        ratings = coded(answers, name)
        if ratings.level == "interval":
            for method in (mean, auto):
                error = (method(ratings).set_index("item")["label"] - truth).abs().mean()
                print(f"{name}, mean absolute error of {method.__name__}: {error:.2f}")
            continue
        tables = {method.__name__: method(ratings) for method in (majority, dawid_skene, auto)}
        rows[name] = {
            "by lot": majority_accuracy(ratings, truth),
            **{method: accuracy_of(table, truth) for method, table in tables.items()},
            **{f"ECE {m}": calibration_error(table, truth) for m, table in tables.items()},
            "confidence": 100 * judged(tables["auto"], truth)["confidence"].mean(),
        }
    table = pd.DataFrame(rows).T
    table.loc["core 17"] = table.drop("movie5").mean()
    print(table.round(2).to_string())
    for rival in ("by lot", "majority"):
        gain = table["auto"] - table[rival]
        print(f"Least gain over {rival}: {gain.min():.2f} on {gain.idxmin()}")


def replay_one(name, seed):
    """Answers are handed out in a random order, and the model sees only those paid for."""
    answers, truth = load(name)
    answers = answers.sample(frac=1, random_state=seed).drop_duplicates(["item", "worker"])
    place = answers.groupby("item").cumcount()
    five = coded(answers[place < 5], name)
    row = {("majority of 5", "answers"): five.per_item.mean()}
    row["majority of 5", "accuracy"] = majority_accuracy(five, truth)
    for sure_enough in (0.6, 0.7, SURE_ENOUGH, 0.9):
        paid = place < FIRST_ANSWERS
        while True:
            ratings = coded(answers[paid], name)
            is_next = place == paid.groupby(answers["item"]).transform("sum")
            more = is_next & answers["item"].isin(unsure_items(ratings, sure_enough=sure_enough))
            if not more.any():
                break
            paid |= more
        row[f"stop at {sure_enough}", "answers"] = ratings.per_item.mean()
        row[f"stop at {sure_enough}", "accuracy"] = accuracy_of(auto(ratings), truth)
    return row


def replay():
    runs = [replay_one(name, seed) for name in REPLAYED for seed in range(N_ORDERS)]
    table = pd.Series(pd.DataFrame(runs).mean().to_dict()).unstack()
    print(table.round(2).to_string())
    ours, target = table[1:], table["accuracy"].iloc[0]
    print(f"Equal accuracy at {np.interp(target, ours['accuracy'], ours['answers']):.2f} answers")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("accuracy", "replay"):
        {"accuracy": accuracy, "replay": replay}[part]()
