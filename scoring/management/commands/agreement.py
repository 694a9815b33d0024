from collections.abc import Mapping
from typing import Any

from annotation.models import Study
from scoring.management.answers import AnswersCommand, Questions
from scoring.stats.ratings import Ratings
from scoring.stats.report import TITLES, agreement_report

LEFT_OUT = {
    "n_single_answer_items": "Items with a single answer, left out",
    "n_off_scale": "Answers off the scale, left out",
    "n_repeats": "Repeat answers, merged into the worker's most frequent",
}


class Command(AnswersCommand):
    help = "How far workers agree: Krippendorff's alpha, and Fleiss' and Cohen's kappa."

    def of_file(self, ratings: Ratings, options: dict[str, Any]) -> dict[str, Any]:
        return agreement_report(ratings)

    def of_study(
        self, study: Study, questions: Questions, options: dict[str, Any]
    ) -> dict[str, Any]:
        return {
            measure.name: agreement_report(ratings, weighted=measure.ordered)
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


def _row(title: str, estimate: Mapping[str, Any]) -> list[Any]:
    if estimate["value"] is None:
        return [title, "undefined", estimate["reason"]]
    if estimate["low"] is None:
        return [title, estimate["value"], ""]
    return [title, estimate["value"], "95%: {low:.4f} to {high:.4f}".format_map(estimate)]
