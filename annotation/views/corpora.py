"""Corpora: their list, one's overview, and uploading. Requesters upload; every member reads."""

from django.core.paginator import Paginator
from django.db.models import Count, Sum
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from annotation.formats.sources import MAX_BYTES
from annotation.forms import IMPORT_JOB, UploadForm
from annotation.lookups import corpus_of, counted_corpora
from annotation.models import Corpus, Dialog, Study
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.jobs.models import Job

_N_LISTED = 20


@project_view(Role.RESEARCHER)
def corpora(request: ProjectRequest) -> HttpResponse:
    counted = counted_corpora(request.project)
    context = {
        "page": Paginator(counted.order_by("-pk"), 50).get_page(request.GET.get("page")),
        "running": request.project.jobs.filter(function=IMPORT_JOB, status__in=Job.ACTIVE),
    }
    return render(request, "corpora/list.html", context)


@project_view(Role.RESEARCHER)
def overview(request: ProjectRequest, pk: int) -> HttpResponse:
    corpus = corpus_of(request, pk)
    dialogs = Dialog.objects.visible().filter(corpus=corpus)
    systems = list(
        dialogs.values("system")
        .annotate(n_dialogs=Count("*"), n_turns_in_all=Sum("n_turns"))
        .order_by("-n_dialogs", "system")
    )
    imports = corpus.imports.filter(is_complete=True).order_by("-pk")
    studies = list(Study.objects.filter(corpus=corpus).order_by("-pk")[:_N_LISTED])
    context = {
        "corpus": corpus,
        "n_dialogs": sum(row["n_dialogs"] for row in systems),
        "n_turns": sum(row["n_turns_in_all"] for row in systems),
        "n_systems": sum(1 for row in systems if row["system"]),
        "n_answers": imports.aggregate(n=Sum("n_answers"))["n"],
        "systems": [
            row | {"mean_turns": row["n_turns_in_all"] / row["n_dialogs"]}
            for row in systems[:_N_LISTED]
        ],
        "label_names": sorted(set().union(*imports.values_list("label_names", flat=True))),
        "studies": studies,
        "has_answers": any(study.revision for study in studies),
        "imports": Paginator(imports, _N_LISTED).get_page(request.GET.get("page")),
    }
    return render(request, "corpora/overview.html", context)


@project_view(Role.REQUESTER)
def upload(request: ProjectRequest) -> HttpResponse:
    form = UploadForm(
        request.POST if request.method == "POST" else None,
        uploaded=request.FILES.getlist("files"),
        initial={"name": request.GET.get("corpus", "")},
    )
    if form.is_valid():
        return redirect("job", request.project.slug, form.start(request.project).pk)
    known = Corpus.objects.visible().filter(project=request.project).order_by("name")
    context = {"form": form, "known": known, "max_bytes": MAX_BYTES}
    return render(request, "corpora/upload.html", context)


urlpatterns = [
    path("corpora/", corpora, name="corpora"),
    path("corpora/upload/", upload, name="upload"),
    path("corpora/<int:pk>/", overview, name="corpus"),
]
