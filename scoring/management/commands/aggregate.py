import csv
import io
from collections.abc import Mapping
from typing import Any

import pandas as pd
from django.core.management import CommandParser

from annotation.models import Study
from dialjury.errors import InputError
from scoring.exports.formulas import as_inert
from scoring.management.answers import AnswersCommand, Questions
from scoring.stats.consensus import METHODS
from scoring.stats.ratings import Ratings

COLUMNS = ["item", "label", "confidence", "n_answers", "is_tie"]


class Command(AnswersCommand):
    help = "Each item's consensus, as CSV: item, label, confidence, n_answers, is_tie."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--method", choices=METHODS, default="auto", help="default: auto")

    def of_file(self, ratings: Ratings, options: dict[str, Any]) -> dict[str, Any]:
        self.columns = COLUMNS
        table = METHODS[options["method"]](ratings)
        if table["item"].str.fullmatch(r"[0-9]+").all():  # So that 2 comes before 10.
            table = table.sort_values("item", key=lambda item: item.str.len(), kind="stable")
        return {"items": _records(table)}

    def of_questions(self, results: dict[str, Any]) -> dict[str, Any]:
        self.columns = [*self.columns, "question"]
        parts = results.items()
        return {"items": [row | {"question": name} for name, r in parts for row in r["items"]]}

    def of_study(
        self, study: Study, questions: Questions, options: dict[str, Any]
    ) -> dict[str, Any]:
        self.columns = [*COLUMNS, "question"]
        keys, records = dict(study.items.values_list("pk", "key")), []
        for measure, ratings in questions:
            try:
                table = METHODS[options["method"]](ratings)
            except InputError as error:
                raise InputError(f"{measure.name}: {error} Or pick a --question.") from None
            records += _records(table.assign(item=table["item"].map(keys), question=measure.name))
        return {"items": records}

    def show(self, result: Mapping[str, Any]) -> None:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(self.columns)
        writer.writerows(
            [as_inert(cell) if isinstance(cell, str) else cell for cell in record.values()]
            for record in result["items"]
        )
        self.stdout.write(text.getvalue(), ending="")


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    table = table.round({"confidence": 4}).astype({"is_tie": int})
    names, columns = list(table.columns), [table[name].tolist() for name in table.columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
