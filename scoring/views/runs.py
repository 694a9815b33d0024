"""Training a model, and reading how good it is. Every member may do both."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from django import forms
from django.core.files.storage import default_storage
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation.formats.files import File
from annotation.models import Corpus
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from scoring.estimators.registry import AUTO, EXTRAS, Entry, Setting, entries_for, entry_named
from scoring.estimators.targets import TARGETS, Target, target_named
from scoring.models import Run
from scoring.training import reports as run_reports
from scoring.training import start_training, use_run
from scoring.training.sources import Source, sources_of
from scoring.training.starting import QUEUE

PAGE_SIZE = 50


class TrainForm(forms.Form):
    """Each model's settings are fields named `MODEL.SETTING`; only the chosen model's count."""

    target = forms.CharField(widget=forms.HiddenInput)
    source = forms.CharField(widget=forms.HiddenInput, strip=False)
    model = forms.ChoiceField()
    retrains = forms.BooleanField(label="Retrain as new answers come", required=False, initial=True)

    def __init__(self, *args: Any, target: Target, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        entries = entries_for(target.name)
        named = {entry.name: _title_of(entry) for entry in entries if entry.name != AUTO}
        choices = {AUTO: "Automatic (recommended)"} | named
        self.entries = entries
        self.fields["model"] = forms.ChoiceField(choices=choices)
        for entry in entries:
            for setting in entry.settings:
                self.fields[f"{entry.name}.{setting.name}"] = _field_for(setting)

    def setting_groups(self) -> list[tuple[str, str, list[forms.BoundField]]]:
        """For each model that has settings: the choices that mean it, its title and its fields."""
        return [
            (
                f"{entry.name} {AUTO}" if entry is self.entries[0] else entry.name,
                entry.title,
                [self[f"{entry.name}.{setting.name}"] for setting in entry.settings],
            )
            for entry in self.entries
            if entry.settings
        ]

    def options(self) -> dict[str, Any]:
        data = self.cleaned_data
        entry = entry_named(data["model"], data["target"])
        given = {setting.name: data[f"{entry.name}.{setting.name}"] for setting in entry.settings}
        for setting in entry.settings:
            if setting.reader and (upload := given[setting.name]):
                given[setting.name] = setting.read(File.of(upload.name, upload.read()))
        return {
            **{name: data[name] for name in ("source", "model", "retrains")},
            "settings": {name: value for name, value in given.items() if value},
        }


def _title_of(entry: Entry) -> str:
    if entry.extra and not find_spec(EXTRAS[entry.extra]):
        return f"{entry.title} (needs the extra “{entry.extra}”)"
    return entry.title


def _field_for(setting: Setting) -> forms.Field:
    options: dict[str, Any] = {"label": setting.title, "required": False}
    if setting.reader:
        return forms.FileField(allow_empty_file=True, **options)
    if setting.kind is bool:
        return forms.ChoiceField(choices={"": "Default", "yes": "Yes", "no": "No"}, **options)
    return forms.CharField(**options)


@dataclass
class Offer:
    """Something that a corpus can teach."""

    target: Target
    source: Source
    form: TrainForm
    current: Run | None


@project_view(Role.RESEARCHER)
def train(request: ProjectRequest, pk: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus.objects.visible(), project=request.project, pk=pk)
    if request.method == "POST":
        target = target_named(request.POST.get("target", ""))
        form = TrainForm(request.POST, request.FILES, target=target)
        if not form.is_valid():
            raise InputError("Choose what to learn from, and a model from the list.")
        job = start_training(corpus, target.name, **form.options())
        return redirect("job", request.project.slug, job.pk)
    in_use = corpus.runs.current().select_related("study").defer("sections")
    current = {(run.target, run.source_name): run for run in in_use}
    offers: list[Offer] = []
    for target in TARGETS.values():
        for source in sources_of(corpus, target):
            initial = {"target": target.name, "source": source.name}
            form = TrainForm(initial=initial, target=target, auto_id=f"%s-{len(offers)}")
            run = current.get((target.name, source.name))
            offers.append(Offer(target, source, form, run))
    # A link from a study puts that study first.
    wanted = request.GET.get("source"), request.GET.get("target")
    offers.sort(key=lambda offer: (offer.source.name != wanted[0], offer.target.name != wanted[1]))
    return render(request, "runs/train.html", {"corpus": corpus, "offers": offers})


@project_view(Role.RESEARCHER)
def runs(request: ProjectRequest) -> HttpResponse:
    """Retrained versions that are no longer in use are listed on their model's page."""
    listed = (
        Run.objects.complete()
        .filter(Q(is_current=True) | Q(origin=None), corpus__project=request.project)
        .select_related("corpus", "study")
        .defer("sections")
        .order_by("-is_current", "-pk")
    )
    page = Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "rows": [(run, run_reports.figures(run)[0]) for run in page],
        "corpora": Corpus.objects.visible().filter(project=request.project).order_by("name"),
        "jobs": request.project.jobs.filter(queue=QUEUE, status__in=Job.ACTIVE).order_by("pk")[:5],
    }
    return render(request, "runs/list.html", context)


def _run(request: ProjectRequest, pk: int) -> Run:
    found = Run.objects.complete().select_related("corpus", "study")
    return get_object_or_404(found, corpus__project=request.project, pk=pk)


@project_view(Role.RESEARCHER)
def run_page(request: ProjectRequest, pk: int) -> HttpResponse:
    run = _run(request, pk)
    first = run.origin_id or run.pk
    versions = Run.objects.complete().filter(Q(pk=first) | Q(origin=first)).defer("sections")
    context = {
        "run": run,
        "figures": run_reports.figures(run),
        "beats_baseline": run_reports.beats_baseline(run),
        "sections": [run_reports.drawn(section) for section in run.sections],
        "versions": [(other, run_reports.figures(other)[0]) for other in versions.order_by("-pk")],
    }
    return render(request, "runs/run.html", context)


@project_view(Role.RESEARCHER)
@require_POST
def use(request: ProjectRequest, pk: int) -> HttpResponse:
    run = _run(request, pk)
    if run.is_current:
        return redirect("run", request.project.slug, run.pk)
    return redirect("job", request.project.slug, use_run(run).pk)


@project_view(Role.RESEARCHER)
def download(request: ProjectRequest, pk: int) -> HttpResponseBase:
    run = _run(request, pk)
    name = f"{run.target}-{run.pk}.skops"
    return FileResponse(default_storage.open(run.file), as_attachment=True, filename=name)


urlpatterns = [
    path("models/", runs, name="runs"),
    path("models/<int:pk>/", run_page, name="run"),
    path("models/<int:pk>/use/", use, name="use_run"),
    path("models/<int:pk>/download/", download, name="download_run"),
    path("corpora/<int:pk>/train/", train, name="train"),
]
