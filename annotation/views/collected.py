"""Upload answers that were collected elsewhere."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation.forms import AnswersForm
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role


@project_view(Role.REQUESTER)
def upload_answers(request: ProjectRequest) -> HttpResponse:
    data = (request.POST, request.FILES) if request.method == "POST" else ()
    form = AnswersForm(*data, project=request.project, initial=request.GET.dict())
    if not form.is_valid():
        return render(request, "studies/upload_answers.html", {"form": form})
    return redirect("job", request.project.slug, form.start(request.project).pk)


urlpatterns = [path("studies/import/", upload_answers, name="upload_answers")]
