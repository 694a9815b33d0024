"""Every agreement statistic that suits a question, as plain data, and what it means."""

from dataclasses import asdict
from typing import Any

import numpy as np

from scoring.stats.agreement import fleiss_kappa, krippendorff_alpha
from scoring.stats.estimates import Estimate
from scoring.stats.pairwise import WEIGHTS, cohen_kappa
from scoring.stats.ratings import Ratings

TITLES = {
    "alpha": "Krippendorff's alpha",
    "fleiss_kappa": "Fleiss' kappa",
    "cohen_kappa": "Cohen's kappa",
    "cohen_kappa_linear": "Cohen's kappa, linear weights",
    "cohen_kappa_quadratic": "Cohen's kappa, quadratic weights",
}
# Krippendorff (2004), "Content Analysis", 2nd ed., relies on 0.8 and draws tentative conclusions
# from 0.667. The lower bands are ours.
READINGS = (
    (0.8, "Workers agree well: a single answer can be relied on."),
    (0.667, "Workers agree enough for tentative conclusions from single answers."),
    (0.4, "Workers agree moderately: rely on the consensus of several, not on one answer."),
    (-np.inf, "Workers agree only weakly: an item needs many answers; totals are safer."),
)


def agreement_report(
    ratings: Ratings, *, weighted: bool = False, with_pairs: bool = False
) -> dict[str, Any]:
    """An estimate under each name in TITLES that applies, and counts of what went in. JSON-safe.

    Ordered scales get weighted kappas; `weighted` asks for them on a nominal one too.
    """
    weights = WEIGHTS if weighted or ratings.level != "nominal" else WEIGHTS[:1]
    names = {w: "cohen_kappa" if w == "plain" else f"cohen_kappa_{w}" for w in weights}
    alpha, cohen = krippendorff_alpha(ratings), cohen_kappa(ratings, weights=weights)
    report: dict[str, Any] = {
        "alpha": asdict(alpha),
        "fleiss_kappa": asdict(fleiss_kappa(ratings)),
        **{names[name]: asdict(estimate) for name, estimate in cohen.average.items()},
        "scale": ratings.level,
        "meaning": meaning_of(alpha),
        "n_answers": len(ratings.code),
        "n_items": int((ratings.per_item > 1).sum()),
        "n_single_answer_items": int((ratings.per_item == 1).sum()),
        "n_off_scale": int(ratings.off_scale_per_item.sum()),
        "n_repeats": ratings.n_repeats,
        "n_pairs": int(cohen.pairs["plain"].notna().sum()),
    }
    if with_pairs:
        pairs = cohen.pairs.rename(columns=names).astype(object)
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
