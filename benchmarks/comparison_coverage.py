"""How often the 95% intervals of `compare` hold the truth, in seeded simulation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from scoring.stats.comparison import compare

N_TRIALS = 1000
TRUTH = {"a": 0.0, "b": 0.2, "c": 0.5}


@dataclass(frozen=True)
class Scene:
    n_rated: int = 180
    n_raters: int = 12
    rater_bias: float = 0.5
    n_callers: int = 60
    caller_effect: float = 0.4
    has_own_raters: bool = False  # Each system is rated by different people.
    n_unrated: int = 0
    model_noise: float = 0.5


SCENES = {
    "independent dialogs, fair raters": Scene(rater_bias=0, n_callers=10**6),
    "12 biased raters, repeat callers": Scene(),
    "6 biased raters": Scene(n_raters=6),
    "each system has its own raters": Scene(n_raters=24, has_own_raters=True),
    "15 dialogs a system": Scene(n_rated=45),
    "unrated dialogs, good model": Scene(n_unrated=1500, n_callers=400, n_raters=30),
    "unrated dialogs, useless model": Scene(n_unrated=1500, n_callers=400, model_noise=100),
}


def simulate(scene: Scene, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    n = scene.n_rated + scene.n_unrated
    system = np.arange(n) % len(TRUTH)
    caller = pd.factorize(rng.integers(scene.n_callers, size=n))[0]
    quality = np.array([*TRUTH.values()])[system] + rng.normal(0, 0.8, n)
    quality += rng.normal(0, scene.caller_effect, n)[caller]
    dialogs = pd.DataFrame({"group": np.array([*TRUTH])[system], "caller": caller})
    if scene.n_unrated:  # The model also favours the wrong system.
        dialogs["prediction"] = quality - system + rng.normal(0, scene.model_noise, n)
    pool = scene.n_raters // len(TRUTH) if scene.has_own_raters else scene.n_raters
    # Some raters do several times the work of others.
    eagerness = rng.normal(0, 0.5, pool) + rng.gumbel(size=(scene.n_rated, pool))
    worker = np.argsort(eagerness)[:, -3:].ravel()
    item = np.repeat(np.arange(scene.n_rated), 3)
    worker += pool * system[item] * scene.has_own_raters
    bias = rng.normal(0, scene.rater_bias, scene.n_raters)
    value = quality[item] + bias[worker] + rng.normal(0, 0.7, len(item))
    return pd.DataFrame({"dialog": item, "item": item, "worker": worker, "value": value}), dialogs


def coverage(scene: Scene, n_trials: int = N_TRIALS) -> tuple[float, float]:
    """Of each mean's interval, and of all the differences' intervals together."""
    rng = np.random.default_rng(0)
    means, families = [], []
    for _ in range(n_trials):
        result = compare(*simulate(scene, rng))
        means += [g.low <= TRUTH[g.name] <= g.high for g in result.groups]
        families.append(all(d.low <= TRUTH[d.a] - TRUTH[d.b] <= d.high for d in result.differences))
    return float(np.mean(means)), float(np.mean(families))


if __name__ == "__main__":
    print(f"{'':36}means  differences")
    for name, scene in SCENES.items():
        print(f"{name:36}" + "  ".join(f"{share:.1%}" for share in coverage(scene)), flush=True)
