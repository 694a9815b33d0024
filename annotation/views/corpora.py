"""Corpora: their list, one's overview, and uploading. Requesters upload; every member reads."""

import re
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Paginator
from django.db.models import Count, Max, Q, QuerySet, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation import uploads
from annotation.formats.dialog import MAX_NAME_LENGTH
from annotation.formats.files import MB
from annotation.formats.registry import READERS
from annotation.formats.sources import MAX_BYTES
from annotation.importing.lifecycle import clean_corpus_name
from annotation.models import Corpus, Dialog, Study
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Project, Role
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from dialjury.jobs.queue import enqueue

IMPORT_JOB = "annotation.importing.jobs.import_upload"
_N_LISTED = 20
_SUFFIXES = re.compile(r"(\.[A-Za-z][A-Za-z0-9]{1,5}){1,2}$")


class UploadForm(forms.Form):
    name = forms.CharField(
        label="Corpus",
        required=False,
        max_length=MAX_NAME_LENGTH,
        help_text="A new name makes a corpus, and a known one adds to it. "
        "Left empty, it is the file’s name.",
        widget=forms.TextInput({"list": "corpus-names", "autocomplete": "off"}),
    )
    format = forms.ChoiceField(
        required=False,
        choices=[
            ("", "Recognise from the content"),
            *((r.name, r.title) for r in READERS.values()),
        ],
    )
    ask_first = forms.BooleanField(label="Preview a table’s columns first", required=False)

    def __init__(self, *args: Any, uploaded: list[UploadedFile], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.uploaded = uploaded

    def clean(self) -> None:
        if not self.uploaded:
            raise forms.ValidationError("Choose a file or a folder.")
        if sum(file.size or 0 for file in self.uploaded) > MAX_BYTES:
            raise forms.ValidationError(f"An upload takes at most {MAX_BYTES // 1024 // MB} GB.")
        stem = _SUFFIXES.sub("", str(self.uploaded[0].name))[:MAX_NAME_LENGTH]
        try:
            self.cleaned_data["name"] = clean_corpus_name(self.cleaned_data.get("name") or stem)
        except InputError as error:
            self.add_error("name", str(error))

    def start(self, project: Project, **mapping: Any) -> Job:
        arguments = {
            "project_id": project.pk,
            "name": self.cleaned_data["name"],
            "stored": uploads.store(self.uploaded),
            "format_name": self.cleaned_data["format"] or None,
            "mapping": mapping | {"ask_first": self.cleaned_data["ask_first"]},
        }
        return start_import(project, arguments)


def start_import(project: Project, arguments: dict[str, Any]) -> Job:
    title = f"Import into {arguments['name']}"
    return enqueue(IMPORT_JOB, project=project, title=title, arguments=arguments)


def counted_corpora(project: Project) -> QuerySet[Corpus]:
    complete = Q(imports__is_complete=True)
    listed = Corpus.objects.visible().filter(project=project)
    return listed.annotate(
        n_dialogs=Sum("imports__n_dialogs", filter=complete),
        n_turns=Sum("imports__n_turns", filter=complete),
        imported_at=Max("imports__created_at", filter=complete),
    )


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
    corpus = get_object_or_404(Corpus.objects.visible(), project=request.project, pk=pk)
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
