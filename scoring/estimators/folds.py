"""Folds that keep a caller, or else a dialog, on one side."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.features.examples import Example, Integers

N_FOLDS = 5
N_TUNING_FOLDS = 3
N_STACKING_FOLDS = 4
MAX_TUNING_EXAMPLES = 10_000


def group_numbers(examples: Sequence[Example], *, by_caller: bool = True) -> Integers:
    """A number per example, shared by those of one caller; a dialog without one stands alone."""
    numbers: dict[object, int] = {}
    keys = (
        # Examples of one dialog share its dict, and a dialog needs no id.
        (by_caller and example.dialog.get("caller")) or id(example.dialog)
        for example in examples
    )
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)


def fold_numbers(
    groups: NDArray[Any],
    classes: NDArray[Any] | None = None,
    *,
    n_folds: int = N_FOLDS,
    seed: int = 0,
) -> Integers:
    """Each example's fold. Groups stay whole, and folds get like shares of each class.

    With fewer groups than `n_folds`, each group is a fold. This is StratifiedGroupKFold's idea
    at a cost that suits 100,000 groups: the largest group goes first, to the fold that has
    least of the group's rarest class.
    """
    group = np.unique(groups, return_inverse=True)[1]
    kind = np.zeros_like(group) if classes is None else np.unique(classes, return_inverse=True)[1]
    counts = np.zeros((group.max() + 1, kind.max() + 1))
    np.add.at(counts, (group, kind), 1)
    rarest = np.where(counts > 0, counts.sum(axis=0), np.inf).argmin(axis=1)
    shuffled = np.random.default_rng(seed).permutation(len(counts))
    order = shuffled[np.argsort(-counts.sum(axis=1)[shuffled], kind="stable")]
    held = np.zeros((min(n_folds, len(counts)), counts.shape[1]))
    folds = np.empty(len(counts), dtype=np.intp)
    for number in order:
        folds[number] = fold = np.lexsort((held.sum(axis=1), held[:, rarest[number]]))[0]
        held[fold] += counts[number]
    return folds[group]


def sampled_rows(n_examples: int, limit: int, *, seed: int) -> Integers:
    """All rows, or a random `limit` of them, in order."""
    return np.sort(np.random.default_rng(seed).permutation(n_examples)[:limit])


def stacking_folds(groups: Integers, classes: NDArray[Any] | None, *, seed: int) -> Integers:
    """Each example's fold, for opinions made without it; -1 for a lone example.

    Groups stay whole, unless there are too few of them to make the folds.
    """
    if len(np.unique(groups)) < N_STACKING_FOLDS:
        groups = np.arange(len(groups))
    if len(groups) == 1:
        return np.array([-1])
    return fold_numbers(groups, classes, n_folds=N_STACKING_FOLDS, seed=seed)


def inner_splits(
    groups: Integers | None, n_examples: int, *, seed: int = 0
) -> list[tuple[Integers, Integers]]:
    """Training and test rows for tuning, from a sample where there are very many.

    Groups stay whole, unless there is only one: then its examples are split.
    """
    groups = np.arange(n_examples) if groups is None or not np.ptp(groups) else groups
    rows = sampled_rows(n_examples, MAX_TUNING_EXAMPLES, seed=seed)
    folds = fold_numbers(groups[rows], n_folds=N_TUNING_FOLDS, seed=seed)
    numbers = np.unique(folds) if folds.any() else ()
    return [(rows[folds != number], rows[folds == number]) for number in numbers]
