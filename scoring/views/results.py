"""A study's results: progress, agreement, distributions and each item's consensus."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.http import content_disposition_header

from annotation.lookups import sees_real_ids, study_of
from annotation.models import Item, Study
from annotation.pseudonyms import hide_callers
from annotation.questionnaires import Measure
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.jobs.models import Job
from scoring.attachments import attachment, report_page, stored_export
from scoring.exports import downloads
from scoring.models.results import Results
from scoring.results.blocks import ItemConsensus
from scoring.results.cards import cards_of, short
from scoring.results.kept import consensus_from, results_of

ITEMS_PER_PAGE = 25
UNSURE_BELOW = 0.6


@project_view(Role.RESEARCHER)
def results(request: ProjectRequest, pk: int) -> HttpResponse:
    study = study_of(request, pk)
    kept, job = results_of(study)
    context: dict[str, Any] = {"study": study, "results": kept, "job": job}
    if kept and kept.summary["n_answers"]:
        context |= _findings(request, study, kept)
        context["export"] = downloads.answers_jobs(study).filter(status=Job.Status.DONE).first()
    return render(request, "results/study.html", context)


@project_view(Role.RESEARCHER)
def report(request: ProjectRequest, pk: int) -> HttpResponse:
    study = study_of(request, pk)
    kept, _ = results_of(study)
    if kept is None or not kept.summary["n_answers"]:
        messages.info(request, "The report can be made once the study has results.")
        return redirect("results", request.project.slug, study.pk)
    response, name = report_page(study, kept), f"{downloads.stem_of(study.name)}-report.html"
    response["Content-Disposition"] = str(
        content_disposition_header("download" in request.GET, name)
    )
    return response


@project_view(Role.RESEARCHER)
def answers(request: ProjectRequest, pk: int) -> HttpResponseBase:
    study = study_of(request, pk)
    if downloads.has_many_answers(study):
        return redirect("job", request.project.slug, downloads.start_answers(study).pk)
    return attachment(downloads.open_answers(study), downloads.name_of_answers(study))


@project_view(Role.RESEARCHER)
def stored_answers(request: ProjectRequest, pk: int, job: int) -> HttpResponseBase:
    return stored_export(request, downloads.answers_jobs(study_of(request, pk)), job)


def _findings(request: ProjectRequest, study: Study, kept: Results) -> dict[str, Any]:
    summary, real_ids = kept.summary, sees_real_ids(request)
    cards = cards_of(study, summary, real_ids=real_ids)
    measures = [card["measure"] for card in cards]
    page = Paginator(range(summary["n_answered_items"]), ITEMS_PER_PAGE).get_page(
        request.GET.get("page")
    )
    consensus = consensus_from(kept, page.start_index() - 1, ITEMS_PER_PAGE)
    items = list(Item.objects.filter(pk__in=consensus).order_by("pk"))
    hide_callers(request.project, items, real_ids=real_ids)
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
    path("studies/<int:pk>/results/answers/<int:job>/", stored_answers, name="stored_answers"),
]
