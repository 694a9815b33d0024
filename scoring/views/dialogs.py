"""Browse and search a corpus, and read a dialog with all that was said about it."""

from collections import defaultdict
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from annotation.audio import playable
from annotation.filters import dialogs_matching, search_terms
from annotation.models import Corpus, Dialog
from annotation.pseudonyms import Pseudonyms, replaced
from annotation.views.studies import FilterForm
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from scoring.browsing import by_score, list_rows, verdicts_on
from scoring.features.repetition import repetitions
from scoring.models import Run

PAGE_SIZE = 50
PAGES_AHEAD = 20


class ListForm(FilterForm):
    sort = forms.CharField(label="Order", required=False)

    def __init__(self, *args: Any, runs: list[Run], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        orders = [("", "As imported")]
        for run in runs:
            orders.append((run.target, f"{run.learns.title}, lowest first"))
            orders.append((f"-{run.target}", f"{run.learns.title}, highest first"))
        orders += [("-turns", "Longest first"), ("turns", "Shortest first")]
        self.fields["sort"].widget = forms.Select({"data-submit": True}, orders)
        self.fields["system"].widget.attrs["data-submit"] = True
        self.fields["search"].label = "Search"
        self.fields["search"].widget.attrs["placeholder"] = 'Words, a "phrase" or an id'


@project_view(Role.RESEARCHER)
def dialogs(request: ProjectRequest, pk: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus.objects.visible(), project=request.project, pk=pk)
    runs = list(Run.objects.current().filter(corpus=corpus).order_by("pk"))
    sortable = [run for run in runs if run.learns.unit == "dialog"]
    form = ListForm(request.GET, corpus=corpus, runs=sortable)
    is_valid = form.is_valid()
    filters = form.filters()
    matching = dialogs_matching(corpus, filters) if is_valid else Dialog.objects.none()
    pks: Any = in_order(matching, form.cleaned_data.get("sort", ""), sortable)

    # A search reads dialogs, so it stops some pages ahead instead of counting all its matches.
    wanted = request.GET.get("page", "")
    number = int(wanted) if wanted.isdecimal() and len(wanted) < 9 else 1
    limit = (number + PAGES_AHEAD - 1) * PAGE_SIZE
    if "search" in filters:
        found = list(pks[: limit + 1])
        paginator, has_more = Paginator(found[:limit], PAGE_SIZE), len(found) > limit
    else:
        paginator, has_more = Paginator(pks, PAGE_SIZE), False
        paginator.count = matching.count()  # Far cheaper than counting through their scores.
    page = paginator.get_page(number)
    context = {
        "corpus": corpus,
        "form": form,
        "filters": filters,
        "page": page,
        "has_more": has_more,
        "runs": runs,
        "rows": list_rows(list(page), runs, search_terms(filters.get("search", ""))),
    }
    return render(request, "dialogs/list.html", context)


def in_order(matching: QuerySet[Dialog], sort: str, runs: list[Run]) -> QuerySet[Any]:
    for run in runs:
        if run.target == sort.removeprefix("-"):
            return by_score(matching, run, highest_first=sort.startswith("-"))
    order = {"turns": ["n_turns"], "-turns": ["-n_turns"]}.get(sort, [])
    return matching.order_by(*order, "pk").values_list("pk", flat=True)


@project_view(Role.RESEARCHER)
def transcript(request: ProjectRequest, pk: int) -> HttpResponse:
    visible = Dialog.objects.visible().filter(corpus__project=request.project)
    dialog = get_object_or_404(visible.select_related("corpus"), pk=pk)
    verdicts = verdicts_on(dialog)
    if dialog.caller and request.role < Role.REQUESTER:
        names = dialog.caller, Pseudonyms(request.project).caller(dialog.caller)
        dialog.meta, dialog.events = replaced([dialog.meta, dialog.events], *names)
    events = defaultdict(list)
    for event in dialog.events:
        events[max(0, min(event["before_turn"], dialog.n_turns))].append(event)
    repeated = repetitions(dialog.turns)
    audible = playable([dialog])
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
