"""The page on which a worker answers an item, on any channel.

Its signed address is the only credential. With no cookie there is nothing for a forged request
to ride on, so these views need no CSRF token.
"""

from datetime import timedelta

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from annotation.models import Study, Worker
from annotation.presenting import COMMENT_FIELD, MAX_COMMENT_LENGTH
from annotation.questionnaires import InvalidAnswer, clean_answer
from dialjury.typed import whole_number
from hits import sql
from hits.models import Assignment, Batch
from hits.quality.checks import has_hidden_checks, item_for
from hits.quality.entry import next_step
from hits.quality.hooks import gate, longest_hit
from hits.quality.options import options_of
from hits.quality.showing import batch_view, play
from hits.quality.signs import signs_in
from hits.work.allocation import lease_next
from hits.work.answering import save_reply
from hits.work.pages import (
    assignment_path,
    hand_back_page,
    hand_back_path,
    personal_path,
    worker_page,
)
from hits.work.tokens import unseal, unsign

GRACE = timedelta(hours=1)  # Late work is still taken, so its recordings play a while longer.


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def rate(request: HttpRequest, key: str, token: str) -> HttpResponse:
    assignment_id, position = unseal(token)
    assignment = _assignment(key, assignment_id)
    batch = assignment.batch
    if not 0 <= position < len(assignment.item_ids):
        raise Http404
    if position > len(assignment.replies):
        return HttpResponseRedirect(_onward(assignment, len(assignment.replies) - 1))
    if request.method != "POST":
        return _item_page(assignment, position, is_stale="stale" in request.GET)
    if assignment.status not in Assignment.UNFINISHED:
        return _see_other(_onward(assignment, position, take_lease=True))
    try:
        values = clean_answer(batch.study.questionnaire, request.POST)
    except InvalidAnswer as error:
        return _item_page(assignment, position, request=request, error=error)
    saves = whole_number(request.GET.get("saves", "0"), -1)
    assignment.worker = sql.by_id(Worker, assignment.worker_id)
    signs = signs_in(request.POST.get("_signs", ""), request.META.get("HTTP_USER_AGENT", ""))
    with sql.one_commit():
        is_saved = save_reply(
            assignment, position, values, saves=saves, comment=_comment(request), signs=signs
        )
        stored = assignment.replies[position : position + 1]
        if not is_saved and stored and stored[0]["values"] != values:
            return _see_other(assignment_path(batch, assignment, position) + "?stale")
        return _see_other(_onward(assignment, position, take_lease=True))


@require_safe
def hand_back(request: HttpRequest, key: str, token: str) -> HttpResponse:
    """Only the worker's own browser can tell a marketplace that the work is done."""
    assignment = _assignment(key, int(unsign("assignment", token)))
    if not assignment.remote_id or assignment.status in Assignment.UNFINISHED:
        return HttpResponseRedirect(assignment_path(assignment.batch, assignment))
    return hand_back_page(assignment, token)


@require_safe
def recording(
    request: HttpRequest, key: str, token: str, turn: int | None = None
) -> HttpResponseBase:
    assignment_id, position = unseal(token)
    assignment = _assignment(key, assignment_id)
    # An address that is passed on, or kept, plays nothing once the work is over.
    if assignment.status not in Assignment.UNFINISHED or position > len(assignment.replies):
        raise Http404
    if assignment.expires_at + GRACE < timezone.now():
        raise Http404
    item = item_for(assignment.batch.study, assignment.item_ids[position])
    return play(request, assignment.batch, item, turn)


def _assignment(key: str, pk: int) -> Assignment:
    for assignment in sql.select(Assignment, "id = %s", [pk]):
        assignment.batch = sql.by_id(Batch, assignment.batch_id)
        if assignment.batch.key == key:
            assignment.batch.study = sql.by_id(Study, assignment.batch.study_id)
            return assignment
    raise Http404


def _onward(assignment: Assignment, position: int, *, take_lease: bool = False) -> str:
    """Where a worker goes from the item at `position`."""
    batch = assignment.batch
    if assignment.status in Assignment.UNFINISHED:
        return assignment_path(batch, assignment, position + 1)
    if assignment.remote_id:
        return hand_back_path(batch, assignment) + "#send"
    if take_lease and next_step(batch, assignment.worker_id) is None:
        lease = lease_next(batch, assignment.worker_id, after=assignment.hit_id)
        if lease:
            return assignment_path(batch, lease)
    personal = personal_path(batch, assignment.worker_id)
    return gate(batch, assignment.worker_id, personal) or personal


def _item_page(
    assignment: Assignment,
    position: int,
    *,
    request: HttpRequest | None = None,
    error: InvalidAnswer | None = None,
    is_stale: bool = False,
) -> HttpResponse:
    batch, n_items = assignment.batch, len(assignment.item_ids)
    stored = assignment.replies[position] if position < len(assignment.replies) else {}
    is_finished = assignment.status not in Assignment.UNFINISHED
    # Where checks may be slipped in, a HIT must look the same with them and without.
    is_padded = bool(options_of(batch).check_percent) and has_hidden_checks(batch.study_id)
    if is_padded:
        n_items = 1 if batch.items_per_hit == 1 else max(n_items, longest_hit(batch))
    if is_finished:
        label = gettext("Saved")
    elif is_padded:
        label = gettext("Next") if n_items > 1 else gettext("Submit")
    else:
        label = gettext("Next") if position + 1 < n_items else gettext("Submit")
    here = assignment_path(batch, assignment, position)
    context = {
        "view": batch_view(
            batch,
            item_for(batch.study, assignment.item_ids[position]),
            "" if is_finished else here,
            comment=_comment(request) if request else stored.get("comment", ""),
            form=request.POST if request else stored.get("values"),
            errors=error.errors if error else None,
            submit_label=label,
            can_submit=not is_finished,
        ),
        "action": f"{here}?saves={stored['saves']}" if stored else here,
        "number": position + 1,
        "n_items": n_items,
        "is_padded": is_padded,
        "is_stale": is_stale,
        "onward": _onward(assignment, position) if is_finished else "",
        "personal": "" if assignment.remote_id else personal_path(batch, assignment.worker_id),
    }
    return worker_page(batch, "work/item.html", context, status=400 if error else 200)


def _comment(request: HttpRequest) -> str:
    typed = request.POST.get(COMMENT_FIELD, "").replace("\r\n", "\n").replace("\0", "")
    return typed.strip()[:MAX_COMMENT_LENGTH]


def _see_other(url: str) -> HttpResponse:
    return HttpResponseRedirect(url, status=303)


public_urlpatterns = [
    path("work/<slug:key>/rate/<token>/", rate, name="work_rate"),
    path("work/<slug:key>/rate/<token>/audio/", recording),
    path("work/<slug:key>/rate/<token>/audio/<int:turn>/", recording),
    path("work/<slug:key>/finish/<token>/", hand_back, name="work_hand_back"),
]
