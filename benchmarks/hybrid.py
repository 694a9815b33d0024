"""The hybrid on the composite test set of Park et al. (2020), Algorithm 1.

    python -m benchmarks.hybrid [--classifier deep]

No public set has feedback and annotations on the same traffic. So feedback is ConvAI2's thumbs,
and annotations are DBDC3's crowd votes: other users, talking to other chatbots. Neither set names
domains, so an exchange's domain is the kind of request in it.
"""

import argparse
import copy
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from annotation.formats.dialog import DialogData
from benchmarks.breakdowns import dbdc_turns
from benchmarks.corpora import DATA, Mask, read_dialogs
from scoring.estimators import validation
from scoring.estimators.folds import fold_numbers, group_numbers
from scoring.estimators.hybrid import NEVER, Hybrid, Traffic
from scoring.estimators.targets import TARGETS
from scoring.features import cues
from scoring.features.examples import Example, as_logged
from scoring.features.feedback import has_feedback

WHITELISTED = ("question", "statement")
RATES = (0.0001, 0.01, 0.1)
N_DRAWS = 20
FIGURES = ["precision", "recall", "f1", "pr_auc"]


def name_domains(dialog: DialogData) -> None:
    """Also drop the thumbs of the domain that plays one which asks for no feedback."""
    domain = None
    for turn in dialog["turns"]:
        if turn["speaker"] == "user":
            domain = "statement" if len(cues.words(turn["text"])) > 2 else "short reply"
            domain = "question" if cues.is_user_question(turn["text"]) else domain
        turn["meta"] = {"domain": domain}
        if domain not in WHITELISTED:
            turn.pop("feedback", None)


def composite(
    traffic: Traffic, is_annotated: Mask, is_thumbed_traffic: Mask, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Rows of the largest test set that keeps the annotated traffic's shares of each domain.

    A domain that is not whitelisted is drawn from annotations. Of another, the ineligible share
    comes from ineligible annotations, the share of the rest that got neither a yes nor a no from
    eligible annotations, and the remainder from feedback.
    """
    has_verdict, is_askable = ~np.isnan(traffic.verdicts), traffic.is_askable
    parts: list[tuple[Mask, float]] = []
    for domain in np.unique(traffic.domains[is_annotated]):
        annotated = is_annotated & (traffic.domains == domain)
        if domain not in WHITELISTED:
            parts.append((annotated, annotated.sum()))
            continue
        asked = is_thumbed_traffic & (traffic.domains == domain) & is_askable
        n_eligible, answered = np.sum(annotated & is_askable), has_verdict[asked].mean()
        parts += [
            (annotated & ~is_askable, np.sum(annotated & ~is_askable)),
            (annotated & is_askable, n_eligible * (1 - answered)),
            (asked & has_verdict, n_eligible * answered),
        ]
    scale = min(pool.sum() / size for pool, size in parts if size)
    drawn = [rng.permutation(np.flatnonzero(pool))[: round(size * scale)] for pool, size in parts]
    return np.concatenate(drawn)


def figures(test: pd.DataFrame) -> pd.Series:
    found = precision_recall_fscore_support(test.y, test.value, average="binary", zero_division=0)
    return pd.Series([*found[:3], average_precision_score(test.y, test.probability)], FIGURES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classifier", default="auto")
    model = Hybrid(classifier=parser.parse_args().classifier)
    target = TARGETS["miscommunication"]
    votes, masks = dbdc_turns()
    chats = [
        as_logged(d, keep=model.sees()) for d in read_dialogs(DATA / "convai2/convai2_wild.zip")
    ]
    chats = [chat for chat in chats if has_feedback(chat)]
    for dialog in (*chats, *(example.dialog for example in votes.examples)):
        name_domains(dialog)
    thumbed = [Example(chat, turn) for chat in chats for turn in target.places(chat)]
    is_test_chat = fold_numbers(group_numbers(thumbed), n_folds=3) == 0
    nothing = np.full(len(thumbed), np.nan)
    shares = np.vstack([votes.aids["shares"], np.column_stack([nothing, nothing])])
    examples = [*votes.examples, *thumbed]
    data = validation.Dataset(target, examples, np.append(votes.y, nothing), {"shares": shares})
    is_test = np.append(masks["eval"], is_test_chat)
    fitted = validation.fit(model, data, ~is_test)
    assert isinstance(fitted, Hybrid)
    print(f"Learned from {fitted.n_annotations_} annotations and {fitted.n_verdicts_} thumbs.")
    print("Threshold:", "never" if fitted.threshold_ == NEVER else fitted.threshold_)

    traffic = fitted.traffic(list(compress(examples, is_test)))
    has_verdict = ~np.isnan(traffic.verdicts)
    y = np.where(has_verdict, traffic.verdicts, data.y[is_test])
    is_annotated = np.append(masks["scored"], np.zeros(len(thumbed), bool))[is_test]
    is_chat = (np.arange(len(examples)) >= len(votes.examples))[is_test]
    fallback = copy.copy(fitted)
    fallback.feedback_model_ = None
    # These examples hold no feedback; each rate gives some of it back.
    alone, both = (m.predict_columns(traffic.examples) for m in (fallback, fitted))
    rng, results = np.random.default_rng(0), []
    for _ in range(N_DRAWS):
        rows = composite(traffic, is_annotated, is_chat, rng)
        from_feedback = rng.permutation(rows[has_verdict[rows]])
        settings = [("HP", 0.0, alone)]
        for rate in RATES:
            settings += [("EFB + HP", rate, alone), ("EFB + FP + HP", rate, both)]
        for name, rate, columns in settings:
            is_given = np.isin(np.arange(len(y)), from_feedback[: round(rate * len(rows))])
            test = pd.DataFrame(
                {
                    "y": y,
                    "value": np.where(is_given, y, columns["value"]),
                    "probability": np.where(is_given, y, columns["probabilities"][:, 1]),
                    "domain": traffic.domains,
                }
            ).iloc[rows]
            by_domain = test.groupby("domain").apply(figures)
            averages = {"micro": figures(test), "macro": by_domain.mean(), "sd": by_domain.std()}
            results.append(pd.concat(averages).rename((rate, name)))
    print(f"{len(rows)} test exchanges, {len(from_feedback)} from feedback; {N_DRAWS} draws:")
    table = pd.DataFrame(results).groupby(level=[0, 1], sort=False).mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
