"""The rows that a request's project may see, for pages and the API alike."""

from django.shortcuts import get_object_or_404

from annotation.lookups import keys_for
from dialjury.accounts.access import ProjectRequest
from scoring.models import Run


def run_of(request: ProjectRequest, pk: int) -> Run:
    runs = Run.objects.complete().select_related("corpus", "study")
    return get_object_or_404(runs, corpus__project=request.project, pk=pk)


def run_to_show(request: ProjectRequest, pk: int) -> Run:
    """With the ids in its list of the worst dialogs as this member may see them."""
    run = run_of(request, pk)
    listed = [dialog for section in run.sections for dialog in section.get("dialogs", ())]
    keys = keys_for(request, (dialog["pk"] for dialog in listed))
    for dialog in listed:
        dialog["key"] = keys.shown(dialog["key"], dialog["pk"])
    return run
