"""The page on which a worker answers an item, on any channel.

Its signed address is the only credential. With no cookie there is nothing for a forged request
to ride on, so these views need no CSRF token.
"""

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import path
from django.utils.translation import gettext
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from annotation.models import Dialog, Item, Study, Worker
from annotation.presenting import worker_view
from annotation.questionnaires import InvalidAnswer, clean_answer
from hits import sql
from hits.allocation import lease_next
from hits.answering import save_reply
from hits.models import Assignment, Batch
from hits.pages import assignment_path, hand_back_page, hand_back_path, personal_path, worker_page
from hits.tokens import unsign


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def rate(request: HttpRequest, key: str, token: str, number: int) -> HttpResponse:
    assignment = _assignment(key, token)
    batch, position = assignment.batch, number - 1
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
    given = request.GET.get("saves", "0")
    saves = int(given) if given.isdecimal() and len(given) < 9 else -1
    assignment.worker = sql.by_id(Worker, assignment.worker_id)
    with sql.one_commit():
        is_saved = save_reply(assignment, position, values, saves=saves)
        stored = assignment.replies[position : position + 1]
        if not is_saved and stored and stored[0]["values"] != values:
            return _see_other(assignment_path(batch, assignment, position) + "?stale")
        return _see_other(_onward(assignment, position, take_lease=True))


@require_safe
def hand_back(request: HttpRequest, key: str, token: str) -> HttpResponse:
    """Only the worker's own browser can tell a marketplace that the work is done."""
    assignment = _assignment(key, token)
    if not assignment.remote_id or assignment.status in Assignment.UNFINISHED:
        return HttpResponseRedirect(assignment_path(assignment.batch, assignment))
    return hand_back_page(assignment, token)


def item_of(batch: Batch, item_id: int) -> Item:
    item = sql.by_id(Item, item_id)
    assert item.dialog_id, "Only a study with dialogs can be published."
    item.study, item.dialog = batch.study, sql.by_id(Dialog, item.dialog_id, only="turns")
    return item


def _assignment(key: str, token: str) -> Assignment:
    for assignment in sql.select(Assignment, "id = %s", [int(unsign("assignment", token))]):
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
    if take_lease and (lease := lease_next(batch, assignment.worker_id, after=assignment.hit_id)):
        return assignment_path(batch, lease)
    return personal_path(batch, assignment.worker_id)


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
    if is_finished:
        label = gettext("Saved")
    else:
        label = gettext("Next") if position + 1 < n_items else gettext("Submit")
    here = assignment_path(batch, assignment, position)
    context = {
        "view": worker_view(
            item_of(batch, assignment.item_ids[position]),
            form=request.POST if request else stored.get("values"),
            errors=error.errors if error else None,
            submit_label=label,
            can_submit=not is_finished,
        ),
        "action": f"{here}?saves={stored['saves']}" if stored else here,
        "number": position + 1,
        "n_items": n_items,
        "is_stale": is_stale,
        "onward": _onward(assignment, position) if is_finished else "",
        "personal": "" if assignment.remote_id else personal_path(batch, assignment.worker_id),
    }
    return worker_page(batch, "work/item.html", context, status=400 if error else 200)


def _see_other(url: str) -> HttpResponse:
    return HttpResponseRedirect(url, status=303)


public_urlpatterns = [
    path("work/<slug:key>/rate/<token>/<int:number>/", rate, name="work_rate"),
    path("work/<slug:key>/finish/<token>/", hand_back, name="work_hand_back"),
]
