"""The best figures that any model could reach against a consensus of a few noisy raters."""

import numpy as np

from scoring.estimators.metrics import Metrics, metrics_of
from scoring.features.examples import Floats, Integers

MIN_REPEATED_ITEMS = 5
N_SIMULATED_ITEMS = 20_000


def ceiling(means: Floats, sizes: Integers, squares: Floats, *, by_vote: bool) -> Metrics:
    """The figures of a model that knew what endless raters would say of each item.

    `squares` is each item's sum of squared deviations from its mean. A mean of n answers
    carries 1/n of their variance as noise; a lone answer, the pooled variance. With `by_vote`,
    answers are 0 or 1, and the items' true shares of yes are taken to follow a beta distribution.
    Empty if too few items have several answers.
    """
    if np.sum(sizes > 1) < MIN_REPEATED_ITEMS or not np.ptp(means):
        return {}
    total = float(means.var(ddof=1))
    pooled = squares.sum() / np.sum(sizes - 1)
    variances = np.where(sizes > 1, squares / np.maximum(sizes - 1, 1), pooled)
    noise = min(float(np.mean(variances / sizes)), total)
    if not by_vote:
        return {"r2": 1 - noise / total, "rmse": noise**0.5}
    rate, rng = float(means.mean()), np.random.default_rng(0)
    correlation = np.clip((total - noise) / (rate * (1 - rate)), 1e-3, 1 - 1e-3)
    strength = 1 / correlation - 1
    truth = rng.beta(rate * strength, (1 - rate) * strength, N_SIMULATED_ITEMS)
    n = rng.choice(sizes, N_SIMULATED_ITEMS)
    margin = 2 * rng.binomial(n, truth) - n
    y, truth = (margin[margin != 0] > 0).astype(float), truth[margin != 0]
    probabilities = np.column_stack([1 - truth, truth])
    # Each figure has its own best threshold.
    thresholds = [0.5, *np.quantile(truth, np.linspace(0.05, 0.95, 19))]
    found = [
        metrics_of(y, {"value": truth > t, "probabilities": probabilities}) for t in thresholds
    ]
    best = {name: max(metrics[name] for metrics in found) for name in found[0]}
    return {name: value for name, value in best.items() if np.isfinite(value)}
