"""What an item's answers aggregate to.

Each method returns a row per item that has an on-scale answer, in the order of `Ratings.items`:
item, label, confidence, n_answers and is_tie. `aggregate` also applies the decisions.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import erf

from dialjury.errors import InputError
from scoring.stats import latent, offsets, workers
from scoring.stats.choices import Choices
from scoring.stats.dawid_skene import posterior
from scoring.stats.distances import deviations
from scoring.stats.ratings import (
    MAX_CATEGORIES,
    UNKNOWN_WORKER,
    Floats,
    Ints,
    Ratings,
    most_frequent,
)
from scoring.stats.titles import MAX_STEPS

# A mean's confidence is its chance of lying this share of the scale's range from the true mean:
# half a point on a five-point scale.
MEAN_TOLERANCE = 1 / 8
TIE_MARGIN = 0.01  # Labels whose probabilities are closer than this are tied.


class Fit(NamedTuple):
    """The consensus on items, and a row per known worker: see `scoring.stats.workers`."""

    items: pd.DataFrame
    workers: pd.DataFrame


def majority(ratings: Ratings) -> pd.DataFrame:
    """The most frequent label. Confidence is its share of the item's answers."""
    code, votes, is_tie = most_frequent(*ratings.cells, ratings.per_category)
    size = ratings.sizes
    return _table(ratings, ratings.categories[code], votes / size, is_tie)


