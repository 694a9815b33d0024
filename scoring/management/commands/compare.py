from collections.abc import Mapping
from typing import Any

from django.core.management import CommandParser

from annotation.models.corpora import corpus_named
from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand

_OPTIONS = ("source", "question", "by", "rated_only", "assume_random")


class Command(ProjectCommand):
    help = "Compare a corpus's systems: means, intervals, ranks and differences."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--corpus", required=True, metavar="NAME")
        parser.add_argument("--source", help="a study's name or `labels`, where there are several")
        parser.add_argument("--question", help="a question or label; default: satisfaction")
        parser.add_argument("--by", default="system", help="system, week, month or a field of meta")
        parser.add_argument("--rated-only", action="store_true", help="use no model's scores")
        parser.add_argument(
            "--assume-random", action="store_true", help="imported ratings are a random sample"
        )

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        from scoring.comparing.computing import compare_corpus  # It loads pandas and SciPy.

        corpus = corpus_named(project, options["corpus"])
        return compare_corpus(corpus, **{name: options[name] for name in _OPTIONS})

    def show(self, result: Mapping[str, Any]) -> None:
        simulated = " (simulated)" if result["simulated"] else ""
        self.stdout.write(f"{result['title']}, from {result['source']}{simulated}")
        for rows in filter(None, [result["systems"], result["differences"]]):
            self.stdout.write("")
            self.table([list(rows[0]), *(list(row.values()) for row in rows)])
        unrated = result["unrated"]
        if unrated["used"]:
            how = f"Model {unrated['model']} adds {unrated['dialogs']:,} unrated dialogs."
        else:
            how = f"Unrated dialogs are not used: {unrated['reason']}."
        self.stdout.write("\n".join(["", how, *result["notes"]]))
