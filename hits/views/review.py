"""The review queue. It shows workers' ids and moves money, so it is for requesters."""

import time
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation.models import Item
from annotation.questionnaires import Question, Questionnaire
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from dialjury.typed import whole_number
from hits.batches.tallies import tallies_of
from hits.channels.prolific import CATEGORIES
from hits.lookups import batch_of
from hits.marketplaces.sync import tell_marketplace
from hits.models import Assignment, Batch
from hits.money.approving import start_approving
from hits.money.review import CHUNK, approve, ask_to_return, reject
from hits.quality.checks import wording
from hits.quality.doubts import assess
from hits.quality.options import options_of

Status = Assignment.Status
PER_PAGE = 50
TABS = [Status.SUBMITTED, Status.SAVED, Status.APPROVED, Status.REJECTED, Status.ACCEPTED]
BY_TIME = (F("submitted_at").asc(), F("pk").asc())
BY_DOUBT = (F("doubt").desc(nulls_last=True), F("pk").asc())
ITEMS_IN_A_ROW = 3


@project_view(Role.REQUESTER)
def review(request: ProjectRequest, pk: int) -> HttpResponse:
    batch = batch_of(request, pk)
    if request.method == "POST":
        return _decide(request, batch)
    status = next((tab for tab in TABS if tab == request.GET.get("status")), Status.SUBMITTED)
    assess(batch, n_chunks=1)  # What has come in since the last scheduled round.
    order = BY_DOUBT if status == Status.SUBMITTED else BY_TIME
    listed = batch.assignments.filter(status=status)
    # Paged by id alone, which the index holds, so that a late page reads no earlier rows.
    ids = listed.order_by(*order).values_list("pk", flat=True)
    page = Paginator(ids, PER_PAGE).get_page(request.GET.get("page"))
    shown = Assignment.objects.filter(pk__in=list(page)).select_related("worker").order_by(*order)
    counts = tallies_of([batch])[0].by_status
    questionnaire = batch.study.questionnaire
    context = {
        "batch": batch,
        "status": status,
        "tabs": [(t, counts[t]) for t in TABS if not (batch.is_link and t == Status.SAVED)],
        "page": page,
        "review_all": options_of(batch).review_all,
        "categories": CATEGORIES,
        "rows": [(assignment, _summary(questionnaire, assignment)) for assignment in shown],
        "questions": questionnaire.questions,
        "drawn_at": int(time.time() * 1000),
    }
    return render(request, "hits/review.html", context)


@project_view(Role.REQUESTER)
def assignment_detail(request: ProjectRequest, batch_pk: int, pk: int) -> HttpResponse:
    assignments = batch_of(request, batch_pk).assignments.select_related("worker", "reviewed_by")
    assignment = get_object_or_404(assignments, pk=pk)
    questions = assignment.batch.study.questionnaire.questions
    items = Item.objects.in_bulk(assignment.item_ids)
    hidden = assignment.batch.study.checks.filter(pk__in=[-pk for pk in assignment.item_ids])
    checks = {-check.pk: check for check in hidden.select_related("dialog")}
    answered = []
    for shown_id, reply in zip(assignment.item_ids, assignment.replies, strict=False):
        check = checks.get(shown_id)
        expected = check.expected if check else {}
        rows = [
            (q, _words(q, reply["values"]), wording(q, expected.get(q.name))) for q in questions
        ]
        answered.append((check or items[shown_id], reply, rows))
    context = {
        "batch": assignment.batch,
        "assignment": assignment,
        "answered": answered,
        "categories": CATEGORIES,
    }
    return render(request, "hits/assignment.html", context)


def _decide(request: ProjectRequest, batch: Batch) -> HttpResponse:
    action, _, argument = request.POST.get("action", "").partition(":")
    typed = [argument] if argument else request.POST.getlist("assignment")
    numbers = list(filter(None, map(whole_number, typed)))[:CHUNK]
    if not numbers:
        raise InputError("Tick the assignments to approve or reject first.")
    chosen = batch.assignments.filter(pk__in=numbers)
    if action == "approve_all":
        job = start_approving(batch, until_ms=numbers[0], reviewer=request.user)
        return redirect("job", request.project.slug, job.pk)
    reason, category = request.POST.get("reason", ""), request.POST.get("category", "")
    if action == "approve":
        n_decided, verb = approve(batch, chosen, reviewer=request.user), "Approved"
    elif action == "reject":
        n_decided = reject(batch, chosen, reason=reason, category=category, reviewer=request.user)
        verb = "Rejected"
    elif action == "return":
        n_decided = ask_to_return(batch, chosen, reason=reason, reviewer=request.user)
        verb = "Asked for the return of"
    else:
        raise InputError("Choose whether to approve or reject.")
    if n_decided:
        messages.success(request, f"{verb} {n_decided} assignment{'s' * (n_decided > 1)}.")
        tell_marketplace(batch)
    else:
        messages.info(request, "That work had already been reviewed.")
    return redirect("review", request.project.slug, batch.pk)


def _summary(questionnaire: Questionnaire, assignment: Assignment) -> list[str]:
    """For each question, the replies to the first few items."""
    more = " …" * (len(assignment.replies) > ITEMS_IN_A_ROW)
    replies = [reply["values"] for reply in assignment.replies[:ITEMS_IN_A_ROW]]
    return [
        " · ".join(", ".join(_given(question, values)) or "–" for values in replies) + more
        for question in questionnaire.questions
    ]


def _given(question: Question, values: dict[str, Any]) -> list[str]:
    value = values.get(question.name, [])
    return [str(part) for part in (value if isinstance(value, list) else [value])]


def _words(question: Question, values: dict[str, Any]) -> str:
    labels = {str(option.value): option.label for option in question.options}
    return ", ".join(
        f"{value} – {labels[value]}" if labels.get(value) else value
        for value in _given(question, values)
    )


urlpatterns = [
    path("batches/<int:pk>/review/", review, name="review"),
    path("batches/<int:batch_pk>/review/<int:pk>/", assignment_detail, name="assignment"),
]
