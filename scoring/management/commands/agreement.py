from collections.abc import Mapping
from typing import Any

from django.core.management import CommandParser

from annotation.models import Study
from dialjury.errors import InputError
from scoring.management.answers import AnswersCommand, Questions
from scoring.stats.ratings import Ratings
from scoring.stats.report import WANTED_RELIABILITIES, agreement_report
from scoring.stats.titles import TITLES

LEFT_OUT = {
    "n_single_answer_items": "Items with a single answer, left out",
    "n_off_scale": "Answers off the scale, left out",
    "n_extra": "Answers sought only for unsure items, left out",
    "n_repeats": "Repeat answers, merged into the worker's most frequent",
}


class Command(AnswersCommand):
    help = "How far workers agree: alpha, kappas, Gwet's AC, the ICC, and the raters needed."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--pairs", action="store_true", help="each pair of workers' kappa too")
        parser.add_argument(
            "--reliability", type=float, metavar="R", help="how many raters reach it, such as 0.85"
        )

    def of_file(self, ratings: Ratings, options: dict[str, Any]) -> dict[str, Any]:
        return _report(ratings, options)

    def of_study(
        self, study: Study, questions: Questions, options: dict[str, Any]
    ) -> dict[str, Any]:
        return {
            measure.name: _report(ratings, options, weighted=measure.ordered)
            for measure, ratings in questions
        }

    def show(self, result: Mapping[str, Any]) -> None:
        for number, (name, report) in enumerate(result.items()):
            self.stdout.write("\n" * bool(number) + f"{name}: ", ending="")
            self.show_file(report)

    def show_file(self, result: Mapping[str, Any]) -> None:
        self.stdout.write(
            f"{result['n_answers']:,} answers on the {result['scale']} scale; "
            f"{result['n_items']:,} items have several."
        )
        self.table([_row(title, result[name]) for name, title in TITLES.items() if name in result])
        for name, title in LEFT_OUT.items():
            if result[name]:
                self.stdout.write(f"{title}: {result[name]:,}")
        if result["alpha"]["value"] is not None:
            self.stdout.write(result["meaning"])
        needed = [row for row in result["raters_needed"] if row["n_raters"]]
        if listed := ", ".join("{n_raters} for {reliability}".format_map(row) for row in needed):
            self.stdout.write(f"Answers that an item needs for a reliability: {listed}.")
        if pairs := result.get("pairs"):
            self.table([list(pairs[0]), *(list(pair.values()) for pair in pairs)])


def _report(ratings: Ratings, options: dict[str, Any], *, weighted: bool = False) -> dict[str, Any]:
    wanted = options["reliability"]
    if wanted is not None and not 0 < wanted < 1:
        raise InputError("--reliability is a number between 0 and 1, such as 0.8.")
    return agreement_report(
        ratings,
        weighted=weighted,
        max_pairs=None if options["pairs"] else 0,
        wanted=[wanted] if wanted else WANTED_RELIABILITIES,
    )


def _row(title: str, estimate: Mapping[str, Any]) -> list[Any]:
    if estimate["value"] is None:
        return [title, "undefined", estimate["reason"]]
    if estimate["low"] is None:
        return [title, estimate["value"], ""]
    return [title, estimate["value"], "95%: {low:.4f} to {high:.4f}".format_map(estimate)]
