"""A study's items with known answers, and a batch's quality options. For requesters."""

from random import Random

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation.lookups import study_with_corpus
from annotation.models import Item, Study
from annotation.presenting import transcript_of
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from dialjury.typed import whole_number
from hits.lookups import batch_of
from hits.models import Check
from hits.quality import authoring
from hits.quality.checks import waiting_checks, wording
from hits.quality.forms import CheckForm, QualityFields, ValuesForm, save_quality

Kind = Check.Kind
PER_PAGE = 50


@project_view(Role.REQUESTER)
def checks(request: ProjectRequest, pk: int) -> HttpResponse:
    study = study_with_corpus(request, pk)
    if request.method == "POST":
        _change(request, study)
        return redirect("checks", request.project.slug, study.pk)
    listed = study.checks.filter(is_retired=False).select_related("dialog").defer("dialog__turns")
    tallied = listed.annotate(
        n_answered=Count("sightings__is_right"),
        n_right=Count("sightings", filter=Q(sightings__is_right=True)),
    )
    page = Paginator(tallied.order_by("kind", "pk"), PER_PAGE).get_page(request.GET.get("page"))
    questions = study.questionnaire.questions
    context = {
        "study": study,
        "page": page,
        "rows": [
            (
                c,
                [
                    (q.name, wording(q, c.expected[q.name]))
                    for q in questions
                    if q.name in c.expected
                ],
            )
            for c in page
        ],
        "waiting": waiting_checks(study),
    }
    return render(request, "quality/checks.html", context)


@project_view(Role.REQUESTER)
def new_check(request: ProjectRequest, pk: int) -> HttpResponse:
    study = study_with_corpus(request, pk)
    if key := request.GET.get("item", "").strip():
        place = authoring.place_named(study, key)
    elif spare := next(authoring.spare_places(study, Random()), None):
        place = spare
    else:
        raise InputError("Every dialog of the corpus is already a check.")
    posted = request.POST if request.method == "POST" else None
    form, answers = CheckForm(posted), ValuesForm(study.questionnaire, posted, blank="Not checked")
    if form.is_valid() and answers.is_valid():
        try:
            authoring.add_check(study, place, expected=answers.values, **form.cleaned_data)
        except InputError as error:
            answers.add_error(None, str(error))
        else:
            messages.success(request, "Added the check.")
            return redirect("checks", request.project.slug, study.pk)
    dialog, turn = place
    context = {
        "study": study,
        "key": Check(dialog=dialog, turn=turn).key,
        "is_item": study.items.filter(dialog=dialog, turn=turn).exists(),
        "transcript": transcript_of(Item(study=study, dialog=dialog, turn=turn)),
        "form": form,
        "answers": answers,
    }
    return render(request, "quality/new_check.html", context)


@project_view(Role.REQUESTER)
def batch_quality(request: ProjectRequest, pk: int) -> HttpResponse:
    batch = batch_of(request, pk)
    form = QualityFields(request.POST if request.method == "POST" else None, initial=batch.quality)
    if form.is_valid():
        save_quality(batch, form, by=request.user)
        messages.success(request, "Saved. It holds for workers from their next page on.")
        return redirect("batch_quality", request.project.slug, batch.pk)
    comments = batch.assignments.exclude(comment="").select_related("worker").order_by("-pk")
    context = {
        "batch": batch,
        "study": batch.study,
        "form": form,
        "is_open": True,
        "page": Paginator(comments, PER_PAGE).get_page(request.GET.get("page")),
        "consent_forms": batch.study.consent_forms.annotate(n=Count("consents")).order_by(
            "-version"
        ),
    }
    return render(request, "quality/batch.html", context)


def _change(request: ProjectRequest, study: Study) -> None:
    action, _, argument = request.POST.get("action", "").partition(":")
    number = whole_number(argument or request.POST.get("number", "").strip())
    if action == "retire":
        authoring.retire(get_object_or_404(study.checks, pk=number))
        messages.success(
            request, "Retired the check. Missing it counts against nobody from now on."
        )
        return
    if action not in ("gold", "attention") or not 1 <= number <= 100:
        raise InputError("Ask for 1 to 100 checks at a time.")
    add = authoring.add_agreed_gold if action == "gold" else authoring.add_attention_checks
    n_added = add(study, number)
    lack = "items that three or more raters agree on" if action == "gold" else "unused dialogs"
    if n_added == number:
        messages.success(request, f"Added {n_added}.")
    else:
        messages.warning(request, f"Added {n_added} of {number}: found no more {lack}.")


urlpatterns = [
    path("studies/<int:pk>/checks/", checks, name="checks"),
    path("studies/<int:pk>/checks/new/", new_check, name="new_check"),
    path("batches/<int:pk>/quality/", batch_quality, name="batch_quality"),
]
