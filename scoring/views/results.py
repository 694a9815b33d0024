"""A study's results: progress, agreement, distributions and each item's consensus."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from annotation.models import Item, Study
from annotation.questionnaires import Measure
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.policy import policy
from scoring.exports.study import csv_lines
from scoring.models.results import Results
from scoring.reporting.document import report_html
from scoring.results.blocks import ItemConsensus
from scoring.results.cards import cards_of, short
from scoring.results.kept import consensus_from, results_of

MAX_ANSWERS_AT_ONCE = 50_000
ITEMS_PER_PAGE = 25
UNSURE_BELOW = 0.6


@project_view(Role.RESEARCHER)
def results(request: ProjectRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(request.project.studies.select_related("corpus"), pk=pk)
    kept, job = results_of(study)
    context: dict[str, Any] = {"study": study, "results": kept, "job": job}
    if kept and kept.summary["n_answers"]:
        context |= _findings(study, kept, request.GET.get("page"))
    return render(request, "results/study.html", context)


@project_view(Role.RESEARCHER)
def report(request: ProjectRequest, pk: int) -> HttpResponse:
    """One file that needs nothing else, so its style is inline. It has no script."""
    study = get_object_or_404(request.project.studies.select_related("corpus"), pk=pk)
    kept, _ = results_of(study)
    if kept is None or not kept.summary["n_answers"]:
        messages.info(request, "The report can be made once the study has results.")
        return redirect("results", request.project.slug, study.pk)
    name = f"{_stem(study)}-report.html"
    headers = {
        "Content-Security-Policy": policy(default_src="'none'", style_src="'unsafe-inline'"),
        "Content-Disposition": content_disposition_header("download" in request.GET, name),
    }
    return HttpResponse(report_html(study, kept), headers=headers)


@project_view(Role.RESEARCHER)
def answers(request: ProjectRequest, pk: int) -> HttpResponseBase:
    study = get_object_or_404(request.project.studies, pk=pk)
    if study.corpus and study.answers.all()[MAX_ANSWERS_AT_ONCE:].exists():
        messages.info(request, "So many answers are exported by a job. Choose “One table”.")
        return redirect("exports", request.project.slug, study.corpus.pk)
    headers = {
        "Content-Disposition": content_disposition_header(True, f"{_stem(study)}-answers.csv"),
        "Cache-Control": "private, no-store",
    }
    return StreamingHttpResponse(csv_lines(study), "text/csv; charset=utf-8", headers=headers)


def _stem(study: Study) -> str:
    return slugify(study.name.replace("/", " ")) or "study"


def _findings(study: Study, kept: Results, page_number: str | None) -> dict[str, Any]:
    summary, cards = kept.summary, cards_of(study, kept.summary)
    measures = [card["measure"] for card in cards]
    page = Paginator(range(summary["n_answered_items"]), ITEMS_PER_PAGE).get_page(page_number)
    consensus = consensus_from(kept, page.start_index() - 1, ITEMS_PER_PAGE)
    items = Item.objects.filter(pk__in=consensus).order_by("pk")
    return {
        "summary": summary,
        "n_items": study.items.count(),
        "answers_per_item": summary["n_answers"] / summary["n_answered_items"],
        "cards": cards,
        "page": page,
        "rows": [(item, [_cell(m, consensus[item.pk]) for m in measures]) for item in items],
    }


def _cell(measure: Measure, consensus: ItemConsensus) -> dict[str, Any] | None:
    if (found := consensus.get(measure.name)) is None:
        return None
    label = measure.label_of(found["label"])
    return found | {
        "text": found["label"] if measure.scale == "ordinal" else short(label),
        "title": label,
        "percent": round(100 * found["confidence"]),
        "is_unsure": not found["is_decided"]
        and (found["is_tie"] or found["n_answers"] < 2 or found["confidence"] < UNSURE_BELOW),
    }


urlpatterns = [
    path("studies/<int:pk>/results/", results, name="results"),
    path("studies/<int:pk>/results/report/", report, name="study_report"),
    path("studies/<int:pk>/results/answers/", answers, name="study_answers"),
]
