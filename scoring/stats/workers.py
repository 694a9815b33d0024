"""What the consensus says of each known worker: worker, n_answers, quality, bias and noise.

On a scale with steps, quality is the chance that their answer is the true label. On numbers it is
their reliability, once their bias is taken off. Bias and noise (a standard deviation) are in points
of the scale, and NaN on a nominal one. All are drawn towards the crowd's where answers are few,
and are NaN where no answer can be checked against another or against gold.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scoring.stats.choices import Choices, Table
from scoring.stats.latent import CROWD_WEIGHT
from scoring.stats.ratings import Floats, Ratings, sum_by


def table(
    ratings: Ratings, quality: Floats, bias: Floats | float = np.nan, noise: Floats | float = np.nan
) -> pd.DataFrame:
    n_answers = np.bincount(ratings.worker + 1, minlength=len(ratings.workers) + 1)[1:]
    columns = {"n_answers": n_answers, "quality": quality, "bias": bias, "noise": noise}
    return pd.DataFrame({"worker": ratings.workers, **columns})[n_answers > 0]


def against_belief(ratings: Ratings, choices: Choices, belief: Table) -> pd.DataFrame:
    """Given each item's chance of each label, and gold."""
    counts = choices.checked @ belief + choices.gold_counts()
    seen, seat = counts.sum(axis=1), choices.worker + 1
    quality = _shrunk(ratings, seat, counts[np.arange(len(seat)), choices.code], seen)
    if ratings.level == "nominal":
        return table(ratings, quality)
    error = ratings.points[choices.code, None] - ratings.points
    bias, square = (_shrunk(ratings, seat, (counts * error**n).sum(axis=1), seen) for n in (1, 2))
    return table(ratings, quality, bias, np.sqrt(np.maximum(square - bias**2, 0)))


def against_labels(ratings: Ratings, labels: NDArray[Any]) -> pd.DataFrame:
    """Given one label for each answered item."""
    agrees = ratings.categories[ratings.code] == labels.repeat(ratings.sizes)
    is_checked = ratings.per_item[ratings.item] > 1
    return table(ratings, _shrunk(ratings, ratings.worker + 1, agrees & is_checked, is_checked))


def _shrunk(ratings: Ratings, seat: NDArray[Any], sums: NDArray[Any], seen: NDArray[Any]) -> Floats:
    own, count = (sum_by(seat, part, len(ratings.workers) + 1) for part in (sums, seen))
    crowd = own.sum() / count.sum() if count.sum() else np.nan
    return ((own + CROWD_WEIGHT * crowd) / (count + CROWD_WEIGHT))[1:]
