from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.models.corpora import corpus_named
from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand
from scoring.exports.formats import FORMATS, TABLES, format_named
from scoring.exports.writing import export_corpus

MAX_LISTED = 20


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
            help="a file, a folder or a .zip; X.csv or X.parquet gets one table",
        )
        parser.add_argument(
            "--table",
            choices=TABLES,
            help="which one; default: ratings, answers with their dialogs",
        )
        parser.add_argument("--seed", type=int, default=0, help="of a dataset's splits; default: 0")
        parser.add_argument(
            "--real-ids", action="store_true", help="workers' and callers' ids, not pseudonyms"
        )

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        path = Path(options["output"]).expanduser()
        by_suffix = {format.suffix: name for name, format in FORMATS.items() if format.suffix}
        format = format_named(options["format"] or by_suffix.get(path.suffix.lower(), "jsonl"))
        corpus = corpus_named(project, options["corpus"])
        chosen = {name: options[name] for name in ("real_ids", "table", "seed")}
        return export_corpus(corpus, format, path, **chosen)

    def show(self, result: Mapping[str, Any]) -> None:
        counts = [(name, count) for name, count in result.items() if name != "files"]
        files = result["files"]
        if len(files) > MAX_LISTED:
            files = [f"{len(files):,} files in {Path(files[0]).parent}"]
        self.table([*counts, *(("wrote", file) for file in files)])
