"""List, set up, look over and preview studies."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation.filters import dialogs_matching
from annotation.forms import StudyForm
from annotation.lookups import corpus_of, selection_for, study_of, with_counts
from annotation.models import Answer, Corpus, Study
from annotation.presenting import instruction_blocks, worker_view
from annotation.studies import delete_study
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from dialjury.jobs.models import Job


@project_view(Role.RESEARCHER)
def studies(request: ProjectRequest) -> HttpResponse:
    rows = Study.objects.filter(project=request.project).select_related("corpus").order_by("-pk")
    page = Paginator(rows, 25).get_page(request.GET.get("page"))
    counted = with_counts(rows.filter(pk__in=[study.pk for study in page]))
    corpora = Corpus.objects.visible().filter(project=request.project).order_by("name")
    context = {"page": page, "studies": counted, "corpora": corpora}
    return render(request, "studies/list.html", context)


@project_view(Role.REQUESTER)
def new_study(request: ProjectRequest, pk: int) -> HttpResponse:
    corpus = corpus_of(request, pk)
    data = request.POST if request.method == "POST" else None
    initial = {"questionnaire": "satisfaction", **request.GET.dict()}
    form = StudyForm(data, corpus=corpus, initial=initial)
    if form.is_valid():
        try:
            made = form.start(corpus)
            return redirect(
                "job" if isinstance(made, Job) else "study", request.project.slug, made.pk
            )
        except InputError as error:
            form.add_error(None, str(error))
    context = {
        "corpus": corpus,
        "form": form,
        "questionnaires": form.known.values(),
        "n_dialogs": dialogs_matching(corpus, {}).count(),
    }
    return render(request, "studies/new.html", context)


@project_view(Role.RESEARCHER)
def overview(request: ProjectRequest, pk: int) -> HttpResponse:
    study = study_of(request, pk)
    context = {
        "study": study,
        "questionnaire": study.questionnaire,
        "instructions": instruction_blocks(study.questionnaire.instructions),
        "n_items": study.items.count(),
        "n_answers": Answer.objects.counted().filter(study=study).count(),
        "batches": study.batches.order_by("-pk"),
        "selection": selection_for(request, study),
        "is_deletable": study.is_deletable(),
    }
    return render(request, "studies/study.html", context)


@project_view(Role.RESEARCHER)
def preview(request: ProjectRequest, pk: int) -> HttpResponse:
    study = study_of(request, pk)
    items = study.items.exclude(dialog=None).order_by("position", "pk")
    page = Paginator(items, 1).get_page(request.GET.get("page"))
    if not page:
        raise InputError("This study's answers came without dialogs, so there is nothing to show.")
    context = {"study": study, "page": page, "item": worker_view(page[0], can_submit=False)}
    return render(request, "studies/preview.html", context)


@project_view(Role.REQUESTER)
@require_POST
def delete(request: ProjectRequest, pk: int) -> HttpResponse:
    study = study_of(request, pk)
    delete_study(study)
    messages.success(request, f"Deleted the study “{study.name}”.")
    return redirect("studies", request.project.slug)


urlpatterns = [
    path("studies/", studies, name="studies"),
    path("corpora/<int:pk>/new-study/", new_study, name="new_study"),
    path("studies/<int:pk>/", overview, name="study"),
    path("studies/<int:pk>/preview/", preview, name="preview_study"),
    path("studies/<int:pk>/delete/", delete, name="delete_study"),
]
