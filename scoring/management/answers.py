"""What `agreement` and `aggregate` share: answers from a file or from a study."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management import CommandParser

from annotation.models import Study
from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand
from dialjury.errors import InputError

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
            "file", nargs="?", type=Path, metavar="FILE", help="a table of item, worker and label"
        )
        source.add_argument("--study", metavar="NAME", help="use a study's counted answers")
        parser.add_argument("--scale", choices=SCALES, help="needed for a file")
        parser.add_argument("--question", metavar="NAME", help="only this one of a study's")
        parser.add_argument(
            "--levels", type=_listed, default=[], metavar="A,B,…", help="a file's scale, from low"
        )
        parser.add_argument(
            "--off-scale",
            type=_listed,
            default=[],
            metavar="A,B,…",
            help="a file's labels that are no rating, such as 'cannot tell'",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["file"] is None:
            super().handle(*args, **options)
            return
        if options["question"]:
            raise InputError("--question goes with --study. A file holds one question.")
        if not options["scale"]:
            raise InputError(f"Say what the labels are with --scale: {', '.join(SCALES)}.")
        from scoring.answer_files import read_ratings

        # A file needs no database, so none is opened or migrated.
        ratings = read_ratings(
            options["file"],
            level=options["scale"],
            levels=options["levels"],
            off_scale=options["off_scale"],
        )
        result = self.of_file(ratings, options)
        if options["json"]:
            self.stdout.write(json.dumps(result, allow_nan=False))
        else:
            self.show_file(result)

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        from scoring.results import Answers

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

    def of_study(
        self, study: Study, questions: Questions, options: dict[str, Any]
    ) -> dict[str, Any]:
        raise NotImplementedError

    def show_file(self, result: Mapping[str, Any]) -> None:
        self.show(result)


def study_named(project: Project, name: str) -> Study:
    if study := project.studies.filter(name=name).first():
        return study
    known = ", ".join(project.studies.order_by("name").values_list("name", flat=True)[:30])
    raise InputError(f"There is no study “{name}”. Studies: {known or 'none yet'}.")


def _listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]
