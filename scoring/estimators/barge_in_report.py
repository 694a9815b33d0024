"""The tables and figures of Komatani, Kawahara and Okuno (2008), beside any model of ASR errors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.estimators import explanation
from scoring.estimators.barge_in import WINDOWS, barges_in, merit
from scoring.features.barge_ins import history_of, whole_rates, window_features
from scoring.features.examples import Example, Floats, Integers

FREQUENT_CALLS = 10
CONDITIONS = ("(i) rate", "(ii) rate and variance", "(iii) whole rate", "Majority")
N_CURVE_POINTS = 30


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
            [merit(features[among, column, :n], y, splits) for column in range(len(WINDOWS))]
            for n in (1, 2)
        ]
        flat = [merit(rates[among, None], y, splits)[0], max(y.mean(), 1 - y.mean())]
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
