"""What `agreement` and `aggregate` share: answers from a file or from a study."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management import CommandParser

from annotation.formats.answers import read_answers
from annotation.formats.files import File
from annotation.management.layout import add_layout_arguments, layout_of
from annotation.models import Study
from annotation.models.studies import study_named
from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand
from dialjury.errors import InputError
from dialjury.typed import comma_list

if TYPE_CHECKING:
    from annotation.questionnaires import Measure
    from scoring.stats.ratings import Ratings

SCALES = ("nominal", "ordinal", "interval", "ratio")
Questions = Iterator[tuple["Measure", "Ratings"]]


class AnswersCommand(ProjectCommand):
    """Implement `of_file` and `of_study`."""

    def add_arguments(self, parser: CommandParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument(
            "file",
            nargs="?",
            type=Path,
            metavar="FILE",
            help="a table of item, worker and label, a wide one, or an MTurk result file",
        )
        source.add_argument("--study", metavar="NAME", help="use a study's counted answers")
        parser.add_argument("--scale", choices=SCALES, help="needed for a file of numbers")
        parser.add_argument("--question", metavar="NAME", help="only this one")
        add_layout_arguments(parser)
        parser.add_argument(
            "--levels",
            type=comma_list,
            default=[],
            metavar="A,B,…",
            help="a file's scale, from low",
        )
        parser.add_argument(
            "--off-scale",
            type=comma_list,
            default=[],
            metavar="A,B,…",
            help="a file's labels that are no rating, such as 'cannot tell'",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["file"] is None:
            super().handle(*args, **options)
            return
        from scoring.results.answer_files import ratings_by_question

        # A file needs no database, so none is opened or migrated.
        asked = [options["question"]] if options["question"] else []
        # One row an item has several answers only if its columns are raters.
        layout = layout_of(options, asked, unless_unclear="raters")
        sheet = read_answers(File.at(options["file"]), layout)
        found = ratings_by_question(
            sheet, level=options["scale"], levels=options["levels"], off_scale=options["off_scale"]
        )
        if len(sheet.table.columns) > 3:
            self.stderr.write(sheet.description, style_func=str)
        results = {name: self.of_file(ratings, options) for name, ratings in found.items()}
        is_single = len(results) == 1
        result = next(iter(results.values())) if is_single else self.of_questions(results)
        if options["json"]:
            self.stdout.write(json.dumps(result, allow_nan=False))
        else:
            (self.show_file if is_single else self.show)(result)

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        from scoring.results.answers import Answers

        if options["levels"] or options["off_scale"]:
            raise InputError("--levels and --off-scale go with a file. A study declares its own.")
        study = study_named(project, options["study"])
        answers = Answers(study)
        measures = answers.measures
        if name := options["question"]:
            if name not in measures:
                known = ", ".join(measures)
                raise InputError(f"“{study}” has no question “{name}” with a scale: {known}.")
            measures = {name: measures[name]}
        scaled = (replace(m, scale=options["scale"] or m.scale) for m in measures.values())
        return self.of_study(study, ((m, answers.ratings(m)) for m in scaled), options)

    def of_file(self, ratings: "Ratings", options: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def of_questions(self, results: dict[str, Any]) -> dict[str, Any]:
        """What `of_file` gave for each of several questions, in the form that a study's has."""
        return results

    def of_study(
        self, study: Study, questions: Questions, options: dict[str, Any]
    ) -> dict[str, Any]:
        raise NotImplementedError

    def show_file(self, result: Mapping[str, Any]) -> None:
        self.show(result)
