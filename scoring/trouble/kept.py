"""Trouble spots for pages: worked out by a job, and kept until what they rest on changes."""

from hashlib import sha256

from django.db.models import OuterRef, Subquery

from annotation.models import Corpus
from dialjury.jobs.models import Job
from dialjury.jobs.queue import job_for
from scoring.estimators.targets import TARGETS
from scoring.models import Prediction
from scoring.models.trouble import TroubleReport
from scoring.training.sources import teaches
from scoring.trouble.kinds import KINDS

# Raise it when the method or the stored form changes: reports of another version are ignored.
VERSION = 1


def report_of(corpus: Corpus) -> tuple[TroubleReport | None, Job | None]:
    """The newest report, and, if it is behind or missing, the job that is on it."""
    report = TroubleReport.objects.filter(corpus=corpus, version=VERSION).first()
    if report and report.stamp == stamp_of(corpus):
        return report, None
    return report, start_counting(corpus)


def start_counting(corpus: Corpus, *, queue: str = "default") -> Job:
    return job_for(
        "scoring.trouble.counting.find_trouble",
        project=corpus.project,
        title=f"Find the trouble spots of {corpus.name}",
        arguments={"corpus_id": corpus.pk},
        queue=queue,
        key=f"trouble:{corpus.pk}",
    )


def stamp_of(corpus: Corpus) -> str:
    imports = corpus.imports.filter(is_complete=True).order_by("pk").values_list("pk", "n_dialogs")
    # Dialogs are scored in order, so the last one tells how far a model has got.
    scored = Prediction.objects.filter(run=OuterRef("pk")).order_by("-dialog_id")
    runs = corpus.runs.current().filter(target__in=KINDS).order_by("pk")
    models = runs.values_list("pk", Subquery(scored.values("dialog_id")[:1]))
    studies = [
        (study.pk, study.revision)
        for study in corpus.studies.filter(revision__gt=0).order_by("pk")
        if any(teaches(study, TARGETS[kind]) for kind in KINDS)
    ]
    return sha256(repr([list(imports), list(models), studies]).encode()).hexdigest()
