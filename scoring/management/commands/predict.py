from collections.abc import Mapping
from itertools import chain
from typing import Any

from django.core.management import CommandParser

from annotation.models.corpora import corpus_named
from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress
from dialjury.spreadsheets import as_csv
from scoring.estimators.targets import TARGETS
from scoring.models import Run
from scoring.training.predicting import Predicted, predictions_for


class Command(ProjectCommand):
    help = "Print a model's predictions for a corpus as CSV; out of fold for what it trained on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("model_id", metavar="MODEL_ID", type=int, help="as `train` printed it")
        parser.add_argument("--corpus", required=True, metavar="NAME")

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        runs = Run.objects.complete().filter(corpus__project=project)
        run = runs.filter(pk=options["model_id"]).first()
        if run is None:
            latest = ", ".join(map(str, runs.order_by("-pk").values_list("pk", flat=True)[:10]))
            hint = f"The latest are: {latest}." if latest else "Make one with `train`."
            raise InputError(f"This project has no model {options['model_id']}. {hint}")
        corpus, clips = corpus_named(project, options["corpus"]), {}
        if run.clips:
            from scoring.training.listening import listen_to  # It loads SciPy.

            clips = listen_to(corpus, Progress())
            counts = ", ".join(f"{n:,} {outcome}" for outcome, n in clips.items() if n)
            self.stderr.write(f"Clips: {counts or 'none'}.", str)
        rows = [
            {"dialog": key} | row.as_record(run.learns) for key, row in predictions_for(run, corpus)
        ]
        return {"id": run.pk, "target": run.target, "clips": clips or None, "predictions": rows}

    def show(self, result: Mapping[str, Any]) -> None:
        rows = result["predictions"]
        blank = Predicted(0, None, 0, None, False, None).as_record(TARGETS[result["target"]])
        header = rows[0] if rows else ["dialog", *blank]
        table = chain([header], (row.values() for row in rows))
        self.stdout.write(as_csv(table, line_end="\n"), ending="")
