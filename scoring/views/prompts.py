"""A corpus's commonest prompts and their DATE tags. Requesters add and remove patterns."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation.models import Corpus
from dialjury.accounts.access import ProjectRequest, project_view, require_role
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from scoring.features.date.scheme import DOMAINS, SPEECH_ACTS


class PatternForm(forms.Form):
    text = forms.CharField(
        label="Pattern",
        help_text="* or <name> is any words, (a|b) a choice, [a] optional, and <number>, <time>, "
        "<date> or <price> an entity. Case and punctuation do not count.",
    )
    speech_act = forms.ChoiceField(
        choices={"": "Choose"} | {act: act.replace("_", " ").capitalize() for act in SPEECH_ACTS}
    )
    domain = forms.ChoiceField(choices={"": "The act's usual one"} | DOMAINS, required=False)
    subtask = forms.CharField(required=False, help_text="Left empty, the words decide.")


@project_view(Role.RESEARCHER)
def prompts(request: ProjectRequest, pk: int) -> HttpResponse:
    from scoring.prompts import add_pattern, survey  # It compiles the entities' expressions.

    corpus = get_object_or_404(Corpus.objects.visible(), project=request.project, pk=pk)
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
