from collections.abc import Mapping
from typing import Any

from django.core.management import CommandParser

from annotation.models.corpora import corpus_named
from annotation.models.studies import study_named
from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand
from dialjury.errors import InputError
from dialjury.jobs.queue import run_now
from hits.models import Batch
from hits.removal.deleting import Thing, deletion_job, holdings_of
from scoring.models import Run


class Command(ProjectCommand):
    help = "Delete a corpus, a study, a batch, a model or a whole project."

    def add_arguments(self, parser: CommandParser) -> None:
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("--corpus", metavar="NAME")
        what.add_argument("--study", metavar="NAME")
        what.add_argument("--batch", metavar="ID", type=int)
        what.add_argument("--model", metavar="ID", type=int)
        what.add_argument("--whole-project", action="store_true")
        parser.add_argument(
            "--confirm", default="", metavar="NAME", help="its name again, if it holds answers"
        )

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        thing = _chosen(project, options)
        counts = holdings_of(thing).counts
        done = run_now(**deletion_job(thing, options["confirm"]))
        self.stderr.write(done["summary"], style_func=str)
        return counts


def _chosen(project: Project, options: dict[str, Any]) -> Thing:
    if options["whole_project"]:
        return project
    if options["corpus"] is not None:
        return corpus_named(project, options["corpus"])
    if options["study"] is not None:
        return study_named(project, options["study"])
    found: Thing | None
    kind = "model" if options["batch"] is None else "batch"
    if kind == "batch":
        found = Batch.objects.filter(study__project=project, pk=options[kind]).first()
    else:
        found = Run.objects.filter(corpus__project=project, pk=options[kind]).first()
    if found is None:
        raise InputError(f"The project “{project}” has no {kind} “{options[kind]}”.")
    return found
