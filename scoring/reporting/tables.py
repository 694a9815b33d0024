"""The report's tables, and their CSV and LaTeX."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dialjury.spreadsheets import as_csv
from scoring.stats.titles import TITLES

Card = dict[str, Any]
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
}


@dataclass(frozen=True)
class Table:
    """A cell is text, a number, or None where the figure is undefined."""

    name: str
    caption: str
    columns: list[str]
    rows: list[list[Any]]

    @property
    def is_number(self) -> list[bool]:
        return [
            not any(isinstance(c, str) for c in cells) for cells in zip(*self.rows, strict=True)
        ]

    def heads(self) -> list[tuple[str, bool]]:
        return list(zip(self.columns, self.is_number, strict=True))

    def shown(self) -> list[list[tuple[str, bool]]]:
        is_number = self.is_number
        return [list(zip(map(_text, row), is_number, strict=True)) for row in self.rows]

    def csv(self) -> str:
        return as_csv([self.columns, *self.rows])

    def latex(self) -> str:
        """For the booktabs package."""

        def line(cells: list[Any]) -> str:
            return " & ".join(map(_latex_cell, cells)) + r" \\"

        alignment = "".join("r" if is_number else "l" for is_number in self.is_number)
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{as_latex(self.caption)}}}",
            rf"\label{{tab:{self.name}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            line(self.columns),
            r"\midrule",
            *map(line, self.rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def as_latex(text: str) -> str:
    return re.sub(r"\s+", " ", text).translate(str.maketrans(_LATEX))


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:z.2f}"
    return "–" if cell is None else f"{cell:,}" if isinstance(cell, int) else cell


def _latex_cell(cell: Any) -> str:
    text = as_latex(_text(cell))
    if isinstance(cell, int | float):
        return text.replace("-", "$-$")
    # After a row's end, these would be read as its options.
    return f"{{}}{text}" if text.lstrip().startswith(("[", "*")) else text


def tables_of(cards: list[Card]) -> list[Table]:
    interval = ["95% low", "95% high"]
    layouts = [
        (
            "overview",
            "Answers, and their agreement as Krippendorff's alpha",
            ["Scale", "Items", "Answers", "Mean", "Alpha", *interval],
            _overview,
        ),
        ("agreement", "Other agreement statistics", ["Statistic", "Value", *interval], _agreement),
        (
            "reliability",
            "Reliability of the mean of several answers",
            ["Answers", "Reliability", *interval],
            _reliability,
        ),
        (
            "raters",
            "Answers that an item needs",
            ["Wanted reliability", "Answers", *interval],
            _raters,
        ),
        (
            "distribution",
            "Answers, and items by their consensus",
            ["Label", "Answers", "Items"],
            _distribution,
        ),
        (
            "pairs",
            "Cohen's kappa of the pairs of workers who share most items",
            ["Workers", "Items", "Plain", "Linear", "Quadratic"],
            _pairs,
        ),
    ]
    tables = [
        Table(
            name,
            caption,
            ["Question", *columns],
            [[card["measure"].title, *row] for card in cards for row in rows(card)],
        )
        for name, caption, columns, rows in layouts
    ]
    return [table for table in tables if table.rows]


def _ends(estimate: dict[str, Any]) -> list[Any]:
    return [estimate["value"], estimate["low"], estimate["high"]]


def _overview(card: Card) -> Iterator[list[Any]]:
    found = card["agreement"]
    n_items = found["n_items"] + found["n_single_answer_items"]
    yield [found["scale"], n_items, found["n_answers"], card["mean"], *_ends(found["alpha"])]


def _agreement(card: Card) -> Iterator[list[Any]]:
    return ([row["title"], *_ends(row)] for row in card["others"] if row["value"] is not None)


def _reliability(card: Card) -> Iterator[list[Any]]:
    rows = card["agreement"]["reliability_of_mean"]
    return ([row["n_raters"], *_ends(row)] for row in rows if row["value"] is not None)


def _raters(card: Card) -> Iterator[list[Any]]:
    for row in card["agreement"]["raters_needed"]:
        if row["n_raters"]:
            yield [row["reliability"], row["n_raters"], row["low"], row["high"]]


def _distribution(card: Card) -> Iterator[list[Any]]:
    return ([row["label"], row["n_answers"], row.get("n_items")] for row in card["distribution"])


def _pairs(card: Card) -> Iterator[list[Any]]:
    """Workers go by our own numbers, which mean nothing outside the project."""
    kappas = [name for name in TITLES if name.startswith("cohen_kappa")]
    for pair in card["agreement"]["pairs"][:5]:
        yield [
            f"{pair['worker_a']} and {pair['worker_b']}",
            pair["n_items"],
            *map(pair.get, kappas),
        ]
