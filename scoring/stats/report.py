"""Every agreement statistic that suits a question, as plain data, and what it means."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from scoring.stats.agreement import fleiss_kappa, gwet_ac, krippendorff_alpha, raw_agreement
from scoring.stats.estimates import Estimate
from scoring.stats.pairwise import WEIGHTS, cohen_kappa
from scoring.stats.ratings import Ratings
from scoring.stats.reliability import intraclass, of_mean, raters_needed

WANTED_RELIABILITIES = (0.7, 0.8, 0.9)
NUMBERS_OF_RATERS = (1, 2, 3, 5, 10)
# Krippendorff (2004), "Content Analysis", 2nd ed., relies on 0.8 and draws tentative conclusions
# from 0.667. The lower bands are ours.
READINGS = (
    (0.8, "Workers agree well: a single answer can be relied on."),
    (0.667, "Workers agree enough for tentative conclusions from single answers."),
    (0.4, "Workers agree moderately: rely on the consensus of several, not on one answer."),
    (-np.inf, "Workers agree only weakly: an item needs many answers; totals are safer."),
)


def agreement_report(
    ratings: Ratings,
    *,
    weighted: bool = False,
    max_pairs: int | None = 0,
    wanted: Sequence[float] = WANTED_RELIABILITIES,
) -> dict[str, Any]:
    """An estimate under each name in `TITLES` that applies, and counts of what went in. JSON-safe.

    Ordered scales get weighted statistics; `weighted` asks for them on a nominal one too. `pairs`
    lists the `max_pairs` pairs of workers who share most items, or with None all.
    """
    # Stopping when answers agree would bias every figure, so only the planned answers go in.
    n_all, ratings = len(ratings.code), ratings.planned or ratings
    weights = WEIGHTS if weighted or ratings.level != "nominal" else WEIGHTS[:1]
    names = {w: "cohen_kappa" if w == "plain" else f"cohen_kappa_{w}" for w in weights}
    alpha, cohen = krippendorff_alpha(ratings), cohen_kappa(ratings, weights=weights)
    estimates = {
        "alpha": alpha,
        "raw_agreement": raw_agreement(ratings),
        "fleiss_kappa": fleiss_kappa(ratings),
        **{names[name]: estimate for name, estimate in cohen.average.items()},
        "gwet_ac1": gwet_ac(ratings),
    }
    if "quadratic" in weights:
        estimates["gwet_ac2"] = gwet_ac(ratings, weights="quadratic")
    if ratings.level != "nominal":
        estimates |= intraclass(ratings)
    single = estimates.get("icc", alpha)
    report: dict[str, Any] = {
        **{name: asdict(estimate) for name, estimate in estimates.items()},
        "reliability_of_mean": [
            {"n_raters": n, **asdict(of_mean(single, n))} for n in NUMBERS_OF_RATERS
        ],
        "raters_needed": [raters_needed(single, reliability) for reliability in wanted],
        "scale": ratings.level,
        "meaning": meaning_of(alpha),
        "n_answers": len(ratings.code),
        "n_items": int((ratings.per_item > 1).sum()),
        "n_single_answer_items": int((ratings.per_item == 1).sum()),
        "n_off_scale": int(ratings.off_scale_per_item.sum()),
        "n_extra": n_all - len(ratings.code),
        "n_repeats": ratings.n_repeats,
        "n_pairs": int(cohen.pairs["plain"].notna().sum()),
    }
    if max_pairs != 0:
        pairs = cohen.pairs.sort_values("n_items", ascending=False, kind="stable")[:max_pairs]
        if ratings.workers.dtype.kind == "f":  # Whole numbers, with NaN for the unknown.
            pairs = pairs.astype({"worker_a": int, "worker_b": int})
        pairs = pairs.rename(columns=names).astype(object)
        report["pairs"] = pairs.where(pairs.notna(), None).to_dict("records")
    return report


def meaning_of(alpha: Estimate) -> str:
    """One sentence on what an alpha says about the answers."""
    if alpha.value is None:
        return alpha.reason or ""
    if alpha.low is None or alpha.high is None or alpha.high - alpha.low > 0.6:
        return "Too few items have several answers to say how well workers agree."
    if alpha.high < 0:
        return "Workers disagree more than chance would: some may read the question differently."
    if alpha.low <= 0:
        return "Agreement cannot be told from chance: check the question and the workers."
    return next(reading for floor, reading in READINGS if alpha.value >= floor)
