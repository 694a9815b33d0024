"""Everything that the results page shows, worked out in one pass over a study's answers."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import Q

from annotation.models import Answer, Study
from annotation.questionnaires import Measure
from dialjury.jobs.queue import Progress
from scoring.models.results import ConsensusBlock
from scoring.results.answers import Answers
from scoring.results.blocks import FIELDS, Columns, pack
from scoring.stats.consensus import fit, with_decisions
from scoring.stats.disputes import coincidences, most_disputed
from scoring.stats.ratings import UNKNOWN_WORKER, Floats, Ratings, sum_by
from scoring.stats.report import agreement_report

MAX_BARS = 11
MAX_HEAT_MAP_LABELS = 20
MAX_DISPUTED = 5
MAX_PAIRS = 20


def summarise(
    study: Study, progress: Progress
) -> tuple[dict[str, Any], dict[str, Any], list[ConsensusBlock]]:
    """The summary, the workers' figures for each measure, and the items' consensus."""
    answers = Answers(study)
    items = np.unique(answers.item)
    measures, workers, columns = {}, {}, Columns()
    for done, (name, measure) in enumerate(answers.measures.items()):
        progress(done, len(answers.measures), f"Comparing the answers on {measure.title}")
        ratings = answers.ratings(measure)
        found = fit(ratings)
        consensus = with_decisions(found.items, ratings)
        measures[name] = {
            "agreement": agreement_report(ratings, weighted=measure.ordered, max_pairs=MAX_PAIRS),
            "mean": _mean(ratings),
            "confidence": float(consensus["confidence"].mean()) if len(consensus) else None,
            "n_ties": int(consensus["is_tie"].sum()),
            "n_decided": len(ratings.decided),
            "n_gold": len(ratings.gold.worker),
            "distribution": _distribution(measure, ratings, consensus),
            "confusion": _confusion(measure, ratings.planned or ratings),
            "disputed": _disputed(measure, ratings),
        }
        figures = found.workers.astype({"worker": int}).round(3).astype(object)
        workers[name] = figures.where(figures.notna(), None).to_dict("list")
        padded = consensus.round({"confidence": 3}).set_index("item").astype(object).reindex(items)
        columns[name] = [padded[field].tolist() for field in FIELDS]  # NaN is stored as null.
    summary = {
        "n_answers": len(answers.item),
        "n_dropped": study.answers.visible()
        .filter(Q(state=Answer.State.REJECTED) | Q(is_excluded=True), purpose=Answer.Purpose.WORK)
        .count(),
        "n_answered_items": len(items),
        "n_workers": len(np.unique(answers.worker[answers.worker != UNKNOWN_WORKER])),
        "measures": measures,
    }
    return summary, workers, list(pack(items.tolist(), columns))


def _confusion(measure: Measure, ratings: Ratings) -> dict[str, Any] | None:
    if not len(ratings.pairable.code) or len(measure.levels) > MAX_HEAT_MAP_LABELS:
        return None
    if measure.levels:
        labels = [_named(measure, value) for value in ratings.categories.tolist()]
        band = np.arange(len(labels))
    else:
        labels, cuts = _bands(ratings.points)
        band = np.searchsorted(cuts, ratings.points, side="right")
    return {"labels": labels, "counts": coincidences(ratings, band, len(labels)).round(2).tolist()}


def _disputed(measure: Measure, ratings: Ratings) -> list[dict[str, Any]]:
    item, code, count = ratings.cells

    def votes(cells: slice) -> list[tuple[str, int]]:
        labels = [_named(measure, value) for value in ratings.categories[code[cells]].tolist()]
        return list(zip(labels, count[cells].tolist(), strict=True))

    return [
        {"item": int(ratings.items[n]), "votes": votes(slice(*np.searchsorted(item, [n, n + 1])))}
        for n in most_disputed(ratings, MAX_DISPUTED)
    ]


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
