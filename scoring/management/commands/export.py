from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.models.corpora import corpus_named
from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand
from scoring.exports.formats import FORMATS, format_named
from scoring.exports.writing import export_corpus


class Command(ProjectCommand):
    help = "Export a corpus with every answer, the consensus and the models' predictions."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--corpus", required=True, metavar="NAME")
        parser.add_argument(
            "--format", help=f"{', '.join(FORMATS)}; default: by the output's suffix, else jsonl"
        )
        parser.add_argument(
            "--output",
            required=True,
            metavar="PATH",
            help="a file or a .zip; for tables also a folder, or X.csv with the others beside it",
        )
        parser.add_argument(
            "--real-ids", action="store_true", help="workers' and callers' ids, not pseudonyms"
        )

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        path = Path(options["output"]).expanduser()
        by_suffix = {format.suffix: name for name, format in FORMATS.items()}
        format = format_named(options["format"] or by_suffix.get(path.suffix.lower(), "jsonl"))
        corpus = corpus_named(project, options["corpus"])
        return export_corpus(corpus, format, path, real_ids=options["real_ids"])

    def show(self, result: Mapping[str, Any]) -> None:
        counts = [(name, count) for name, count in result.items() if name != "files"]
        self.table([*counts, *(("wrote", file) for file in result["files"])])
