"""Agreement among any number of raters, who need not be known."""

import numpy as np

from scoring.stats.distances import Distance, deviations, to_all, within_items
from scoring.stats.estimates import Estimate, linearised, unbiased, why_undefined
from scoring.stats.ratings import Floats, Level, Ratings, sum_by

DISTANCE_AT: dict[Level, Distance] = {
    "nominal": "plain",
    "ordinal": "quadratic",
    "interval": "quadratic",
    "ratio": "ratio",
}


def krippendorff_alpha(ratings: Ratings, *, level: Level | None = None) -> Estimate:
    """Alpha at the ratings' own level, or another. Items with one answer are left out.

    Krippendorff (2011), "Computing Krippendorff's alpha-reliability", University of Pennsylvania.
    """
    if reason := why_undefined(ratings):
        return Estimate(reason=reason)
    level = level or ratings.level
    ratings = ratings.pairable
    size, mass = ratings.per_item, ratings.per_category.astype(np.float64)
    n_answers = len(ratings.code)
    # The ordinal distance is the squared difference of mid-ranks.
    points = np.cumsum(mass) - mass / 2 if level == "ordinal" else ratings.points
    within = within_items(ratings, points, DISTANCE_AT[level]) / np.maximum(size - 1, 1)
    apart = to_all(points, mass, DISTANCE_AT[level])
    observed, expected = within.sum(), mass @ apart

    # The derivative of observed / expected in each category's count, times expected.
    slope = -2 * apart * observed / expected
    if level == "ordinal":
        slope += _slope_through_ranks(ratings, points, observed / expected)
    change = within + ratings.sum_per_item(slope[ratings.code]) + size * observed / n_answers
    influence = (n_answers * change / expected)[size > 0]
    return linearised(1 - (n_answers - 1) * observed / expected, unbiased(influence), ratings)


def _slope_through_ranks(ratings: Ratings, ranks: Floats, ratio: float) -> Floats:
    """A further answer also raises the mid-ranks above its own, and its own by a half."""
    size, mass, n_answers = ratings.per_item[ratings.item], ratings.per_category, len(ratings.code)
    observed = sum_by(ratings.code, 4 * size / (size - 1) * deviations(ratings, ranks), len(ranks))
    per_rank = observed - ratio * 4 * n_answers * mass * (ranks - n_answers / 2)
    return np.cumsum(per_rank[::-1])[::-1] - per_rank / 2


def fleiss_kappa(ratings: Ratings, *, weights: Distance = "plain") -> Estimate:
    """Fleiss' kappa, with every item weighing the same however many answers it has.

    Fleiss (1971), "Measuring nominal scale agreement among many raters", Psychol. Bull. 76(5),
    378-382, in the form for unequal rater counts of Gwet (2014), "Handbook of Inter-Rater
    Reliability", 4th ed. As there, an item with one answer is left out of the observed agreement
    but informs the categories' shares.
    """
    if reason := why_undefined(ratings):
        return Estimate(reason=reason)
    size = ratings.per_item
    answered, paired = size > 0, size > 1
    within = within_items(ratings, ratings.points, weights) / np.maximum(size * (size - 1), 1)
    vote = 1 / size[ratings.item]
    shares = sum_by(ratings.code, vote, len(ratings.categories)) / answered.sum()
    apart = to_all(ratings.points, shares, weights)
    observed, expected = within[paired].mean(), shares @ apart

    on_observed = paired * (within - observed) / paired.sum()
    on_expected = 2 * (ratings.sum_per_item(vote * apart[ratings.code]) - expected) / answered.sum()
    influence = (on_observed - on_expected * observed / expected) / expected
    return linearised(1 - observed / expected, unbiased(influence[answered]), ratings.pairable)
