"""ASR errors in barge-in turns, from the caller's habit of barging in.

Komatani, Kawahara and Okuno (2008). Like the paper, the regression and its tables speak of
correct recognition; the prediction is the opposite, an error.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.linear_model import LogisticRegression

from scoring.estimators import explanation
from scoring.estimators.base import Columns, Estimator
from scoring.estimators.folds import Integers, inner_splits
from scoring.features.barge_ins import history_of, whole_rates, window_features
from scoring.features.examples import Example, Floats

WINDOWS = (1, 2, 5, 10, 15, 20, 30, 40, 50, 70, 100)
FREQUENT_CALLS = 10
CONDITIONS = ("(i) rate", "(ii) rate and variance", "(iii) whole rate", "Majority")
N_CURVE_POINTS = 30


def barges_in(example: Example) -> bool:
    return example.dialog["turns"][example.turn or 0].get("barge_in", False)


class BargeInWindow(ClassifierMixin, Estimator):
    """Without a `window`, inner validation picks it. `variance` makes condition (i) into (ii)."""

    reads_history = True

    def __init__(
        self,
        window: int | None = None,
        variance: bool = True,
        min_calls: int = 1,
        random_state: int = 0,
    ) -> None:
        self.window = window
        self.variance = variance
        self.min_calls = min_calls
        self.random_state = random_state

    @property
    def scope(self) -> str:
        frequent = f" of callers with {self.min_calls} calls or more" if self.min_calls > 1 else ""
        return f"This model takes only barge-in turns{frequent}. "

    def covers(self, example: Example) -> bool:
        return barges_in(example) and history_of(example).n_calls >= self.min_calls

    def fit(self, X: Sequence[Example], y: Floats, groups: Integers | None = None) -> Self:
        is_right = 1 - np.asarray(y)
        windows = [self.window] if self.window else WINDOWS
        features = window_features(X, windows)[..., : 1 + self.variance]
        splits = inner_splits(groups, len(y), seed=self.random_state) if len(windows) > 1 else []
        best = max(range(len(windows)), key=lambda n: _merit(features[:, n], is_right, splits))
        self.window_, self.classes_ = windows[best], np.arange(2)
        self.means_, self.weights_ = _regression(features[:, best], is_right)
        return self

    def predict_proba(self, X: Sequence[Example]) -> Floats:
        features = window_features(X, [self.window_])[:, 0, : 1 + self.variance]
        right = _chance(features, self.means_, self.weights_)
        return np.column_stack([right, 1 - right])

    def predict(self, X: Sequence[Example]) -> NDArray[Any]:
        return self.predict_proba(X).argmax(axis=1)

    def predict_columns(self, X: Sequence[Example]) -> Columns:
        probabilities = self.predict_proba(X)
        return {"value": probabilities.argmax(axis=1), "probabilities": probabilities}

    def chosen(self) -> dict[str, Any]:
        return {} if self.window else {"window": self.window_}

    def explain(self) -> list[explanation.Section]:
        *slopes, intercept = self.weights_
        names = ("rate", "variance")
        terms = "".join(f" {a:+.2f} × {name}" for a, name in zip(slopes, names, strict=False))
        note = (
            f"The log-odds that a barge-in is recognised correctly are {intercept:.2f}{terms}, "
            f"over the caller's previous {self.window_} utterances. Other turns get no "
            "prediction."
        )
        return [explanation.text("The regression", note)]


def _regression(features: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The means, which stand in for a caller without a past, and the weights, intercept last."""
    is_known = ~np.isnan(features)
    means = np.nansum(features, axis=0) / is_known.sum(axis=0).clip(1)
    if not np.ptp(y):
        return means, np.append(np.zeros_like(means), 10 * (y[0] - 0.5))
    # The paper has no penalty. This slight one keeps the weights finite.
    model = LogisticRegression(C=1000, solver="newton-cholesky")
    model.fit(np.where(is_known, features, means), y)
    return means, np.append(model.coef_[0], model.intercept_)


def _chance(features: Floats, means: Floats, weights: Floats) -> Floats:
    return expit(np.where(np.isnan(features), means, features) @ weights[:-1] + weights[-1])


def _merit(
    features: Floats, y: Floats, splits: Sequence[tuple[Integers, Integers]]
) -> tuple[float, float]:
    """Held-out accuracy; then minus the squared error, for when all windows say the majority."""
    if not splits:
        return 0, 0
    chances = np.concatenate(
        [_chance(features[test], *_regression(features[train], y[train])) for train, test in splits]
    )
    truth = np.concatenate([y[test] for _, test in splits])
    return float(np.mean((chances > 0.5) == truth)), -float(np.mean((chances - truth) ** 2))


