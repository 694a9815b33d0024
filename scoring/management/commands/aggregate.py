from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from django.core.management import CommandParser

from annotation.models import Study
from dialjury.errors import InputError
from dialjury.spreadsheets import as_csv
from scoring.management.answers import AnswersCommand, Questions
from scoring.results.gold_files import with_gold_file
from scoring.stats.consensus import METHODS, aggregate, fit
from scoring.stats.ratings import Ratings

COLUMNS = ["item", "label", "confidence", "n_answers", "is_tie", "is_decided"]
WORKER_COLUMNS = ["worker", "n_answers", "quality", "bias", "noise"]


class Command(AnswersCommand):
    help = "Each item's consensus, as CSV: item, label, confidence, n_answers, is_tie, is_decided."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--method", choices=METHODS, default="auto", help="default: auto")
        parser.add_argument(
            "--gold", type=Path, metavar="FILE", help="a table of item and label: known answers"
        )
        parser.add_argument(
            "--workers", action="store_true", help="each worker's quality, bias and noise instead"
        )

    def of_file(self, ratings: Ratings, options: dict[str, Any]) -> dict[str, Any]:
        if options["gold"]:
            ratings = with_gold_file(ratings, options["gold"])
        if options["workers"]:
            self.columns = WORKER_COLUMNS
            return {"workers": _records(_workers(ratings, options))}
        self.columns = COLUMNS
        table = aggregate(ratings, options["method"])
        if table["item"].str.fullmatch(r"[0-9]+").all():  # So that 2 comes before 10.
            table = table.sort_values("item", key=lambda item: item.str.len(), kind="stable")
        return {"items": _records(table)}

    def of_questions(self, results: dict[str, Any]) -> dict[str, Any]:
        self.columns = [*self.columns, "question"]
        [kind], parts = next(iter(results.values())), results.items()
        return {kind: [row | {"question": name} for name, r in parts for row in r[kind]]}

    def of_study(
        self, study: Study, questions: Questions, options: dict[str, Any]
    ) -> dict[str, Any]:
        if options["gold"]:
            raise InputError("--gold goes with a file. A study has its own gold items.")
        if options["workers"]:
            self.columns = [*WORKER_COLUMNS, "question"]
            tables = (_workers(r, options).assign(question=m.name) for m, r in questions)
            return {"workers": [row for t in tables for row in _records(t.astype({"worker": int}))]}
        self.columns = [*COLUMNS, "question"]
        keys, records = dict(study.items.values_list("pk", "key")), []
        for measure, ratings in questions:
            try:
                table = aggregate(ratings, options["method"])
            except InputError as error:
                raise InputError(f"{measure.name}: {error} Or pick a --question.") from None
            records += _records(table.assign(item=table["item"].map(keys), question=measure.name))
        return {"items": records}

    def show(self, result: Mapping[str, Any]) -> None:
        records = result.get("items") or result.get("workers", [])
        rows = chain([self.columns], (record.values() for record in records))
        self.stdout.write(as_csv(rows, line_end="\n"), ending="")


def _workers(ratings: Ratings, options: dict[str, Any]) -> pd.DataFrame:
    if options["method"] != "auto":
        raise InputError("The workers' figures come from the method 'auto'. Leave out --method.")
    return fit(ratings).workers


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    table = table.round(dict.fromkeys(("confidence", "quality", "bias", "noise"), 4))
    table = table.astype({name: int for name in ("is_tie", "is_decided") if name in table})
    if "bias" in table:
        table = table.astype(object).where(table.notna(), None)
    names, columns = list(table.columns), [table[name].tolist() for name in table.columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
