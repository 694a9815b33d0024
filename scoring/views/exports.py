from django.http import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path

from annotation.lookups import corpus_of
from annotation.models import Answer
from dialjury.accounts.access import ProjectRequest, project_view, require_role
from dialjury.accounts.models import Role
from scoring.attachments import attachment, stored_export
from scoring.exports import downloads
from scoring.exports.formats import FORMATS, format_named

N_RECENT = 10


@project_view(Role.RESEARCHER)
def exports(request: ProjectRequest, pk: int) -> HttpResponseBase:
    """Researchers export with pseudonyms; real ids take a requester."""
    corpus = corpus_of(request, pk)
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
    return stored_export(request, downloads.export_jobs(corpus_of(request, pk)), job)


urlpatterns = [
    path("corpora/<int:pk>/export/", exports, name="exports"),
    path("corpora/<int:pk>/export/<int:job>/", download_export, name="download_export"),
]
