"""Batches: every member may look, and requesters publish, extend and close."""

import re

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from annotation.lookups import study_with_corpus
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from hits.batches.lifecycle import (
    MAX_ITEMS_IN_REQUEST,
    close_batch,
    create_batch,
    extend_batch,
    pause_batch,
)
from hits.batches.planning import cost_of, plan_batch
from hits.batches.tallies import spending_of, tallies_of
from hits.forms import BatchForm, ExtendForm, TotalForm, checked
from hits.lookups import batch_of
from hits.marketplaces.clients import entry_url, uses_sandbox
from hits.marketplaces.prolific.publishing import is_outdated
from hits.marketplaces.publishing import outdated_hits, start_publishing
from hits.marketplaces.sync import start_sync, unsent_decisions
from hits.models import Batch, ProlificAccount
from hits.models.batches import new_key
from hits.money.payments import open_questions

PER_PAGE = 25


@project_view(Role.RESEARCHER)
def batch_list(request: ProjectRequest) -> HttpResponse:
    batches = Batch.objects.filter(study__project=request.project).select_related("study")
    page = Paginator(batches.order_by("-pk"), PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "hits/batches.html", {"page": page, "tallies": tallies_of(list(page))})


@project_view(Role.REQUESTER)
def new_batch(request: ProjectRequest, pk: int) -> HttpResponse:
    """The form leads to the cost, and only the cost's page can publish."""
    study = study_with_corpus(request, pk)
    form = BatchForm.from_page(request.POST) if request.method == "POST" else BatchForm()
    context = {"study": study, "form": form, "uses_sandbox": uses_sandbox()}
    context["currency"] = settings.CURRENCY
    context["account"] = ProlificAccount.objects.filter(project=request.project).first()
    if form.is_valid() and "change" not in request.POST:
        key = request.POST.get("key", "")
        try:
            batch = plan_batch(study, **form.options())
            if not re.fullmatch("[0-9a-f]{24}", key):
                context |= {"batch": batch, "cost": cost_of(batch), "key": new_key()}
                return render(request, "hits/confirm_batch.html", context)
            batch = create_batch(
                study,
                key=key,
                created_by=request.user,
                confirmed_total=checked(TotalForm(request.POST))["total"]
                if batch.is_prolific
                else None,
                defer=batch.n_items > MAX_ITEMS_IN_REQUEST,
                **form.options(),
            )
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
        is_draft = batch.is_prolific and not batch.remote_id
        context["entry_url"] = "" if is_draft else entry_url(batch)
        context["extend_form"] = ExtendForm(
            initial={"raters": batch.raters, "budget": batch.budget}
        )
        context["n_questions"] = sum(rows.count() for rows in open_questions(batch))
    jobs = request.project.jobs.filter(key=f"publish-{batch.pk}", status__in=Job.ACTIVE)
    context["job"] = jobs.first()
    context["n_unsent"] = unsent_decisions(batch).count()
    if batch.is_prolific:
        context["is_outdated"] = is_outdated(batch)
    if batch.is_mturk:
        context |= {
            "n_outdated": outdated_hits(batch).count(),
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
            close_batch(batch, by=request.user)
            messages.success(request, "Closed. Whoever is at work can still finish.")
        case "extend":
            extend_batch(batch, by=request.user, **checked(ExtendForm(request.POST)))
            total = f"{cost_of(batch).total:,.2f} {batch.currency}"
            messages.success(request, f"Saved. All that the batch asks for costs about {total}.")
        case "pause" | "start" as action:
            pause_batch(batch, is_paused=action == "pause")
        case "sync":
            return redirect("job", request.project.slug, start_sync(batch, everything=True).pk)
    start_publishing(batch)
    return redirect("batch", request.project.slug, batch.pk)


urlpatterns = [
    path("batches/", batch_list, name="batches"),
    path("batches/<int:pk>/", batch_detail, name="batch"),
    path("batches/<int:pk>/steer/", steer_batch, name="steer_batch"),
    path("studies/<int:pk>/publish/", new_batch, name="new_batch"),
]
