from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from scoring.forms import LeastSureForm
from scoring.lookups import run_of
from scoring.training.least_sure import study_of_least_sure


@project_view(Role.REQUESTER)
def least_sure(request: ProjectRequest, pk: int) -> HttpResponse:
    run = run_of(request, pk)
    form = LeastSureForm(request.POST or None)
    if form.is_valid():
        study = study_of_least_sure(run, **form.cleaned_data)
        return redirect("study", request.project.slug, study.pk)
    return render(request, "runs/least_sure.html", {"run": run, "form": form})


urlpatterns = [path("models/<int:pk>/least-sure/", least_sure, name="least_sure")]
