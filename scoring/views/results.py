"""A study's results: progress, agreement, distributions and each item's consensus."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path
from django.utils.safestring import SafeString

from annotation.models import Item, Study
from annotation.questionnaires import Measure, Questionnaire
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from scoring.blocks import ItemConsensus
from scoring.charts import Bar, bar_columns
from scoring.kept import consensus_from, results_of
from scoring.models.results import Results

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


def _findings(study: Study, kept: Results, page_number: str | None) -> dict[str, Any]:
    summary, questionnaire = kept.summary, study.questionnaire
    # Derived scores are what the questions were asked for, so they come first.
    measures = [m for m in questionnaire.measures.values() if m.name in summary["measures"]]
    measures.sort(key=lambda measure: not measure.is_derived)
    page = Paginator(range(summary["n_answered_items"]), ITEMS_PER_PAGE).get_page(page_number)
    consensus = consensus_from(kept, page.start_index() - 1, ITEMS_PER_PAGE)
    items = Item.objects.filter(pk__in=consensus).order_by("pk")
    return {
        "summary": summary,
        "n_items": study.items.count(),
        "answers_per_item": summary["n_answers"] / summary["n_answered_items"],
        "cards": [_card(m, questionnaire, summary["measures"][m.name]) for m in measures],
        "page": page,
        "rows": [(item, [_cell(m, consensus[item.pk]) for m in measures]) for item in items],
    }


def _card(measure: Measure, questionnaire: Questionnaire, found: dict[str, Any]) -> dict[str, Any]:
    return found | {
        "measure": measure,
        "description": _description(measure, questionnaire),
        "chart": _chart(measure, found),
        # One reason usually holds for several coefficients, and is given once.
        "reasons": dict.fromkeys(
            kappa["reason"]
            for kappa in found["kappas"]
            if kappa["reason"] not in (None, found["agreement"]["alpha"]["reason"])
        ),
    }


def _description(measure: Measure, questionnaire: Questionnaire) -> str:
    for score in questionnaire.scores:
        if score.name == measure.name:
            parts = " and ".join(score.of)
            if score.rule == "one_of":
                return f"Yes where {parts} is one of {', '.join(map(str, score.values))}."
            return f"The {score.rule} of {parts} in each answer."
    text = next(q.text for q in questionnaire.questions if q.name == measure.name)
    return "" if text == measure.title else text


def _chart(measure: Measure, found: dict[str, Any]) -> SafeString:
    columns = {
        "Answers": _bars(found["distribution"], "n_answers"),
        "Items by consensus": _bars(found["distribution"], "n_items"),
    }
    return bar_columns(columns, title=f"Distribution of {measure.title}")


def _bars(distribution: list[dict[str, Any]], count: str) -> list[Bar]:
    total = sum(row.get(count, 0) for row in distribution) or 1
    return [
        Bar(
            row["label"],
            row.get(count, 0),
            f"{row[count]:,} ({row[count] / total:.0%})" if count in row else "–",
            muted="is_off_scale" in row,
        )
        for row in distribution
    ]


def _cell(measure: Measure, consensus: ItemConsensus) -> dict[str, Any] | None:
    if (found := consensus.get(measure.name)) is None:
        return None
    label = measure.label_of(found["label"])
    return found | {
        "text": found["label"] if measure.scale == "ordinal" else _short(label),
        "title": label,
        "percent": round(100 * found["confidence"]),
        "is_unsure": found["is_tie"]
        or found["n_answers"] < 2
        or found["confidence"] < UNSURE_BELOW,
    }


def _short(label: str) -> str:
    """An option's name without the explanation that follows a dash."""
    return label.partition(" – ")[0]


urlpatterns = [path("studies/<int:pk>/results/", results, name="results")]
