from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.models.studies import study_named
from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress
from scoring.reporting.document import report_files, report_html
from scoring.results.kept import current_results


class Command(ProjectCommand):
    help = "Write a study's report: one HTML file, with a methods paragraph and tables."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--study", required=True, metavar="NAME")
        parser.add_argument("--output", required=True, type=Path, metavar="PATH")
        parser.add_argument(
            "--tables", type=Path, metavar="FOLDER", help="also write each as CSV and LaTeX there"
        )

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        study = study_named(project, options["study"])
        results = current_results(study, Progress())
        if not results.summary["n_answers"]:
            raise InputError(f"No answers of “{study}” count yet, so there is nothing to report.")
        files = {options["output"]: report_html(study, results)}
        if folder := options["tables"]:
            files |= {folder / name: text for name, text in report_files(study, results).items()}
        for path, text in files.items():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                # Spreadsheets read a CSV file as UTF-8 only if it begins with the mark.
                path.write_bytes(text.encode("utf-8-sig" if path.suffix == ".csv" else "utf-8"))
            except OSError as error:
                raise InputError(f"Cannot write {path}: {error.strerror}.") from error
        return {"report": str(options["output"]), "files": len(files)}
