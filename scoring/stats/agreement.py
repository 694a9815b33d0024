"""Agreement among any number of raters, who need not be known."""

import numpy as np

from scoring.stats.distances import Distance, between, deviations, to_all, to_mates
from scoring.stats.estimates import Estimate, of_ratio, why_undefined
from scoring.stats.ratings import MAX_CATEGORIES, Floats, Level, Ratings, sum_by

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
    mass, n_answers = ratings.per_category.astype(np.float64), len(ratings.code)
    points = _places(ratings, level)
    near = to_mates(ratings, points, DISTANCE_AT[level])
    apart = to_all(points, mass, DISTANCE_AT[level])
    observed, expected = near.sum(), mass @ apart

    # The derivative of observed / expected in each category's count, times expected.
    slope = 2 * (expected / n_answers - apart) * observed / expected
    if level == "ordinal":
        slope += _slope_through_ranks(ratings, points, observed / expected)
    on_observed, on_expected = near - observed / n_answers, slope[ratings.code]
    # Gwet's variance applies alpha's small-sample factor to the items' unequal sizes.
    usual_size = n_answers / np.count_nonzero(ratings.per_item)
    on_observed += observed / n_answers**2 * (1 - usual_size / ratings.per_item[ratings.item])
    scale = n_answers / expected
    value = 1 - (n_answers - 1) * observed / expected
    return of_ratio(value, ratings, on_observed * scale, on_expected * scale)


def _places(ratings: Ratings, level: Level) -> Floats:
    """The ordinal distance is the squared difference of mid-ranks."""
    mass = ratings.per_category
    return np.cumsum(mass) - mass / 2 if level == "ordinal" else ratings.points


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
    observed, on_observed = _observed(ratings, weights)
    vote, shares = _shares(ratings)
    apart = to_all(ratings.points, shares, weights)
    expected = float(shares @ apart)
    on_expected = -2 * vote * (apart[ratings.code] - expected) * observed / expected
    return of_ratio(
        1 - observed / expected, ratings, on_observed / expected, on_expected / expected
    )


def raw_agreement(ratings: Ratings) -> Estimate:
    """The share of an item's pairs of answers that are equal, averaged over items."""
    if not len(ratings.pairable.code):
        return Estimate(reason=why_undefined(ratings))
    observed, influence = _observed(ratings, "plain")
    return of_ratio(1 - observed, ratings, influence, np.zeros(len(influence)), is_share=True)


def gwet_ac(ratings: Ratings, *, weights: Distance = "plain") -> Estimate:
    """AC1, or with weights AC2. Unlike kappa it stays high when one label is by far the commonest.

    Gwet (2008), "Computing inter-rater reliability and its variance in the presence of high
    agreement", Br. J. Math. Stat. Psychol. 61(1), 29-48. Every category counts, used or not.
    """
    n_codes, points = len(ratings.categories), ratings.points
    if reason := why_undefined(ratings):
        return Estimate(reason=reason)
    if n_codes > MAX_CATEGORIES:
        return Estimate(reason=f"Gwet's AC is for scales of at most {MAX_CATEGORIES} categories.")
    apart = between(points[:, None], points[None, :], weights)
    per_pair = (1 - apart / apart.max()).sum() / (n_codes * (n_codes - 1))
    observed, on_observed = _observed(ratings, weights)
    vote, shares = _shares(ratings)
    expected = 1 - per_pair * (1 - shares @ shares)
    ratio = observed / apart.max() / expected
    on_expected = -2 * per_pair * vote * (shares[ratings.code] - shares @ shares) * ratio
    return of_ratio(
        1 - ratio, ratings, on_observed / apart.max() / expected, on_expected / expected
    )


def _observed(ratings: Ratings, weights: Distance) -> tuple[float, Floats]:
    """The mean over items of the distance between two answers, and each answer's influence."""
    size = ratings.per_item[ratings.item]
    weight = (size > 1) / size / np.count_nonzero(ratings.per_item > 1)
    near = to_mates(ratings, ratings.points, weights)
    observed = float(weight @ near)
    return observed, weight * (near - observed)


def _shares(ratings: Ratings) -> tuple[Floats, Floats]:
    """Each answer's weight when all items weigh the same, and so each category's share."""
    vote = 1 / ratings.per_item[ratings.item] / np.count_nonzero(ratings.per_item)
    return vote, sum_by(ratings.code, vote, len(ratings.categories))
