"""The parts of a model's page that take further fits: the learning curve and unseen systems."""

from collections import Counter
from itertools import compress

import numpy as np

from dialjury.errors import InputError
from scoring.estimators import explanation
from scoring.estimators.base import Columns, Estimator, Progress, concatenated, part_of
from scoring.estimators.metrics import Metrics, headline_of, metrics_of
from scoring.estimators.validation import Dataset, fit
from scoring.features.examples import Flags, Integers

SHARES = (0.125, 0.25, 0.5)
MIN_EXAMPLES = 20
MAX_SYSTEMS = 12
# All unseen systems' fits together take no more examples than this many fits to everything.
SYSTEM_FITS_PER_CURVE_FOLD = 2
# A doubling of the ratings that gained less than this is not worth repeating.
WORTHWHILE_GAIN = 0.01
TITLES = {"r2": "R²", "uar": "UAR", "rmse": "RMS error", "mae": "Mean error", "auc": "AUC"}


def learning_curve(
    estimator: Estimator,
    data: Dataset,
    folds: Integers,
    held_out: Columns,
    *,
    n_folds: int,
    seed: int,
    progress: Progress,
) -> list[explanation.Section]:
    """Fits to nested random shares of the groups, tested on the first `n_folds` folds."""
    title = "Is more rating worth it?"
    if not n_folds:
        return [explanation.text(title, "This model is too slow to refit to parts of its ratings.")]
    numbers = np.unique(folds[data.is_scored])[:n_folds]
    tested = [(folds == number) & data.is_scored for number in numbers]
    place = np.random.default_rng(seed).permutation(data.groups.max() + 1)[data.groups]
    points = []
    for done, share in enumerate(SHARES):
        chosen = place <= np.quantile(place[data.is_rated], share)
        splits = [(chosen & (folds != n), test) for n, test in zip(numbers, tested, strict=True)]
        step = part_of(progress, done / len(SHARES), (done + 1) / len(SHARES))
        if metrics := _refit(estimator, data, splits, step):
            size = np.mean([np.sum(train & data.is_rated) for train, _ in splits])
            points.append((round(size), metrics[headline_of(metrics)]))
    full = _held_out_metrics(data, held_out, np.any(tested, axis=0))
    name = headline_of(full)
    size = data.is_rated.sum() - np.mean([data.is_rated[folds == n].sum() for n in numbers])
    points = [point for point in [*points, (round(size), full[name])] if np.isfinite(point[1])]
    if len(points) < 2:
        return [explanation.text(title, "Yes: there are too few ratings to even draw a curve.")]
    gain = points[-1][1] - points[-2][1]
    verdict = "Probably" if gain >= WORTHWHILE_GAIN else "Perhaps not"
    note = (
        f"{verdict}: going from {points[-2][0]:,} to {points[-1][0]:,} rated {data.target.unit}s "
        f"changed {TITLES[name]} by {gain:+.2f}. Every point is tested on the same "
        f"{np.sum(tested):,} unseen {data.target.unit}s."
    )
    x_label = f"Rated {data.target.unit}s"
    return [explanation.lines(title, {TITLES[name]: points}, x_label, TITLES[name], note)]


def unseen_systems(
    estimator: Estimator, data: Dataset, held_out: Columns, *, n_folds: int, progress: Progress
) -> list[explanation.Section]:
    """Each system's error under a model that learned only from the other systems."""
    systems = np.array([example.dialog.get("system", "") for example in data.examples])
    names = [name for name, _ in Counter(systems[data.is_scored].tolist()).most_common() if name]
    if len(names) < 2:
        return []
    names, rows = names[:MAX_SYSTEMS], []
    allowed = SYSTEM_FITS_PER_CURVE_FOLD * n_folds * data.is_rated.sum()
    figure = "uar" if data.target.classes else "rmse"
    for done, name in enumerate(names):
        is_own = systems == name
        own = is_own & data.is_scored
        splits = [(~is_own, own)]
        if np.isin(data.groups[own], data.groups[~is_own]).any():
            # Callers who used several systems must still stay on one side.
            halves = (data.groups % 2 == 0, data.groups % 2 == 1)
            splits = [(~is_own & ~half, own & half) for half in halves if (own & half).any()]
        allowed -= sum(np.sum(train & data.is_rated) for train, _ in splits)
        step = part_of(progress, done / len(names), (done + 1) / len(names))
        unseen = _refit(estimator, data, splits, step) if allowed >= 0 else None
        row = [name, int(own.sum()), _held_out_metrics(data, held_out, own)[figure]]
        rows.append([*row, unseen[figure] if unseen else None])
    note = (
        f"{TITLES[figure]} in cross-validation, and when the model learned only from the other "
        "systems, as it would have to for a new one. A dash means too few ratings, or a refit "
        "that would take too long."
    )
    columns = ["System", f"{data.target.unit.capitalize()}s", "Seen", "Trained on the others"]
    return [explanation.table("Error per system", columns, rows, note)]


def _held_out_metrics(data: Dataset, held_out: Columns, among: Flags) -> Metrics:
    return metrics_of(data.y[among], {name: column[among] for name, column in held_out.items()})


def _refit(
    estimator: Estimator, data: Dataset, splits: list[tuple[Flags, Flags]], progress: Progress
) -> Metrics | None:
    """Figures over all the splits' test rows; None if a training side has too little to teach."""
    parts = []
    n_kinds = len(np.unique(data.y[data.is_rated])) if data.target.classes else 2
    for done, (train, test) in enumerate(splits):
        rated = train & data.is_rated
        is_varied = len(np.unique(data.y[rated])) >= n_kinds
        if rated.sum() < MIN_EXAMPLES or not is_varied or np.ptp(data.groups[rated]) == 0:
            return None
        step = part_of(progress, done / len(splits), (done + 1) / len(splits))
        step(0)
        try:
            fitted = fit(estimator, data, train, progress=step)
        except InputError:
            step(1)  # Raises again if the cause was that the run was cancelled.
            return None
        parts.append(fitted.predict_columns(list(compress(data.examples, test))))
    return metrics_of(np.concatenate([data.y[test] for _, test in splits]), concatenated(parts))
