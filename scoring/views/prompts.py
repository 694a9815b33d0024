"""A corpus's commonest prompts and their DATE tags. Requesters add and remove patterns."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation.lookups import corpus_of
from dialjury.accounts.access import ProjectRequest, project_view, require_role
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from scoring.forms import PatternForm


@project_view(Role.RESEARCHER)
def prompts(request: ProjectRequest, pk: int) -> HttpResponse:
    from scoring.prompts import add_pattern, survey  # It compiles the entities' expressions.

    corpus = corpus_of(request, pk)
    form = PatternForm(initial={"text": request.GET.get("pattern", "")})
    own = request.project.prompt_patterns
    if request.method == "POST":
        require_role(request, Role.REQUESTER)
        if "remove" in request.POST:
            own.filter(text=request.POST["remove"].replace("\0", "")).delete()
            return redirect("prompts", request.project.slug, pk)
        form = PatternForm(request.POST)
        if form.is_valid():
            try:
                add_pattern(request.project, **form.cleaned_data)
            except InputError as error:
                form.add_error(None, str(error))
            else:
                messages.success(request, "Saved. Models use it from their next training.")
                return redirect("prompts", request.project.slug, pk)
    found = survey(corpus)
    context: dict[str, Any] = {"corpus": corpus, "survey": found, "form": form}
    context["percent"] = {stage: 100 * share for stage, share in found.coverage.items()}
    context["own"] = own.order_by("-pk")
    return render(request, "runs/prompts.html", context, status=400 if form.errors else 200)


urlpatterns = [path("corpora/<int:pk>/prompts/", prompts, name="prompts")]
