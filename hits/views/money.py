"""A batch's money and its audit log. They name workers and move money: for requesters."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path

from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.jobs.models import Job
from dialjury.typed import whole_number
from hits.batches.budget import committed
from hits.batches.lifecycle import extend_batch
from hits.batches.tallies import spending_of
from hits.forms import BonusForm, ExtendForm, TotalForm, checked
from hits.lookups import batch_of
from hits.marketplaces.publishing import start_publishing
from hits.marketplaces.sync import tell_marketplace
from hits.models import Assignment, Batch
from hits.models.batches import new_key
from hits.money.debts import debts_of, start_settling
from hits.money.earnings import grant_bonus, hourly_pay, top_up
from hits.money.payments import open_questions, resolve_payment, resolve_work
from scoring.attachments import csv_response

PER_PAGE = 50


@project_view(Role.REQUESTER)
def money(request: ProjectRequest, pk: int) -> HttpResponse:
    batch = batch_of(request, pk)
    if request.method == "POST":
        outcome = _act(request, batch)
        if isinstance(outcome, Job):
            return redirect("job", request.project.slug, outcome.pk)
        messages.success(request, outcome)
        tell_marketplace(batch)
        return redirect("money", request.project.slug, batch.pk)
    ids = batch.ledger.order_by("-pk").values_list("pk", flat=True)
    last_entry = ids.first() or 0
    page = Paginator(ids, PER_PAGE).get_page(request.GET.get("page"))
    work, payments = open_questions(batch)
    promised, pay = committed(batch), hourly_pay(batch)
    context = {
        "batch": batch,
        "spending": spending_of(batch),
        "committed": promised,
        "pay": pay,
        "work": work[:PER_PAGE],
        "payments": payments[:PER_PAGE],
        "n_saved": batch.assignments.filter(status=Assignment.Status.SAVED, problem="").count(),
        "last_entry": last_entry,
        "page": page,
        "entries": batch.ledger.filter(pk__in=list(page))
        .select_related("assignment__worker")
        .order_by("-pk"),
        "bonus_form": BonusForm(initial={"key": new_key(), "worker": request.GET.get("worker")}),
    }
    if pay and batch.budget is not None and promised + pay.top_up_total > batch.budget:
        context["needed_budget"] = promised + pay.top_up_total
    return render(request, "hits/money.html", context)


@project_view(Role.REQUESTER)
def debts(request: ProjectRequest, pk: int) -> HttpResponseBase:
    batch = batch_of(request, pk)
    until = whole_number(request.GET["until"]) if "until" in request.GET else None
    rows = [
        (debt.worker, debt.n_assignments, debt.rewards, debt.bonuses, debt.total, batch.currency)
        for debt in debts_of(batch, until=until)
    ]
    header = ["worker", "assignments", "rewards", "bonuses", "owed", "currency"]
    return csv_response(f"owed-{batch.pk}", header, rows)


@project_view(Role.REQUESTER)
def audit_log(request: ProjectRequest, pk: int) -> HttpResponse:
    batch = batch_of(request, pk)
    ids = batch.events.order_by("-pk").values_list("pk", flat=True)
    page = Paginator(ids, PER_PAGE).get_page(request.GET.get("page"))
    events = batch.events.filter(pk__in=list(page)).select_related("assignment__worker")
    context = {"batch": batch, "page": page, "events": events.order_by("-pk")}
    return render(request, "hits/audit_log.html", context)


def _act(request: ProjectRequest, batch: Batch) -> str | Job:
    """What to tell the requester, or the job that is on it."""
    data, by = request.POST, request.user
    match data.get("action"):
        case "budget":
            extend_batch(batch, budget=checked(ExtendForm(data))["budget"], by=by)
            start_publishing(batch)
            return "The budget is saved."
        case "top_up":
            total = checked(TotalForm(data))["total"]
            n = top_up(batch, confirmed_total=total, raise_budget="raise_budget" in data, by=by)
            return f"Granted a top-up to {n:,} worker{'s' * (n != 1)}."
        case "grant":
            entry = grant_bonus(batch, by=by, **checked(BonusForm(data)))
            return f"Granted a bonus of {entry.amount:.2f} {entry.currency}."
        case "settle":
            total = checked(TotalForm(data))["total"]
            job = start_settling(
                batch, until=whole_number(data.get("until")), confirmed_total=total, by=by
            )
            return job or f"Marked {total:,.2f} {batch.currency} as settled."
        case "send_again" | "cancel" as action:
            resolve_payment(
                batch, whole_number(data.get("id")), send_again=action != "cancel", by=by
            )
        case choice:
            resolve_work(batch, whole_number(data.get("id")), choice=choice or "", by=by)
    return "Your decision is recorded."


urlpatterns = [
    path("batches/<int:pk>/money/", money, name="money"),
    path("batches/<int:pk>/money/owed.csv", debts, name="debts"),
    path("batches/<int:pk>/log/", audit_log, name="audit_log"),
]
