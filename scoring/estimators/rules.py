"""Readable rules for a yes or no, after RIPPER (Cohen, 1995), and a ranking of features."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr
from sklearn.base import BaseEstimator

from scoring.features.examples import Flags, Floats, Integers

Condition = tuple[int, bool, float]  # A column, whether it is above or at most, and the threshold.
N_CUTS = 8
MAX_RULES = 12
MAX_CONDITIONS = 4
MAX_FAILURES = 3
MIN_COVERED = 4


def in_words(condition: Condition, title: str) -> str:
    """`title` is that of the condition's column."""
    _, is_above, threshold = condition
    return f"{title} {'>' if is_above else '≤'} {threshold:g}"


def _holds(matrix: Floats, condition: Condition) -> Flags:
    """Never of a value that was not logged."""
    column, is_above, threshold = condition
    return matrix[:, column] > threshold if is_above else matrix[:, column] <= threshold


def _candidates(matrix: Floats) -> tuple[list[Condition], NDArray[np.float32]]:
    """Conditions at each column's quantiles, and a row for each: 1 where it holds."""
    conditions: list[Condition] = []
    for column, values in enumerate(matrix.T):
        logged = np.sort(values[~np.isnan(values)])
        cuts = np.unique(logged[:: len(logged) // N_CUTS + 1])
        rounded = dict.fromkeys(float(f"{cut:.3g}") for cut in cuts if cut < logged[-1])
        conditions += [(column, side, cut) for cut in rounded for side in (True, False)]
    held = np.array([_holds(matrix, condition) for condition in conditions], dtype=np.float32)
    return conditions, held.reshape(len(conditions), len(matrix))


def information_gains(matrix: Floats, y: Floats) -> Floats:
    """Per column, the share of y's entropy that its best single threshold removes."""

    def entropy(n_yes: Floats, n: Floats) -> Floats:
        return entr(n_yes) + entr(n - n_yes) - entr(n)

    conditions, held = _candidates(matrix)
    n, n_yes = held.sum(axis=1, dtype=float), (held @ y.astype(np.float32)).astype(float)
    left = entropy(n_yes, n) + entropy(y.sum() - n_yes, len(y) - n)
    gains, whole = np.zeros(matrix.shape[1]), entropy(y.sum(), np.array(len(y))) or 1
    np.maximum.at(gains, np.array([c[0] for c in conditions], dtype=int), 1 - left / whole)
    return gains


class RuleList(BaseEstimator):
    """The first rule that holds gives the probability. The rules describe the yeses.

    Each is grown on two thirds of what is still uncovered and pruned on the rest. Both classes
    weigh the same, so a rule stays if a yes is likelier under it than overall.
    """

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, matrix: Floats, y: Floats) -> Self:
        conditions, held = _candidates(matrix)
        random, share = np.random.default_rng(self.random_state), y.mean()
        weights = np.column_stack([y * (1 - share), (1 - y) * share]).astype(np.float32)
        self.rules_: list[list[Condition]] = []
        is_open, n_failures = np.ones(len(y), dtype=bool), 0
        while conditions and len(self.rules_) < MAX_RULES and n_failures < MAX_FAILURES:
            grows = random.random(len(y)) < 2 / 3
            rule = _grown(held, weights, is_open & grows)
            if rule := _pruned(rule, held, weights, is_open & ~grows):
                self.rules_.append([conditions[number] for number in rule])
                is_open &= ~held[rule].all(axis=0)
            else:
                n_failures += 1
        first, size = self._first_rule(matrix), len(self.rules_) + 1
        self.n_covered_ = np.bincount(first, minlength=size)
        self.probabilities_ = (np.bincount(first, y, size) + share) / (self.n_covered_ + 1)
        return self

    def _first_rule(self, matrix: Floats) -> Integers:
        covers = [np.all([_holds(matrix, c) for c in rule], axis=0) for rule in self.rules_]
        return np.argmax([*covers, np.ones(len(matrix), dtype=bool)], axis=0)

    def predict(self, matrix: Floats) -> Floats:
        """The probability of yes."""
        return self.probabilities_[self._first_rule(matrix)]


def _grown(held: NDArray[np.float32], weights: NDArray[np.float32], rows: Flags) -> list[int]:
    """Adds the condition with the highest FOIL gain, for as long as one gains."""
    rule: list[int] = []
    while len(rule) < MAX_CONDITIONS and weights[rows].sum(axis=0).all():
        all_yes, all_no = weights[rows].sum(axis=0)
        yes, no, n = (held @ (np.column_stack([weights, rows]) * rows[:, None])).T
        gains = yes * np.log((yes + 1e-9) / (yes + no + 1e-9) * (all_yes + all_no) / all_yes)
        gains[n < MIN_COVERED] = 0
        if gains.max() < 1e-3:
            break
        rule.append(int(gains.argmax()))
        rows = rows & (held[rule[-1]] > 0)
    return rule


def _pruned(
    rule: list[int], held: NDArray[np.float32], weights: NDArray[np.float32], rows: Flags
) -> list[int]:
    """The beginning of the rule that is clearest on these rows; empty if none beats chance."""
    margins = (weights[:, 0] - weights[:, 1]) * rows
    covered = held[rule].cumprod(axis=0)
    z_scores = covered @ margins / np.sqrt(covered @ margins**2 + 1e-9)
    return rule[: z_scores.argmax() + 1] if rule and z_scores.max() > 1 else []
