from django.contrib import messages
from django.core.paginator import Paginator
from django.forms import model_to_dict
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.jobs import queue
from dialjury.jobs.lookups import job_of, job_to_steer
from dialjury.jobs.models import Job


@project_view(Role.RESEARCHER)
def jobs(request: ProjectRequest) -> HttpResponse:
    newest_first = request.project.jobs.defer("arguments", "result").order_by("-pk")
    page = Paginator(newest_first, 50).get_page(request.GET.get("page"))
    return render(request, "jobs/list.html", {"page": page})


@project_view(Role.RESEARCHER)
def job_page(request: ProjectRequest, pk: int) -> HttpResponse:
    """Shows progress, and leads on to what the job made."""
    job = job_of(request, pk)
    if job.status == Job.Status.DONE and "url" in job.result and "stay" not in request.GET:
        if summary := job.result.get("summary"):
            messages.success(request, summary)
        return redirect(job.result["url"])
    return render(request, "jobs/job.html", {"job": job})


@project_view(Role.RESEARCHER)
def job_status(request: ProjectRequest, pk: int) -> HttpResponse:
    job = job_of(request, pk)
    return JsonResponse(model_to_dict(job, ["status", "n_done", "n_total", "message"]))


@project_view(Role.RESEARCHER)
@require_POST
def steer_job(request: ProjectRequest, pk: int) -> HttpResponse:
    job = job_to_steer(request, pk)
    if "retry" in request.POST:
        queue.retry(job)
    else:
        queue.cancel(job)
    return redirect("job", request.project.slug, pk)


urlpatterns = [
    path("jobs/", jobs, name="jobs"),
    path("jobs/<int:pk>/", job_page, name="job"),
    path("jobs/<int:pk>/status/", job_status, name="job_status"),
    path("jobs/<int:pk>/steer/", steer_job, name="steer_job"),
]
