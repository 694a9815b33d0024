from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from annotation.models.corpora import corpus_named
from annotation.models.studies import study_named
from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand
from dialjury.errors import InputError
from scoring.exports.formats import FORMATS, TABLES, format_named
from scoring.exports.writing import export_corpus, export_study

MAX_LISTED = 20


class Command(ProjectCommand):
    help = "Export a corpus with every answer, the consensus and the models' predictions."

    def add_arguments(self, parser: CommandParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("--corpus", metavar="NAME")
        source.add_argument(
            "--study", metavar="NAME", help="only its answers, as one table; it needs no corpus"
        )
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
        if options["study"]:
            if options["table"]:
                raise InputError("A study exports its answers. For its consensus, use `aggregate`.")
            study = study_named(project, options["study"])
            return export_study(study, format, path, real_ids=options["real_ids"])
        corpus = corpus_named(project, options["corpus"])
        chosen = {name: options[name] for name in ("real_ids", "table", "seed")}
        return export_corpus(corpus, format, path, **chosen)

    def show(self, result: Mapping[str, Any]) -> None:
        counts = [(name, count) for name, count in result.items() if name != "files"]
        files = result["files"]
        if len(files) > MAX_LISTED:
            files = [f"{len(files):,} files in {Path(files[0]).parent}"]
        self.table([*counts, *(("wrote", file) for file in files)])
