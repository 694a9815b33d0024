"""Browse and search a corpus, and read a dialog with all that was said about it."""

from collections import defaultdict
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from annotation.audio import playable
from annotation.filters import dialogs_matching, search_terms
from annotation.lookups import corpus_of, dialog_of, keys_for, sees_real_ids
from annotation.models import Dialog
from annotation.pseudonyms import Pseudonyms
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.typed import whole_number
from scoring.browsing import in_order, list_rows, verdicts_on
from scoring.features.repetition import repetitions
from scoring.forms import ListForm
from scoring.models import Run

PAGE_SIZE = 50
PAGES_AHEAD = 20


@project_view(Role.RESEARCHER)
def dialogs(request: ProjectRequest, pk: int) -> HttpResponse:
    corpus = corpus_of(request, pk)
    runs = list(Run.objects.current().filter(corpus=corpus).order_by("pk"))
    sortable = [run for run in runs if run.learns.unit == "dialog"]
    form = ListForm(request.GET, corpus=corpus, runs=sortable)
    is_valid = form.is_valid()
    filters = form.filters()
    matching: QuerySet[Dialog] = Dialog.objects.none()
    if is_valid:
        matching = dialogs_matching(corpus, filters, real_ids=sees_real_ids(request))
    pks: Any = in_order(matching, form.cleaned_data.get("sort", ""), sortable)

    # A search reads dialogs, so it stops some pages ahead instead of counting all its matches.
    number = whole_number(request.GET.get("page"), 1)
    limit = (number + PAGES_AHEAD - 1) * PAGE_SIZE
    if "search" in filters:
        found = list(pks[: limit + 1])
        paginator, has_more = Paginator(found[:limit], PAGE_SIZE), len(found) > limit
    else:
        paginator, has_more = Paginator(pks, PAGE_SIZE), False
        paginator.count = matching.count()  # Far cheaper than counting through their scores.
    page = paginator.get_page(number)
    pks, terms = list(page), search_terms(filters.get("search", ""))
    context = {
        "corpus": corpus,
        "form": form,
        "filters": filters,
        "page": page,
        "has_more": has_more,
        "runs": runs,
        "rows": list_rows(pks, runs, terms, keys_for(request, pks)),
    }
    return render(request, "dialogs/list.html", context)


@project_view(Role.RESEARCHER)
def transcript(request: ProjectRequest, pk: int) -> HttpResponse:
    dialog = dialog_of(request, pk)
    verdicts = verdicts_on(dialog)
    audible = playable([dialog])
    if not sees_real_ids(request):
        Pseudonyms(request.project).hide_caller(dialog)
    events = defaultdict(list)
    for event in dialog.events:
        events[max(0, min(event["before_turn"], dialog.n_turns))].append(event)
    repeated = repetitions(dialog.turns)
    others = dialogs_matching(dialog.corpus, {}).values_list("pk", flat=True)
    context = {
        "corpus": dialog.corpus,
        "dialog": dialog,
        "turns": [
            {"number": n, "logged": turn, "verdicts": verdicts.get(n), "events": events[n]}
            | {"labels": list(turn.get("labels", {}).items()), "repetition": repeated.get(n)}
            for n, turn in enumerate(dialog.turns)
        ],
        "audible_turns": {turn for _, turn in audible},
        "has_call_audio": (pk, None) in audible,
        "last_events": events[dialog.n_turns],
        "verdicts": verdicts.get(None),
        # As pairs, since a template would take a key named "items" for the method.
        "labels": list(dialog.labels.items()),
        "meta": list(dialog.meta.items()),
        "previous": others.filter(pk__lt=pk).order_by("-pk").first(),
        "next": others.filter(pk__gt=pk).order_by("pk").first(),
    }
    return render(request, "dialogs/transcript.html", context)


urlpatterns = [
    path("corpora/<int:pk>/dialogs/", dialogs, name="dialogs"),
    path("corpora/dialogs/<int:pk>/", transcript, name="dialog"),
]
