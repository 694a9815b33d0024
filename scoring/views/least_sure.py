from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.jobs.models import Job
from scoring.forms import LeastSureForm
from scoring.lookups import run_of
from scoring.training.least_sure import start_least_sure


@project_view(Role.REQUESTER)
def least_sure(request: ProjectRequest, pk: int) -> HttpResponse:
    run = run_of(request, pk)
    form = LeastSureForm(request.POST or None)
    if form.is_valid():
        made = start_least_sure(run, **form.cleaned_data)
        return redirect("job" if isinstance(made, Job) else "study", request.project.slug, made.pk)
    return render(request, "runs/least_sure.html", {"run": run, "form": form})


urlpatterns = [path("models/<int:pk>/least-sure/", least_sure, name="least_sure")]
