"""Batches: every member may look, and requesters publish, extend and close."""

import re

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from hits.batches import close_batch, cost_of, create_batch, extend_batch, plan_batch
from hits.forms import BatchForm, ExtendForm, first_error
from hits.marketplaces import entry_url, uses_sandbox
from hits.models import Batch
from hits.models.batches import new_key
from hits.progress import spending_of, tallies_of
from hits.publishing import outdated_hits, start_publishing
from hits.sync import start_sync, unsent_decisions

PER_PAGE = 25


@project_view(Role.RESEARCHER)
def batch_list(request: ProjectRequest) -> HttpResponse:
    batches = Batch.objects.filter(study__project=request.project).select_related("study")
    page = Paginator(batches.order_by("-pk"), PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "hits/batches.html", {"page": page, "tallies": tallies_of(list(page))})


@project_view(Role.REQUESTER)
def new_batch(request: ProjectRequest, pk: int) -> HttpResponse:
    """The form leads to the cost, and only the cost's page can publish."""
    study = get_object_or_404(request.project.studies, pk=pk, corpus__isnull=False)
    form = BatchForm(request.POST if request.method == "POST" else None)
    context = {"study": study, "form": form, "uses_sandbox": uses_sandbox()}
    if form.is_valid() and "change" not in request.POST:
        key = request.POST.get("key", "")
        try:
            if not re.fullmatch("[0-9a-f]{24}", key):
                batch = plan_batch(study, **form.options())
                context |= {"batch": batch, "cost": cost_of(batch), "key": new_key()}
                return render(request, "hits/confirm_batch.html", context)
            batch = create_batch(study, key=key, created_by=request.user, **form.options())
        except InputError as error:
            form.add_error(None, str(error))
        else:
            start_publishing(batch)
            return redirect("batch", request.project.slug, batch.pk)
    form.fields["title"].widget.attrs["placeholder"] = study.questionnaire.title
    context["earlier"] = study.batches.order_by("-pk")[:5]
    return render(request, "hits/new_batch.html", context)


@project_view(Role.RESEARCHER)
def batch_detail(request: ProjectRequest, pk: int) -> HttpResponse:
    batch = batch_of(request, pk)
    context = {
        "batch": batch,
        "tally": tallies_of([batch])[0],
        "cost": cost_of(batch),
        "spending": spending_of(batch),
        "minutes": batch.lease_seconds // 60,
        "review_days": batch.auto_approval_seconds // 86_400,
    }
    if request.role >= Role.REQUESTER:
        # The workers' address lets anyone spend the budget, so researchers do not get it.
        context["entry_url"] = entry_url(batch)
        context["extend_form"] = ExtendForm(initial={"raters": batch.raters})
    if not batch.is_link:
        jobs = request.project.jobs.filter(key=f"publish-{batch.pk}", status__in=Job.ACTIVE)
        context |= {
            "job": jobs.first(),
            "n_outdated": outdated_hits(batch).count(),
            "n_unsent": unsent_decisions(batch).count(),
            "n_gone": batch.hits.filter(is_gone=True).count(),
            "uses_sandbox": uses_sandbox(),
        }
    return render(request, "hits/batch.html", context)


@project_view(Role.REQUESTER)
@require_POST
def steer_batch(request: ProjectRequest, pk: int) -> HttpResponse:
    batch = batch_of(request, pk)
    match request.POST.get("action"):
        case "close":
            close_batch(batch)
            messages.success(request, "Closed. Whoever is at work can still finish.")
        case "extend":
            form = ExtendForm(request.POST)
            if not form.is_valid():
                name, message = first_error(form)
                raise InputError(f"{form[name].label}: {message}")
            extend_batch(batch, **form.cleaned_data)
            total = f"{cost_of(batch).total:,.2f} {batch.currency}"
            messages.success(request, f"Extended. The whole batch now costs about {total}.")
        case "sync":
            return redirect("job", request.project.slug, start_sync(batch, everything=True).pk)
    start_publishing(batch)
    return redirect("batch", request.project.slug, batch.pk)


def batch_of(request: ProjectRequest, pk: int) -> Batch:
    batches = Batch.objects.select_related("study")
    return get_object_or_404(batches, pk=pk, study__project=request.project)


urlpatterns = [
    path("batches/", batch_list, name="batches"),
    path("batches/<int:pk>/", batch_detail, name="batch"),
    path("batches/<int:pk>/steer/", steer_batch, name="steer_batch"),
    path("studies/<int:pk>/publish/", new_batch, name="new_batch"),
]
