"""List, set up, look over and preview studies."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, IntegerField, OuterRef, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation.filters import Filters, dialogs_matching, systems_of
from annotation.formats.dialog import MAX_TURNS
from annotation.library import questionnaires_of
from annotation.models import Answer, Corpus, Item, Study
from annotation.presenting import instruction_blocks, worker_view
from annotation.studies import create_study, delete_study, name_for_study
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from dialjury.jobs.queue import enqueue

MAX_DIALOGS_WITHOUT_A_JOB = 1_000


class FilterForm(forms.Form):
    search = forms.CharField(label="Containing", required=False, max_length=200)
    system = forms.ChoiceField(required=False)
    min_turns = forms.IntegerField(
        label="Fewest turns", required=False, min_value=1, max_value=MAX_TURNS
    )
    max_turns = forms.IntegerField(
        label="Most turns", required=False, min_value=1, max_value=MAX_TURNS
    )

    def __init__(self, *args: Any, corpus: Corpus, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.systems = systems_of(corpus)
        choices = [("", "Any"), *((system, system) for system in self.systems)]
        cast(forms.ChoiceField, self.fields["system"]).choices = choices

    def filters(self) -> Filters:
        given = {name: self.cleaned_data.get(name) for name in Filters.__annotations__}
        return cast(Filters, {name: value for name, value in given.items() if value})


class StudyForm(FilterForm):
    questionnaire = forms.ChoiceField()
    sample = forms.IntegerField(
        label="Random sample",
        required=False,
        min_value=1,
        max_value=10**9,
        help_text="How many dialogs to draw. Empty takes them all.",
    )
    seed = forms.IntegerField(
        required=False,
        initial=0,
        min_value=0,
        max_value=10**15,
        help_text="The same seed draws the same dialogs.",
    )
    name = forms.CharField(
        required=False,
        max_length=Study.MAX_NAME_LENGTH,
        help_text="Workers never see it. Empty names it after the corpus and the questionnaire.",
    )

    def __init__(self, *args: Any, corpus: Corpus, **kwargs: Any) -> None:
        super().__init__(*args, corpus=corpus, **kwargs)
        self.known = questionnaires_of(corpus.project)
        cast(forms.ChoiceField, self.fields["questionnaire"]).choices = [(n, n) for n in self.known]

    def start(self, corpus: Corpus) -> Study | Job:
        """The study, or the job that sets up a large one."""
        chosen = self.cleaned_data
        questionnaire = self.known[chosen["questionnaire"]]
        options = {
            "name": name_for_study(corpus, questionnaire, chosen["name"]),
            "sample": chosen["sample"],
            "seed": chosen["seed"] or 0,
            "filters": self.filters(),
        }
        n_dialogs = chosen["sample"] or dialogs_matching(corpus, self.filters()).count()
        if n_dialogs <= MAX_DIALOGS_WITHOUT_A_JOB:
            return create_study(corpus, questionnaire, **options)
        return enqueue(
            "annotation.studies.create_study_job",
            project=corpus.project,
            title=f"Set up the study {options['name']}"[:200],
            arguments={"corpus_id": corpus.pk, "spec": questionnaire.to_spec(), **options},
        )


@project_view(Role.RESEARCHER)
def studies(request: ProjectRequest) -> HttpResponse:
    rows = Study.objects.filter(project=request.project).select_related("corpus").order_by("-pk")
    page = Paginator(rows, 25).get_page(request.GET.get("page"))
    counted = with_counts(rows.filter(pk__in=[study.pk for study in page]))
    corpora = Corpus.objects.visible().filter(project=request.project).order_by("name")
    context = {"page": page, "studies": counted, "corpora": corpora}
    return render(request, "studies/list.html", context)


def with_counts(rows: QuerySet[Study]) -> QuerySet[Study]:
    return rows.annotate(
        n_items=_count(Item.objects.all()), n_answers=_count(Answer.objects.counted())
    )


def _count(rows: QuerySet[Any]) -> Subquery:
    of_study = rows.filter(study=OuterRef("pk")).values("study")
    return Subquery(of_study.annotate(n=Count("*")).values("n"), IntegerField())


@project_view(Role.REQUESTER)
def new_study(request: ProjectRequest, pk: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus.objects.visible(), project=request.project, pk=pk)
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


def _study(request: ProjectRequest, pk: int) -> Study:
    return get_object_or_404(Study.objects.select_related("corpus"), project=request.project, pk=pk)


@project_view(Role.RESEARCHER)
def overview(request: ProjectRequest, pk: int) -> HttpResponse:
    study = _study(request, pk)
    context = {
        "study": study,
        "questionnaire": study.questionnaire,
        "instructions": instruction_blocks(study.questionnaire.instructions),
        "n_items": study.items.count(),
        "n_answers": Answer.objects.counted().filter(study=study).count(),
        "batches": study.batches.order_by("-pk"),
        "is_deletable": study.is_deletable(),
    }
    return render(request, "studies/study.html", context)


@project_view(Role.RESEARCHER)
def preview(request: ProjectRequest, pk: int) -> HttpResponse:
    study = _study(request, pk)
    items = study.items.exclude(dialog=None).order_by("position", "pk")
    page = Paginator(items, 1).get_page(request.GET.get("page"))
    if not page:
        raise InputError("This study's answers came without dialogs, so there is nothing to show.")
    context = {"study": study, "page": page, "item": worker_view(page[0], can_submit=False)}
    return render(request, "studies/preview.html", context)


@project_view(Role.REQUESTER)
@require_POST
def delete(request: ProjectRequest, pk: int) -> HttpResponse:
    study = _study(request, pk)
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
