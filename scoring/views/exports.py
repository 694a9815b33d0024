from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation.models import Answer
from dialjury.accounts.access import ProjectRequest, project_view, require_role
from dialjury.accounts.models import Role
from dialjury.jobs.models import Job
from scoring.exports import downloads
from scoring.exports.formats import FORMATS, format_named

N_RECENT = 10


@project_view(Role.RESEARCHER)
def exports(request: ProjectRequest, pk: int) -> HttpResponseBase:
    """Researchers export with pseudonyms; real ids take a requester."""
    corpus = get_object_or_404(request.project.corpora.visible(), pk=pk)
    if request.method == "POST":
        format, real_ids = format_named(request.POST.get("format", "")), "real_ids" in request.POST
        if real_ids:
            require_role(request, Role.REQUESTER)
        if downloads.is_large(corpus):
            job = downloads.start_export(corpus, format, real_ids=real_ids)
            return redirect("job", request.project.slug, job.pk)
        file = downloads.open_export(corpus, format, real_ids=real_ids)
        return attachment(file, downloads.file_name(corpus, format))
    jobs = downloads.export_jobs(corpus)
    if request.role < Role.REQUESTER:
        jobs = jobs.filter(arguments__real_ids=False)
    context = {
        "corpus": corpus,
        "formats": FORMATS.values(),
        "n_dialogs": corpus.dialogs.visible().count(),
        "n_answers": Answer.objects.filter(study__corpus=corpus).count(),
        "studies": corpus.studies.order_by("name").only("name", "corpus"),
        "runs": corpus.runs.current().order_by("target").only("target", "corpus"),
        "jobs": jobs[:N_RECENT],
        "days_kept": downloads.KEPT_FOR.days,
    }
    return render(request, "exports/exports.html", context)


@project_view(Role.RESEARCHER)
def download_export(request: ProjectRequest, pk: int, job: int) -> HttpResponseBase:
    return stored_export(request, pk, job)


def stored_export(request: ProjectRequest, pk: int, job: int) -> FileResponse:
    corpus = get_object_or_404(request.project.corpora, pk=pk)
    done = get_object_or_404(downloads.export_jobs(corpus), pk=job, status=Job.Status.DONE)
    if done.arguments["real_ids"]:
        require_role(request, Role.REQUESTER)
    if not default_storage.exists(done.result["file"]):
        raise Http404
    return attachment(default_storage.open(done.result["file"]), done.result["name"])


def attachment(file: object, name: str) -> FileResponse:
    response = FileResponse(file, as_attachment=True, filename=name)
    response.block_size = 2**20  # The default of 4 kB makes a large download slow.
    response["Cache-Control"] = "private, no-store"
    return response


urlpatterns = [
    path("corpora/<int:pk>/export/", exports, name="exports"),
    path("corpora/<int:pk>/export/<int:job>/", download_export, name="download_export"),
]
