"""Training a model, and reading how good it is. Every member may do both."""

from dataclasses import dataclass

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation.lookups import corpus_of
from annotation.models import Corpus
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from scoring.attachments import model_file
from scoring.estimators.targets import TARGETS, Target, target_named
from scoring.forms import TrainForm
from scoring.lookups import run_of, run_to_show
from scoring.models import Run
from scoring.training import reports, start_training, use_run
from scoring.training.sources import Source, sources_of

PAGE_SIZE = 50


@dataclass
class Offer:
    """Something that a corpus can teach."""

    target: Target
    source: Source
    form: TrainForm
    current: Run | None


@project_view(Role.RESEARCHER)
def train(request: ProjectRequest, pk: int) -> HttpResponse:
    corpus = corpus_of(request, pk)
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
        "rows": [(run, reports.figures(run)[0]) for run in page],
        "corpora": Corpus.objects.visible().filter(project=request.project).order_by("name"),
        "jobs": request.project.jobs.filter(queue=Job.TRAINING, status__in=Job.ACTIVE).order_by(
            "pk"
        )[:5],
    }
    return render(request, "runs/list.html", context)


@project_view(Role.RESEARCHER)
def run_page(request: ProjectRequest, pk: int) -> HttpResponse:
    run = run_to_show(request, pk)
    first = run.origin_id or run.pk
    versions = Run.objects.complete().filter(Q(pk=first) | Q(origin=first)).defer("sections")
    context = {
        "run": run,
        "figures": reports.figures(run),
        "beats_baseline": reports.beats_baseline(run),
        "sections": [reports.drawn(section) for section in run.sections],
        "versions": [(other, reports.figures(other)[0]) for other in versions.order_by("-pk")],
    }
    return render(request, "runs/run.html", context)


@project_view(Role.RESEARCHER)
@require_POST
def use(request: ProjectRequest, pk: int) -> HttpResponse:
    run = run_of(request, pk)
    if run.is_current:
        return redirect("run", request.project.slug, run.pk)
    return redirect("job", request.project.slug, use_run(run).pk)


@project_view(Role.RESEARCHER)
def download(request: ProjectRequest, pk: int) -> HttpResponseBase:
    return model_file(run_of(request, pk))


urlpatterns = [
    path("models/", runs, name="runs"),
    path("models/<int:pk>/", run_page, name="run"),
    path("models/<int:pk>/use/", use, name="use_run"),
    path("models/<int:pk>/download/", download, name="download_run"),
    path("corpora/<int:pk>/train/", train, name="train"),
]