def report(
    examples: Sequence[Example], is_error: Floats, folds: Integers, decided: Floats
) -> list[explanation.Section]:
    """The paper's tables and figures for these rated user turns, beside a model's decisions.

    `decided` is NaN for a turn that the model does not cover.
    """
    is_barge_in = np.array([barges_in(example) for example in examples])
    if not is_barge_in.any():
        return []
    own = [example for example, is_own in zip(examples, is_barge_in, strict=True) if is_own]
    is_right, rates = 1 - is_error[is_barge_in], whole_rates(own)
    kinds = {"Heard to the end": ~is_barge_in, "Barged in on": is_barge_in}
    bands = (rates * 5 + 1e-9).astype(int)
    by_rate = {
        f"{n / 5:.1f} to {(n + 1) / 5:.1f}" if n < 5 else "1.0": bands == n for n in range(6)
    }
    return [
        _counts("ASR accuracy per barge-in", "Prompt", kinds, 1 - is_error),
        _counts("ASR accuracy of barge-ins per caller's rate", "Barge-in rate", by_rate, is_right),
        *_conditions(own, is_right, folds[is_barge_in], 1 - decided[is_barge_in]),
        *_callers_curve(examples),
    ]


def _counts(
    title: str, heading: str, parts: dict[str, NDArray[np.bool_]], is_right: Floats
) -> explanation.Section:
    rows: list[list[Any]] = []
    for name, members in (parts | {"Total": np.ones(len(is_right), dtype=bool)}).items():
        n, n_right = int(members.sum()), int(is_right[members].sum())
        rows.append([name, n_right, n - n_right, n, n_right / n if n else np.nan])
    return explanation.table(title, [heading, "Correct", "Incorrect", "Total", "Accuracy"], rows)


def _conditions(
    examples: Sequence[Example], is_right: Floats, folds: Integers, decided: Floats
) -> list[explanation.Section]:
    features, rates = window_features(examples, WINDOWS), whole_rates(examples)
    n_calls = np.array([history_of(example).n_calls for example in examples])
    rows: list[list[Any]] = []
    plots = []
    for who, fewest in (("all callers", 1), (f"over {FREQUENT_CALLS} calls", FREQUENT_CALLS + 1)):
        among = np.flatnonzero(n_calls >= fewest)
        y, own = is_right[among], folds[among]
        if len(numbers := np.unique(own)) < 2:
            continue
        splits = [(np.flatnonzero(own != n), np.flatnonzero(own == n)) for n in numbers]
        curves = [
            [_merit(features[among, column, :n], y, splits) for column in range(len(WINDOWS))]
            for n in (1, 2)
        ]
        flat = [_merit(rates[among, None], y, splits)[0], max(y.mean(), 1 - y.mean())]
        best = [f"{max(curve)[0]:.3f} (N={WINDOWS[curve.index(max(curve))]})" for curve in curves]
        is_decided = ~np.isnan(decided[among])
        hits = (decided[among] == y)[is_decided]
        figures = [f"{value:.3f}" for value in (*flat, hits.mean() if len(hits) else np.nan)]
        rows.append([who.capitalize(), len(y), *best, *figures])
        lines = [[accuracy for accuracy, _ in curve] for curve in curves]
        lines += [[value] * len(WINDOWS) for value in flat]
        series = {
            name: zip(WINDOWS, line, strict=True)
            for name, line in zip(CONDITIONS, lines, strict=True)
        }
        title = f"Accuracy against the window: {who}"
        plots.append(explanation.lines(title, series, "Window, N utterances", "Accuracy"))
    note = (
        "On barge-in turns, in the model's folds. As in the paper, (i) and (ii) show their best "
        "window, which flatters them. (iii) includes the caller's later utterances, so it is a "
        "baseline only."
    )
    columns = ["Callers", "Turns", *CONDITIONS, "This model"]
    title = "Accuracy under the paper's conditions"
    return [explanation.table(title, columns, rows, note), *plots] if rows else []


def _callers_curve(examples: Sequence[Example]) -> list[explanation.Section]:
    """f(x) = c − a·exp(−bx), by least squares, for the caller with the most utterances."""
    history = max(map(history_of, examples), key=lambda own: len(own.barge_ins))
    flags = np.frombuffer(history.barge_ins, dtype=np.uint8)
    if history.n_calls < 2 or len(flags) < N_CURVE_POINTS:
        return []
    ends = np.linspace(0, len(flags), N_CURVE_POINTS + 1)[1:].astype(int)
    x, rates = ends / len(flags), flags.cumsum()[ends - 1] / ends
    fits = []
    for b in np.geomspace(0.1, 100, 60):  # Given b, the rest is linear.
        design = np.column_stack([np.ones(len(x)), -np.exp(-b * x)])
        c, a = np.linalg.lstsq(design, rates)[0]
        fits.append((np.sum((design @ (c, a) - rates) ** 2), a, b, c))
    _, a, b, c = min(fits)
    series = {
        "Rate so far": zip(x, rates, strict=True),
        "Fitted": zip(x, c - a * np.exp(-b * x), strict=True),
    }
    note = (
        f"The caller who said most: {len(flags):,} utterances in {history.n_calls:,} calls. The "
        f"curve is c − a·exp(−bx), with a = {a:.2f}, b = {b:.2f} and c = {c:.2f}."
    )
    x_label = "Share of their utterances, x"
    return [explanation.lines("One caller over time", series, x_label, "Barge-in rate", note)]
