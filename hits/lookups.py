"""The rows that a request's project may see, for pages and the API alike."""

from typing import cast

from django.shortcuts import get_object_or_404

from annotation.lookups import corpus_of, study_of
from dialjury.accounts.access import ProjectRequest
from hits.models import Batch
from hits.removal.deleting import Thing
from scoring.lookups import run_of


def batch_of(request: ProjectRequest, pk: int) -> Batch:
    batches = Batch.objects.select_related("study")
    return get_object_or_404(batches, pk=pk, study__project=request.project)


def thing_of(request: ProjectRequest, kind: str, pk: int) -> Thing:
    finders = {"corpus": corpus_of, "study": study_of, "batch": batch_of, "model": run_of}
    return cast(Thing, finders[kind](request, pk)) if kind in finders else request.project
