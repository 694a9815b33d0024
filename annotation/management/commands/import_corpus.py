from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.formats.dates import DATE_ORDERS
from annotation.formats.mapping import ROLES, SHARED_ROLES, SIDES
from annotation.formats.mapping import Mapping as ColumnMapping
from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand
from dialjury.errors import InputError
from dialjury.jobs.queue import run_now


class Command(ProjectCommand):
    help = "Add dialogs from files, folders, zips or tarballs to a corpus."
    creates_project = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH")
        parser.add_argument("--corpus", required=True, metavar="NAME", help="made if it is new")
        parser.add_argument("--format", metavar="F", help="default: recognised from the content")
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            metavar="NAME=ROLE",
            help=f"what a table's column holds: {', '.join(ROLES | SHARED_ROLES)}",
        )
        parser.add_argument(
            "--speaker",
            action="append",
            default=[],
            metavar="NAME=SIDE",
            help=f"who a speaker is: {', '.join(SIDES)}",
        )
        parser.add_argument(
            "--gap",
            type=float,
            metavar="MINUTES",
            help="cut a log without dialog ids where a caller is silent for longer",
        )
        parser.add_argument("--dates", choices=DATE_ORDERS, help="how to read 03/04/2026")

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        for path in options["paths"]:
            if not Path(path).exists():
                raise InputError(f"There is no file or folder “{path}”.")
        columns, speakers = (
            _pairs(options["column"], ROLES | SHARED_ROLES),
            _pairs(options["speaker"], SIDES),
        )
        mapping = ColumnMapping(columns, speakers, options["gap"], options["dates"] or "")
        result = run_now(
            "annotation.importing.jobs.import_paths",
            project=project,
            title=f"Import into {options['corpus']}",
            arguments={
                "project_id": project.pk,
                "name": options["corpus"],
                "paths": options["paths"],
                "format_name": options["format"],
                "mapping": asdict(mapping),
            },
        )
        for line in [result["summary"], *(f"  ignored: {name}" for name in result["ignored"])]:
            self.stderr.write(line, style_func=str)
        return {name: result[name] for name in ("dialogs", "turns", "answers", "skipped")}


def _pairs(given: list[str], meanings: Mapping[str, str]) -> dict[str, str]:
    pairs = {}
    for text in given:
        name, _, meaning = (part.strip() for part in text.rpartition("="))
        if meaning.lower() not in meanings and name.lower() in meanings:  # The other way round.
            name, meaning = meaning, name
        if not name:
            raise InputError(f"“{text}” should be a name, “=” and one of: {', '.join(meanings)}.")
        pairs[name] = meaning.lower()
    return pairs
