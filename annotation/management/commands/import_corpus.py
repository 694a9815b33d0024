from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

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

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        for path in options["paths"]:
            if not Path(path).exists():
                raise InputError(f"There is no file or folder “{path}”.")
        result = run_now(
            "annotation.importing.jobs.import_paths",
            project=project,
            title=f"Import into {options['corpus']}",
            arguments={
                "project_id": project.pk,
                "name": options["corpus"],
                "paths": options["paths"],
                "format_name": options["format"],
            },
        )
        for line in [result["summary"], *(f"  ignored: {name}" for name in result["ignored"])]:
            self.stderr.write(line, style_func=str)
        return {name: result[name] for name in ("dialogs", "turns", "answers", "skipped")}
