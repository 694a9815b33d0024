from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from scoring.models import Run
from scoring.training.least_sure import MAX_ITEMS, study_of_least_sure


class LeastSureForm(forms.Form):
    n_items = forms.IntegerField(label="Items", initial=100, min_value=1, max_value=MAX_ITEMS)
    name = forms.CharField(label="Name of the study", required=False, help_text="Optional.")


@project_view(Role.REQUESTER)
def least_sure(request: ProjectRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Run.objects.complete(), pk=pk, corpus__project=request.project)
    form = LeastSureForm(request.POST or None)
    if form.is_valid():
        study = study_of_least_sure(run, **form.cleaned_data)
        return redirect("study", request.project.slug, study.pk)
    return render(request, "runs/least_sure.html", {"run": run, "form": form})


urlpatterns = [path("models/<int:pk>/least-sure/", least_sure, name="least_sure")]
