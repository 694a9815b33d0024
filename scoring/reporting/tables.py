"""The report's tables, and their CSV and LaTeX."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dialjury.spreadsheets import as_csv
from scoring.reporting import latex
from scoring.stats.titles import TITLES

Card = dict[str, Any]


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
        cells = [self.columns, *(list(map(_text, row)) for row in self.rows)]
        return latex.table(self.name, self.caption, cells, self.is_number)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:z.2f}"
    return "–" if cell is None else f"{cell:,}" if isinstance(cell, int) else cell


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
