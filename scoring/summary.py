"""Everything that the results page shows, worked out in one pass over a study's answers."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from annotation.models import Study
from annotation.questionnaires import Measure
from dialjury.jobs.queue import Progress
from scoring.blocks import FIELDS, Columns, pack
from scoring.models.results import ConsensusBlock
from scoring.results import Answers
from scoring.stats.consensus import auto
from scoring.stats.ratings import UNKNOWN_WORKER, Floats, Ratings, sum_by
from scoring.stats.report import TITLES, agreement_report

MAX_BARS = 11


def summarise(study: Study, progress: Progress) -> tuple[dict[str, Any], list[ConsensusBlock]]:
    answers = Answers(study)
    items = np.unique(answers.item)
    measures, columns = {}, Columns()
    for done, (name, measure) in enumerate(answers.measures.items()):
        progress(done, len(answers.measures), f"Comparing the answers on {measure.title}")
        ratings = answers.ratings(measure)
        consensus = auto(ratings)
        report = agreement_report(ratings, weighted=measure.ordered)
        measures[name] = {
            "agreement": report,
            "kappas": [
                {"title": title, **report[statistic]}
                for statistic, title in TITLES.items()
                if statistic in report and _is_worth_showing(statistic, measure)
            ],
            "mean": _mean(ratings),
            "n_ties": int(consensus["is_tie"].sum()),
            "distribution": _distribution(measure, ratings, consensus),
        }
        padded = consensus.round({"confidence": 3}).set_index("item").astype(object).reindex(items)
        columns[name] = [padded[field].tolist() for field in FIELDS]  # NaN is stored as null.
    summary = {
        "n_answers": len(answers.item),
        "n_answered_items": len(items),
        "n_workers": len(np.unique(answers.worker[answers.worker != UNKNOWN_WORKER])),
        "measures": measures,
    }
    return summary, list(pack(items.tolist(), columns))


def _is_worth_showing(statistic: str, measure: Measure) -> bool:
    """Alpha is shown apart, and an unweighted kappa takes 3.5 and 4 for as unlike as 1 and 5."""
    if measure.scale == "interval":
        return statistic.startswith("cohen_kappa_")
    return statistic != "alpha"


def _mean(ratings: Ratings) -> float | None:
    """Over items, so that those with more answers do not weigh more."""
    if ratings.level == "nominal" or not len(ratings.code):
        return None
    return float(ratings.item_means.mean())


def _distribution(
    measure: Measure, ratings: Ratings, consensus: pd.DataFrame
) -> list[dict[str, Any]]:
    """For each point or band of the scale, how many answers and how many items' labels it has."""
    categories = ratings.categories.tolist()
    if not categories:
        return []
    if measure.levels:
        labels = [_named(measure, value) for value in categories]
        n_answers = ratings.per_category
        n_items = consensus["label"].value_counts().reindex(categories, fill_value=0).to_numpy()
    else:
        labels, cuts = _bands(ratings.points)
        of_answer, of_item = (
            np.searchsorted(cuts, values, side="right")
            for values in (ratings.points, consensus["label"].to_numpy())
        )
        n_answers = sum_by(of_answer, ratings.per_category, len(labels)).astype(np.int64)
        n_items = np.bincount(of_item, minlength=len(labels))
    rows: list[dict[str, Any]] = [
        {"label": label, "n_answers": int(answers), "n_items": int(items)}
        for label, answers, items in zip(labels, n_answers, n_items, strict=True)
    ]
    if measure.off_scale:
        label = " / ".join(map(measure.label_of, measure.off_scale))
        count = int(ratings.off_scale_per_item.sum())
        rows.append({"label": label, "n_answers": count, "is_off_scale": True})
    return rows


def _named(measure: Measure, value: Any) -> str:
    label = measure.label_of(value)
    return f"{value} {label}" if measure.scale == "ordinal" and label != str(value) else label


def _bands(points: Floats) -> tuple[list[str], Floats]:
    """Labels and the cuts between them: a band around each of a few values, or else equal ones."""
    if len(points) <= MAX_BARS:
        return [f"{point:g}" for point in points], (points[1:] + points[:-1]) / 2
    edges = np.linspace(points[0], points[-1], MAX_BARS)
    return [f"{low:.4g} to {high:.4g}" for low, high in pairwise(edges)], edges[1:-1]
