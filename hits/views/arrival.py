"""How a worker comes in: by a link, or in MTurk's frame. Open to whoever has the batch's key."""

import re
import secrets
from contextlib import suppress
from urllib.parse import quote

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from annotation.models import Worker
from annotation.presenting import worker_view
from hits.models import Assignment, Batch, Hit
from hits.quality.checks import item_for
from hits.quality.hooks import gate
from hits.work.allocation import admit, has_work, held_lease, is_at_cap, lease_next, release
from hits.work.answering import worker_named
from hits.work.identities import ANONYMOUS, MAX_NAME_LENGTH, NAMED, PANEL, may_enter, tidy_name
from hits.work.pages import (
    assignment_path,
    introduction,
    next_path,
    personal_path,
    turned_away,
    worker_page,
)
from hits.work.tokens import sign, unsign

PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
MARKETPLACE_ID = re.compile("[A-Za-z0-9]{1,64}")
# No brackets or percent signs, so that a placeholder that a panel left unfilled is nobody.
PANEL_ID = re.compile(r"(?!ID$)[\w.:@+=/ -]{1,150}")
COOKIE_SECONDS = 365 * 86_400


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def welcome(request: HttpRequest, key: str) -> HttpResponse:
    """A GET takes no lease, since mail and chat programs fetch links by themselves."""
    batch = _link_batch(key)
    if batch.is_invite_only:
        return turned_away(batch, "uninvited", status=403)
    if batch.id_parameter:
        return _welcome_from_panel(request, batch)
    cookie = f"worker_{batch.study.project_id}"
    worker = None
    with suppress(Http404):
        worker = _worker(batch, request.COOKIES.get(cookie, ""))
    if request.method != "POST":
        if worker:
            return HttpResponseRedirect(personal_path(batch, worker.pk))
        # Named in the form, so that a double click on Start makes one worker.
        return _welcome_page(batch, ANONYMOUS + secrets.token_hex(6), asks_name=True)
    if worker is None:
        newcomer = _newcomer(request, ANONYMOUS)
        name = tidy_name(request.POST.get("name", "")).casefold()[:MAX_NAME_LENGTH]
        worker = worker_named(batch, NAMED + name if name else newcomer, form=newcomer)
        if name and worker.first_form != newcomer and request.POST.get("claimed") != name:
            return _welcome_page(batch, newcomer, asks_name=True, taken=name)
    response = _to_work(batch, worker)
    # A comfort, not a need: where cookies work, the same browser stays the same worker.
    response.set_cookie(
        cookie,
        sign("worker", worker.pk),
        max_age=COOKIE_SECONDS,
        path="/work/",
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def resume(request: HttpRequest, key: str, token: str) -> HttpResponse:
    """A link worker's own page: go on, stop, or learn that nothing is left."""
    batch = _link_batch(key)
    worker = _worker(batch, token)
    here = personal_path(batch, worker.pk)
    if request.method == "POST":
        if "stop" not in request.POST:
            return _to_work(batch, worker)
        if lease := held_lease(batch, worker.pk):
            release(lease)
        return HttpResponseRedirect(here, status=303)
    lease = held_lease(batch, worker.pk)
    n_finished = sum(
        batch_id == batch.pk
        for batch_id in worker.assignments.filter(submitted_at__isnull=False).values_list(
            "batch", flat=True
        )
    )
    can_go_on = bool(lease) or has_work(batch, worker.pk)
    name = worker.key.split(":", 1)[-1]
    context = introduction(batch) | {
        "lease": lease,
        "has_work": can_go_on,
        "is_at_cap": is_at_cap(batch, worker.pk),
        "n_finished": n_finished,
        # With no cap there is no set amount of work, so whoever has done some may leave.
        "may_complete": n_finished and not (can_go_on and batch.max_per_worker),
        "completion_url": batch.completion_url.replace("{id}", quote(name, safe="")),
        "others_at_work": batch.assignments.filter(status=Assignment.Status.ACCEPTED).exists(),
        "name": name,
        "here": here,
    }
    return worker_page(batch, "work/resume.html", context)


@require_safe
def marketplace_hit(request: HttpRequest, key: str, pk: int) -> HttpResponse:
    """An ExternalQuestion's address. Nothing signs its parameters, so they only name an attempt,
    which counts once the marketplace lists it.
    """
    hits = Hit.objects.select_related("batch__study").filter(batch__channel=Batch.Channel.MTURK)
    hit = get_object_or_404(hits, pk=pk, batch__key=key)
    batch = hit.batch
    if not hit.item_ids:
        return turned_away(batch, "erased")
    remote_id, name = request.GET.get("assignmentId", PREVIEW), request.GET.get("workerId", "")
    if remote_id == PREVIEW:
        view = worker_view(item_for(batch.study, hit.item_ids[0]), can_submit=False)
        return worker_page(batch, "work/preview.html", {"view": view, "n_items": len(hit.item_ids)})
    if not (MARKETPLACE_ID.fullmatch(remote_id) and MARKETPLACE_ID.fullmatch(name)):
        return turned_away(batch, "incomplete", status=400)
    worker = worker_named(batch, name)
    if detour := gate(batch, worker.pk, request.get_full_path()):
        return HttpResponseRedirect(detour)
    assignment = admit(hit, worker, remote_id=remote_id)
    if assignment is None:
        is_capped = is_at_cap(batch, worker.pk, besides_hit=hit.pk)
        return turned_away(batch, "capped" if is_capped else "seen")
    return HttpResponseRedirect(next_path(batch, assignment))


def _welcome_from_panel(request: HttpRequest, batch: Batch) -> HttpResponse:
    if request.method == "POST":
        return _to_work(batch, worker_named(batch, _newcomer(request, PANEL)))
    given = request.GET.get(batch.id_parameter, "").strip()
    if not PANEL_ID.fullmatch(given):
        return turned_away(batch, "incomplete", status=400)
    if worker := _known(batch, PANEL + given):
        return HttpResponseRedirect(personal_path(batch, worker.pk))
    return _welcome_page(batch, PANEL + given)


def _newcomer(request: HttpRequest, kind: str) -> str:
    key = unsign("newcomer", request.POST.get("newcomer", ""))
    if not key.startswith(kind):
        raise Http404
    return key


def _welcome_page(batch: Batch, newcomer: str, **context: object) -> HttpResponse:
    context |= {"has_work": has_work(batch), "newcomer": sign("newcomer", newcomer)}
    return worker_page(batch, "work/welcome.html", introduction(batch) | context)


def _link_batch(key: str) -> Batch:
    batches = Batch.objects.select_related("study")
    return get_object_or_404(batches, key=key, channel=Batch.Channel.LINK)


def _known(batch: Batch, key: str) -> Worker | None:
    workers = Worker.objects.filter(project=batch.study.project_id, channel=batch.channel)
    return workers.filter(key=key).first()


def _worker(batch: Batch, token: str) -> Worker:
    worker = get_object_or_404(Worker, pk=unsign("worker", token), project=batch.study.project_id)
    if not may_enter(batch, worker):
        raise Http404
    return worker


def _to_work(batch: Batch, worker: Worker) -> HttpResponse:
    here = personal_path(batch, worker.pk)
    if detour := gate(batch, worker.pk, here):
        return HttpResponseRedirect(detour, status=303)
    lease = lease_next(batch, worker.pk)
    return HttpResponseRedirect(assignment_path(batch, lease) if lease else here, status=303)


public_urlpatterns = [
    path("work/<slug:key>/", welcome, name="work_welcome"),
    path("work/<slug:key>/resume/<token>/", resume, name="work_resume"),
    path("work/<slug:key>/hit/<int:pk>/", marketplace_hit, name="work_hit"),
]
