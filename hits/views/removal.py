"""Deleting things and erasing people. Only owners may."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from hits.lookups import thing_of
from hits.removal.deleting import holdings_of, start_deleting
from hits.removal.erasing import find_person, start_erasing

_BASES = {"corpus": "corpus_base.html", "study": "study_base.html", "batch": "hits/batch_base.html"}


@project_view(Role.OWNER)
def remove(request: ProjectRequest, kind: str, pk: int = 0) -> HttpResponse:
    thing = thing_of(request, kind, pk)
    if request.method == "POST":
        job = start_deleting(thing, request.POST.get("typed", ""))
        if kind != "project":
            return redirect("job", request.project.slug, job.pk)
        messages.success(request, f"The project “{request.project}” is being deleted.")
        return redirect("home")
    context = {"kind": kind, "holdings": holdings_of(thing), "base": _BASES.get(kind, "base.html")}
    return render(request, "removal/delete.html", context | {kind: thing})


@project_view(Role.OWNER)
def erase(request: ProjectRequest) -> HttpResponse:
    """Even the search is a POST, which keeps the person's id out of addresses and logs."""
    given = {name: request.POST.get(name, "") for name in ("kind", "name", "channel")}
    context: dict[str, object] = dict(given)
    if request.method == "POST":
        try:
            person = context["person"] = find_person(request.project, **given)
            if "typed" in request.POST:
                job = start_erasing(person, request.POST["typed"])
                return redirect("job", request.project.slug, job.pk)
        except InputError as error:
            context["error"] = str(error)
    return render(request, "removal/erase.html", context)


urlpatterns = [
    path("members/erase/", erase, name="erase"),
    path("members/remove-project/", remove, {"kind": "project"}, name="remove_project"),
    path("corpora/<int:pk>/remove/", remove, {"kind": "corpus"}, name="remove_corpus"),
    path("studies/<int:pk>/remove/", remove, {"kind": "study"}, name="remove_study"),
    path("batches/<int:pk>/remove/", remove, {"kind": "batch"}, name="remove_batch"),
    path("models/<int:pk>/remove/", remove, {"kind": "model"}, name="remove_model"),
]
