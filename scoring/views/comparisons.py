from typing import Any

from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path

from annotation.lookups import corpus_of
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from scoring.charts.forest import forest
from scoring.comparing.choices import Choice, choices_in, groupings_in
from scoring.comparing.kept import comparison_of

MAX_DIFFERENCES_SHOWN = 120


@project_view(Role.RESEARCHER)
def compare(request: ProjectRequest, pk: int) -> HttpResponse:
    corpus = corpus_of(request, pk)
    choices, groupings = choices_in(corpus), groupings_in(corpus)
    context: dict[str, Any] = {"corpus": corpus, "choices": choices, "groupings": groupings}
    if choices and groupings:
        options = context["options"] = _options(request.GET, choices, groupings)
        try:
            comparison, context["job"] = comparison_of(corpus, options)
            context |= _drawn(comparison) if comparison else {}
        except InputError as error:
            context["error"] = error
    return render(request, "comparisons/corpus.html", context)


def _options(query: QueryDict, choices: list[Choice], groupings: list[str]) -> dict[str, Any]:
    source = query.get("source", choices[0].source)
    of_source = [choice for choice in choices if choice.source == source] or choices
    choice = next((c for c in of_source if c.question == query.get("question")), of_source[0])
    options: dict[str, Any] = {"source": choice.source, "question": choice.question}
    options["by"] = query.get("by") or groupings[0]
    return options | {name: True for name in ("rated_only", "assume_random") if query.get(name)}


def _drawn(comparison: dict[str, Any]) -> dict[str, Any]:
    groups, differences = comparison["systems"], comparison["differences"]
    leaders = [group["name"] for group in groups if group["best_rank"] == 1]
    if comparison["by"] in ("week", "month"):
        groups = sorted(groups, key=lambda group: group["name"])
    drawings, axis = forest(groups)
    settled_first = sorted(differences, key=lambda pair: 2 if pair["p"] is None else pair["p"])
    return {
        "comparison": comparison,
        "rows": list(zip(groups, drawings, strict=True)),
        "axis": axis,
        "leaders": leaders,
        "differences": settled_first[:MAX_DIFFERENCES_SHOWN],
        "n_settled": sum(pair["is_significant"] for pair in differences),
    }


urlpatterns = [path("corpora/<int:pk>/compare/", compare, name="compare")]
