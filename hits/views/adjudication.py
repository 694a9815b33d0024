"""Where a person settles ties and disputed items."""

from collections import Counter

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation.lookups import study_of
from annotation.models import Item
from annotation.presenting import transcript_of
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.typed import whole_number
from hits.models import Adjudication
from hits.quality.checks import wording
from hits.quality.disputes import decide, dispute_on, open_disputes
from hits.quality.forms import ValuesForm

PER_PAGE = 50


@project_view(Role.REQUESTER)
def disputes(request: ProjectRequest, pk: int) -> HttpResponse:
    study = study_of(request, pk)
    context: dict[str, object] = {"study": study, "is_decided": "decided" in request.GET}
    number = request.GET.get("page")
    if context["is_decided"]:
        ever = Adjudication.objects.values("item")
        decided = Item.objects.filter(pk__in=ever, study=study, decision__isnull=False)
        context["page"] = Paginator(decided.order_by("pk"), PER_PAGE).get_page(number)
    else:
        after = whole_number(request.GET.get("after"))
        found, onward = open_disputes(study, after=after)
        page = Paginator(found, PER_PAGE).get_page(number)
        items = Item.objects.in_bulk([dispute.item_id for dispute in page])
        rows = [(items[dispute.item_id], dispute) for dispute in page]
        context |= {"page": page, "rows": rows, "onward": onward, "after": after}
    return render(request, "quality/disputes.html", context)


@project_view(Role.REQUESTER)
def adjudicate(request: ProjectRequest, study_pk: int, pk: int) -> HttpResponse:
    study = study_of(request, study_pk)
    item = get_object_or_404(study.items, pk=pk)
    posted, questions = request.POST or None, study.questionnaire.questions
    form = ValuesForm(
        study.questionnaire, posted, blank="Leave to the crowd", initial=item.decision
    )
    # Only what has a consensus can be overruled.
    form.fields = {q.name: form.fields[q.name] for q in questions if q.measure}
    if form.is_valid():
        note = request.POST.get("note", "").replace("\0", "").strip()[:1000]
        if form.values or item.decision:
            decide(item, form.values, by=request.user, note=note)
        outcome = "your decision stands" if form.values else "the crowd's consensus stands"
        messages.success(request, f"On {item.key}, {outcome}.")
        return _next(request, item)
    answers = list(item.answers.counted().values_list("values", flat=True))
    dispute = dispute_on(questions, item.pk, answers, None)
    context = {
        "study": study,
        "item": item,
        "transcript": transcript_of(item) if item.dialog_id else "",
        "rows": [
            (
                form[q.name],
                Counter(wording(q, a[q.name]) for a in answers if q.name in a).most_common(),
                "Tie" if q in dispute.ties else "Disputed" if q in dispute.splits else "",
            )
            for q in questions
            if q.measure
        ],
        "has_scores": bool(study.questionnaire.scores),
        "history": item.adjudications.select_related("decided_by").order_by("-pk"),
    }
    return render(request, "quality/adjudicate.html", context)


def _next(request: ProjectRequest, item: Item) -> HttpResponse:
    """The dispute after this one, so that a person can work straight through them."""
    found = open_disputes(item.study, after=item.pk)[0]
    if following := min((dispute.item_id for dispute in found), default=None):
        return redirect("adjudicate", request.project.slug, item.study_id, following)
    return redirect("disputes", request.project.slug, item.study_id)


urlpatterns = [
    path("studies/<int:pk>/disputes/", disputes, name="disputes"),
    path("studies/<int:study_pk>/disputes/<int:pk>/", adjudicate, name="adjudicate"),
]
