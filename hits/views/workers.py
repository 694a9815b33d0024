"""A study's workers. These pages show who they are, so they are for requesters."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from annotation.lookups import study_of
from annotation.models import Study, Worker
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from hits.quality import profiles
from hits.quality.doubts import check_tallies
from hits.quality.signs import MAX_WORDS_PER_SECOND
from hits.quality.standings import set_standing, standing_of

PER_PAGE = 50
CHANGES = {
    "leave_out": ({"is_left_out": True}, "Their answers no longer count. Their pay is unchanged."),
    "count": ({"is_left_out": False}, "Their answers count again."),
    "bar": ({"is_barred": True}, "They can finish what they have begun, and get nothing more."),
    "allow": ({"is_barred": False}, "They can work again."),
}


@project_view(Role.REQUESTER)
def workers(request: ProjectRequest, pk: int) -> HttpResponse:
    study = study_of(request, pk)
    page = Paginator(profiles.workers_of(study), PER_PAGE).get_page(request.GET.get("page"))
    n_doubtful = dict(page.object_list)
    total_of = profiles.totals_of(study, n_doubtful)
    standings = {s.worker_id: s for s in study.standings.filter(worker__in=n_doubtful)}
    tallies, named = check_tallies(study, n_doubtful), Worker.objects.in_bulk(n_doubtful)
    rows = [
        (named[w], standings.get(w), total_of.get(w), tallies[w], n) for w, n in n_doubtful.items()
    ]
    return render(request, "quality/workers.html", {"study": study, "page": page, "rows": rows})


@project_view(Role.REQUESTER)
def worker_detail(request: ProjectRequest, study_pk: int, pk: int) -> HttpResponse:
    study = study_of(request, study_pk)
    worker = get_object_or_404(request.project.workers, pk=pk)
    if request.method == "POST":
        return _change(request, study, worker)
    profile, tally = profiles.profile_of(study, worker), check_tallies(study, [pk])[pk]
    context = {
        "study": study,
        "worker": worker,
        "standing": standing_of(study.pk, pk),
        "profile": profile,
        "n_answers": study.answers.filter(worker=pk, purpose="work").count(),
        "tally": tally,
        "consents": worker.consents.filter(form__study=study).select_related("form"),
        "chart": _pace_chart(profile.pace) if profile.pace else None,
        "max_speed": MAX_WORDS_PER_SECOND,
    }
    return render(request, "quality/worker.html", context)


def _change(request: ProjectRequest, study: Study, worker: Worker) -> HttpResponse:
    if (action := request.POST.get("action", "")) not in CHANGES:
        raise InputError("Choose what to do with this worker.")
    change, outcome = CHANGES[action]
    reason = " ".join(request.POST.get("reason", "")[:500].split())
    set_standing(study, worker.pk, by=request.user, reason=reason, **change)
    messages.success(request, outcome)
    return redirect("worker", request.project.slug, study.pk, worker.pk)


def _pace_chart(pace: list[tuple[int, float, bool]]) -> dict[str, object]:
    """Points in the template's plot area, x 50–470 and y 190–10. Long pauses sit at the top."""
    most_words = max(n_words for n_words, _, _ in pace) or 1
    most_seconds = max(1, sorted(seconds for _, seconds, _ in pace)[len(pace) * 19 // 20])
    points = [
        (round(50 + 420 * n / most_words), round(190 - 180 * min(1, s / most_seconds)), is_hasty)
        for n, s, is_hasty in pace
    ]
    return {"points": points, "words": most_words, "seconds": most_seconds}


urlpatterns = [
    path("studies/<int:pk>/workers/", workers, name="workers"),
    path("studies/<int:study_pk>/workers/<int:pk>/", worker_detail, name="worker"),
]