def median(ratings: Ratings) -> pd.DataFrame:
    """The middle label. Confidence is the share of the item's answers that equal it.

    Two different middle answers are a tie. On an ordinal scale the one that is more frequent
    overall wins; on a scale of numbers the label is their midpoint, and both count as equal to it.
    """
    if ratings.level == "nominal":
        raise InputError("A nominal scale has no order, so no median. Use the method 'majority'.")
    _, code, count = ratings.cells
    size = ratings.sizes
    start, ends = np.cumsum(size) - size, np.cumsum(count)
    lower = np.searchsorted(ends, start + (size - 1) // 2, side="right")
    upper = np.searchsorted(ends, start + size // 2, side="right")
    is_tie = lower != upper
    if ratings.level != "ordinal":
        label = (ratings.points[code[lower]] + ratings.points[code[upper]]) / 2
        return _table(ratings, label, (count[lower] + is_tie * count[upper]) / size, is_tie)
    overall = ratings.per_category
    chosen = np.where(overall[code[upper]] > overall[code[lower]], upper, lower)
    return _table(ratings, ratings.categories[code[chosen]], count[chosen] / size, is_tie)


def mean(ratings: Ratings) -> pd.DataFrame:
    """The mean. Confidence is the normal chance that endless raters' mean would lie close to it.

    Each item's variance is shrunk towards the pooled one, as in Smyth (2004), "Linear models and
    empirical Bayes methods", Stat. Appl. Genet. Mol. Biol. 3(1).
    """
    if ratings.level == "nominal" or not ratings.is_numeric:
        raise InputError("Only numbers on an ordered scale have a mean. Use the method 'majority'.")
    answered = ratings.per_item > 0
    size, label = ratings.sizes, ratings.item_means
    confidence = np.ones(len(size))
    if len(size) and (span := np.ptp(ratings.points)):
        squares = ratings.sum_per_item(deviations(ratings, ratings.points) ** 2)[answered]
        # One imagined answer, spread evenly over the scale, keeps the pooled variance above 0.
        pooled = (squares.sum() + span**2 / 12) / ((size - 1).sum() + 1)
        variance = (squares + offsets.POOLED_ANSWERS * pooled) / (size - 1 + offsets.POOLED_ANSWERS)
        confidence = erf(MEAN_TOLERANCE * span / np.sqrt(2 * variance / size))
    return _table(ratings, label, confidence, np.zeros(len(size), dtype=bool))


def dawid_skene(ratings: Ratings) -> pd.DataFrame:
    """The likeliest label, given each worker's errors. Confidence is its posterior probability."""
    if not len(ratings.code):
        return majority(ratings)
    belief = posterior(ratings)
    code, is_tie = _likeliest(ratings, belief)
    return _table(ratings, ratings.categories[code], belief[np.arange(len(code)), code], is_tie)


def auto(ratings: Ratings) -> pd.DataFrame:
    """Weigh each answer by what the other answers, and any gold, show of its worker."""
    return fit(ratings).items


def fit(ratings: Ratings) -> Fit:
    """`auto`'s consensus and its view of the workers. It sees only the answers and the scale."""
    n_codes = len(ratings.categories)
    if not len(ratings.code) or (ratings.level == "nominal" and n_codes > MAX_CATEGORIES):
        table = majority(ratings)
        return Fit(table, workers.against_labels(ratings, table["label"].to_numpy()))
    if ratings.level == "nominal" or (ratings.level == "ordinal" and n_codes <= MAX_STEPS):
        return _fit_steps(ratings)
    return _fit_numbers(ratings)


def _fit_steps(ratings: Ratings) -> Fit:
    choices, is_ordered = Choices(ratings), latent.is_ordered(ratings)
    belief, shares = latent.posterior(ratings, choices), vote_shares(ratings)
    if (ratings.worker == UNKNOWN_WORKER).all():
        # Nothing tells one answer from another, so the model adds only the confidence.
        plain = (median if is_ordered else majority)(ratings)
        code = pd.Index(ratings.categories).get_indexer(pd.Index(plain["label"]))
        is_tie = plain["is_tie"].to_numpy()
    else:
        # The label is one that somebody gave or, on an ordered scale, lies between two such.
        allowed = shares > 0
        if is_ordered:
            allowed = (allowed.cumsum(axis=1) > 0) & (allowed[:, ::-1].cumsum(axis=1) > 0)[:, ::-1]
        code, is_tie = _likeliest(ratings, np.where(allowed, belief, -1))
    confidence = belief[np.arange(len(code)), code].astype(np.float64)
    if not is_ordered:  # The parts of an ordinal step already allow for items between two labels.
        support = shares[np.arange(len(code)), code]
        confidence += latent.real_dissent(choices, belief) * np.minimum(support - confidence, 0)
        is_tie = is_tie | ((shares == support[:, None]).sum(axis=1) > 1)
    table = _table(ratings, ratings.categories[code], confidence, is_tie)
    return Fit(table, workers.against_belief(ratings, choices, belief))


def _fit_numbers(ratings: Ratings) -> Fit:
    found, points = offsets.fit(ratings), ratings.points
    label: NDArray[Any] = found.value.clip(points[0], points[-1])
    if ratings.level == "ordinal":
        label = ratings.categories[np.searchsorted((points[1:] + points[:-1]) / 2, label)]
    confidence = erf(MEAN_TOLERANCE * (np.ptp(points) or np.inf) / np.sqrt(2 * found.variance))
    table = _table(ratings, label, confidence, np.zeros(len(label), dtype=bool))
    return Fit(table, workers.table(ratings, found.quality, found.bias, found.noise))


def vote_shares(ratings: Ratings) -> Floats:
    """For each answered item, each category's share of its answers."""
    item, code, count = ratings.cells
    shares = np.zeros((len(ratings.items), len(ratings.categories)))
    shares[item, code] = count / ratings.per_item[item]
    return shares[ratings.per_item > 0]


def _likeliest(ratings: Ratings, belief: NDArray[Any]) -> tuple[Ints, NDArray[np.bool_]]:
    top = belief.max(axis=1, keepdims=True)
    code = np.where(belief > top - 1e-5, ratings.per_category, -1).argmax(axis=1)
    return code, (belief > top - TIE_MARGIN).sum(axis=1) > 1


METHODS: dict[str, Callable[[Ratings], pd.DataFrame]] = {
    "auto": auto,
    "majority": majority,
    "median": median,
    "mean": mean,
    "dawid_skene": dawid_skene,
}


def aggregate(ratings: Ratings, method: str = "auto") -> pd.DataFrame:
    return with_decisions(METHODS[method](ratings), ratings)


def with_decisions(table: pd.DataFrame, ratings: Ratings) -> pd.DataFrame:
    """Add `is_decided`. A decided item has that label, or no row if the decision is None."""
    table = table.assign(is_decided=False)
    if not ratings.decided:
        return table
    labels = {item: label for item, label in ratings.decided.items() if label is not None}
    n_answers = pd.Series(ratings.per_item, ratings.items).reindex(list(labels), fill_value=0)
    decided = pd.DataFrame({"item": list(labels), "label": list(labels.values())}).assign(
        confidence=1.0, n_answers=n_answers.to_numpy(), is_tie=False, is_decided=True
    )
    others = table[~table["item"].isin(list(ratings.decided))]
    parts = [part for part in (others, decided) if len(part)] or [others]
    return pd.concat(parts).sort_values("item", ignore_index=True)


def _table(
    ratings: Ratings, label: NDArray[Any], confidence: NDArray[Any], is_tie: NDArray[np.bool_]
) -> pd.DataFrame:
    answered, size = ratings.per_item > 0, ratings.sizes
    # Raters who could not tell support no label, so they lower the confidence.
    could_tell = size / (size + ratings.off_scale_per_item[answered])
    return pd.DataFrame(
        {
            "item": ratings.items[answered],
            "label": label,
            "confidence": confidence * could_tell,
            "n_answers": size,
            "is_tie": is_tie,
        }
    )
