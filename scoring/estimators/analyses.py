"""The parts of a model's page that its out-of-fold predictions give, whatever the model."""

from collections.abc import Mapping
from itertools import compress

import numpy as np

from scoring.estimators import explanation
from scoring.estimators.base import Columns, expected
from scoring.estimators.explanation import Section
from scoring.estimators.validation import Dataset
from scoring.features.examples import Example, Floats, feature_matrix
from scoring.features.interaction import INTERACTION_FEATURES, interaction_features

N_LENGTH_BINS = 14
# Yang, Levow and Meng (2012) cut a scale from 1 to 5 at 2.5 and 3.5.
BAND_CUTS = (0.375, 0.625)


def analyse(data: Dataset, held_out: Columns, scale: Mapping[str, float]) -> list[Section]:
    examples = list(compress(data.examples, data.is_scored))
    y, values = data.y[data.is_scored], held_out["value"][data.is_scored]
    sections = [_mistakes(data.target.classes, y, values)]
    if n_doubtful := int(data.is_rated.sum() - data.is_scored.sum()):
        sections[0]["note"] += (
            f" No figure on this page counts the {n_doubtful:,} on which most raters chose a grade "
            "in between."
        )
    if data.target.unit == "turn":
        return sections
    if "turns_male" in held_out:
        return [*sections, _per_turn(data, held_out)]
    features = feature_matrix(examples, interaction_features, INTERACTION_FEATURES)
    scores = expected(held_out)[data.is_scored]
    sections += _by_length(examples, y, scores, data.target.title)
    if not data.target.classes:
        sections.append(_bands(features, y, scores, scale))
    return [*sections, *_correlates(features, scores)]


def _mistakes(classes: tuple[str, ...], y: Floats, values: Floats) -> Section:
    note = "Each was predicted by a model that had not seen it."
    if not classes:
        return explanation.scatter("Predicted against rated", y, values, note)
    positions = range(len(classes))
    return explanation.table(
        "Decisions against ratings",
        ["Rated", *(f"Predicted {name}" for name in classes)],
        (
            [name.capitalize(), *(int(((y == i) & (values == j)).sum()) for j in positions)]
            for i, name in enumerate(classes)
        ),
        note,
    )


def accuracy_per_turn(data: Dataset, held_out: Columns) -> float:
    """For gender, the share of turns that sound as their dialog is rated."""
    female, male = (
        np.array([len(turns.split()) for turns in held_out[name]])
        for name in ("turns_female", "turns_male")
    )
    n_right = female[data.y == 0].sum() + male[data.y == 1].sum()
    return float(n_right / (female + male)[data.is_rated].sum())


def _per_turn(data: Dataset, held_out: Columns) -> Section:
    note = (
        f"Judged one by one, {accuracy_per_turn(data, held_out):.1%} of the turns sound as their "
        "dialog is rated. The model says how a voice is perceived, not who the speaker is."
    )
    return explanation.text("Per turn", note)


def _by_length(examples: list[Example], y: Floats, scores: Floats, title: str) -> list[Section]:
    lengths = np.array([e.once(interaction_features)["system_turns"] for e in examples])
    n_bins = min(N_LENGTH_BINS, len(y) // 10 + 1)
    cuts = np.quantile(lengths, np.linspace(0, 1, n_bins + 1)[1:-1])
    bins = np.searchsorted(cuts, lengths)
    members = [bins == number for number in np.unique(bins)]
    if len(members) < 2:
        return []
    series = {
        name: [(lengths[rows].mean(), column[rows].mean()) for rows in members]
        for name, column in (("Rated", y), ("Predicted", scores))
    }
    note = "Means over dialogs of about the same length. Where the lines part, the model is biased."
    return [explanation.lines("Against dialog length", series, "System turns", title, note)]


def _bands(features: Floats, y: Floats, scores: Floats, scale: Mapping[str, float]) -> Section:
    low, high = (scale["low"] + cut * (scale["high"] - scale["low"]) for cut in BAND_CUTS)
    bands = [scores >= high, (scores >= low) & (scores < high), scores < low]
    columns = {"Mean rating": y} | {
        feature.title: column
        for feature, column in zip(INTERACTION_FEATURES, features.T, strict=True)
        if not np.isnan(column).all()
    }
    return explanation.table(
        "Bands A, B and C",
        ["", "A", "B", "C"],
        [
            ["Dialogs", *(int(band.sum()) for band in bands)],
            *([name, *(_mean(column[band]) for band in bands)] for name, column in columns.items()),
        ],
        f"Rated dialogs by their predicted score, with their means: A is from {high:.3g} up, "
        f"B from {low:.3g}, and C below.",
    )


def _mean(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))


def _correlates(features: Floats, scores: Floats) -> list[Section]:
    found = {}
    for feature, column in zip(INTERACTION_FEATURES, features.T, strict=True):
        logged = ~np.isnan(column)
        if logged.any() and np.ptp(column[logged]) > 1e-9 and np.ptp(scores[logged]) > 1e-9:
            found[feature.title] = np.corrcoef(column[logged], scores[logged])[0, 1]
    titles = sorted(found, key=lambda title: -abs(found[title]))
    note = "How each interaction feature, taken alone, correlates with the predictions."
    bars = explanation.bars(
        "What goes with a high score", titles, map(found.__getitem__, titles), note
    )
    return [bars] if found else []
