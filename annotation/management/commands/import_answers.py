from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.collected.storing import import_answers
from annotation.collected.values import KINDS
from annotation.formats.answers import read_answers
from annotation.formats.files import File
from annotation.library import questionnaire_for_command
from annotation.management.layout import add_layout_arguments, layout_of
from annotation.models.corpora import corpus_named
from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand


class Command(ProjectCommand):
    help = "Add answers from a long or wide table, or from an MTurk result file, to a study."
    creates_project = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH")
        parser.add_argument("--study", required=True, metavar="NAME", help="made if it is new")
        parser.add_argument("--corpus", metavar="NAME", help="the items are its dialogs or turns")
        parser.add_argument(
            "--questionnaire", metavar="NAME|FILE", help="default: worked out from the replies"
        )
        parser.add_argument(
            "--scale", choices=KINDS, default="", help="of numbers, without a questionnaire"
        )
        parser.add_argument(
            "--question",
            action="append",
            default=[],
            metavar="COLUMN",
            help="take only this one; may be repeated",
        )
        add_layout_arguments(parser)

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        corpus, questionnaire = options["corpus"], options["questionnaire"]
        result = import_answers(
            project,
            options["study"],
            read_answers(File.at(options["path"]), layout_of(options, options["question"])),
            corpus=corpus_named(project, corpus) if corpus else None,
            questionnaire=questionnaire_for_command(project, questionnaire)
            if questionnaire
            else None,
            scale=options["scale"],
        )
        self.stderr.write(result["summary"], style_func=str)
        return {name: result[name] for name in ("answers", "skipped")}
