"""The prompts at which a corpus's dialogs go wrong. Requesters send their snippets to a crowd."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation.lookups import corpus_of, keys_for
from dialjury.accounts.access import ProjectRequest, project_view, require_role
from dialjury.accounts.models import Role
from scoring.models.trouble import TroubleReport
from scoring.trouble.charts import rates_chart, sparkline
from scoring.trouble.kept import VERSION, report_of
from scoring.trouble.kinds import KINDS
from scoring.trouble.spots import cases_of, ranked_spots, snippets_of, study_of_spot, tally

SPOTS_PER_PAGE = 20
SNIPPETS_PER_PAGE = 20


def _choices(request: ProjectRequest, report: TroubleReport) -> dict[str, Any]:
    """The system and the kind of trouble that were asked for, if the report has them."""
    system, kind = (request.GET.get(name, "") for name in ("system", "kind"))
    chosen = {
        "system": system if system in report.totals else "",
        "kind": kind if kind in report.sources else "",
    }
    return chosen | {
        "query": urlencode({name: value for name, value in chosen.items() if value}),
        "systems": sorted(filter(None, report.totals)),
        "kinds": [kind for kind in KINDS.values() if kind.target in report.sources],
    }


@project_view(Role.RESEARCHER)
def trouble(request: ProjectRequest, pk: int) -> HttpResponse:
    corpus = corpus_of(request, pk)
    report, job = report_of(corpus)
    context: dict[str, Any] = {"corpus": corpus, "report": report, "job": job}
    if report and report.totals:
        context |= _choices(request, report)
        system, kind, kinds = context["system"], context["kind"], context["kinds"]
        totals = report.totals[system]
        spots = ranked_spots(report, system=system, kind=kind)
        page = Paginator(spots, SPOTS_PER_PAGE).get_page(request.GET.get("page"))
        n_flagged = tally(totals["counts"], kind).n_flagged
        by_system = ((name, report.totals[name]["counts"]) for name in context["systems"])
        over_time = zip(report.periods, totals["timeline"], strict=True)
        context |= {
            "page": page,
            "n_patterns": totals["n_patterns"],
            "totals": [
                (k, tally(totals["counts"], k.target), report.sources[k.target]) for k in kinds
            ],
            "rows": [
                {
                    "spot": spot,
                    "tallies": [tally(spot.counts, k.target) for k in kinds],
                    "percent": 100 * tally(spot.counts, kind).n_flagged / n_flagged,
                    "sparkline": sparkline(spot.timeline, report.periods, kind),
                }
                for spot in page
            ],
            "by_system": rates_chart(by_system, kinds, title="Rates per system"),
            "over_time": rates_chart(over_time, kinds, title="Rates over time"),
        }
    return render(request, "trouble/spots.html", context)


@project_view(Role.RESEARCHER)
def trouble_spot(request: ProjectRequest, pk: int, key: int) -> HttpResponse:
    corpus = corpus_of(request, pk)
    report = get_object_or_404(TroubleReport, corpus=corpus, version=VERSION)
    context = _choices(request, report)
    kind, kinds = context["kind"], context["kinds"]
    spot = get_object_or_404(report.spots, system=context["system"], key=key)
    if request.method == "POST":
        require_role(request, Role.REQUESTER)
        study = study_of_spot(spot, kind)
        messages.success(request, f"The study “{study.name}” holds them. Choose who rates it.")
        return redirect("new_batch", request.project.slug, study.pk)
    page = Paginator(cases_of(spot, kind), SNIPPETS_PER_PAGE).get_page(request.GET.get("page"))
    of_systems = report.spots.filter(system__in=context["systems"], key=key).order_by("system")
    over_time = zip(report.periods, spot.timeline, strict=True)
    context |= {
        "corpus": corpus,
        "spot": spot,
        "page": page,
        "snippets": snippets_of(list(page), keys_for(request, (case.dialog_id for case in page))),
        "n_flagged": tally(spot.counts, kind).n_flagged,
        "totals": [(k, tally(spot.counts, k.target), report.sources[k.target]) for k in kinds],
        "by_system": rates_chart(
            of_systems.values_list("system", "counts"), kinds, title="Rates per system"
        ),
        "over_time": rates_chart(over_time, kinds, title="Rates over time"),
    }
    return render(request, "trouble/spot.html", context)


urlpatterns = [
    path("corpora/<int:pk>/trouble/", trouble, name="trouble"),
    path("corpora/<int:pk>/trouble/<int:key>/", trouble_spot, name="trouble_spot"),
]
