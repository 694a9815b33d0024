"""How a worker comes in: by an open link, or in a marketplace's frame. Open to whoever has the
batch's key.
"""

import re
import secrets
from contextlib import suppress

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from annotation.models import Worker
from annotation.presenting import instruction_blocks, worker_view
from hits.allocation import admit, has_work, held_lease, lease_next, release
from hits.answering import worker_named
from hits.models import Assignment, Batch, Hit
from hits.pages import assignment_path, hand_back_path, personal_path, worker_page
from hits.quality.hooks import gate
from hits.tokens import sign, unsign
from hits.views.rating import item_of

PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
MARKETPLACE_ID = re.compile("[A-Za-z0-9]{1,64}")
COOKIE_SECONDS = 365 * 86_400


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def welcome(request: HttpRequest, key: str) -> HttpResponse:
    """A GET takes no lease, since mail and chat programs fetch links by themselves."""
    batch = _link_batch(key)
    cookie = f"worker_{batch.study.project_id}"
    worker = None
    with suppress(Http404):
        worker = _worker(batch, request.COOKIES.get(cookie, ""))
    if request.method != "POST":
        if worker:
            return HttpResponseRedirect(personal_path(batch, worker.pk))
        # Named in the form, so that a double click on Start makes one worker.
        newcomer = sign("newcomer", f"link-{secrets.token_hex(6)}")
        context = _introduction(batch) | {"has_work": has_work(batch), "newcomer": newcomer}
        return worker_page(batch, "work/welcome.html", context)
    worker = worker or worker_named(batch, unsign("newcomer", request.POST.get("newcomer", "")))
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
    finished = batch.assignments.filter(worker=worker, submitted_at__isnull=False)
    context = _introduction(batch) | {
        "lease": lease,
        "has_work": bool(lease) or has_work(batch, worker.pk),
        "n_finished": finished.count(),
        "others_at_work": batch.assignments.filter(status=Assignment.Status.ACCEPTED).exists(),
        "worker": worker,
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
    remote_id, name = request.GET.get("assignmentId", PREVIEW), request.GET.get("workerId", "")
    if remote_id == PREVIEW:
        view = worker_view(item_of(batch, hit.item_ids[0]), can_submit=False)
        return worker_page(batch, "work/preview.html", {"view": view, "n_items": len(hit.item_ids)})
    if not (MARKETPLACE_ID.fullmatch(remote_id) and MARKETPLACE_ID.fullmatch(name)):
        return worker_page(batch, "work/turned_away.html", {}, status=400)
    worker = worker_named(batch, name)
    if detour := gate(batch, worker.pk, request.get_full_path()):
        return HttpResponseRedirect(detour)
    assignment = admit(hit, worker, remote_id=remote_id)
    if assignment is None:
        return worker_page(batch, "work/turned_away.html", {"has_seen": True})
    is_unfinished = assignment.status in Assignment.UNFINISHED
    url = (assignment_path if is_unfinished else hand_back_path)(batch, assignment)
    return HttpResponseRedirect(url)


def _link_batch(key: str) -> Batch:
    batches = Batch.objects.select_related("study")
    return get_object_or_404(batches, key=key, channel=Batch.Channel.LINK)


def _worker(batch: Batch, token: str) -> Worker:
    return get_object_or_404(Worker, pk=unsign("worker", token), project=batch.study.project_id)


def _introduction(batch: Batch) -> dict[str, object]:
    return {"instructions": instruction_blocks(batch.study.questionnaire.instructions)}


def _to_work(batch: Batch, worker: Worker) -> HttpResponse:
    if detour := gate(batch, worker.pk, personal_path(batch, worker.pk)):
        return HttpResponseRedirect(detour, status=303)
    lease = lease_next(batch, worker.pk)
    url = assignment_path(batch, lease) if lease else personal_path(batch, worker.pk)
    return HttpResponseRedirect(url, status=303)


public_urlpatterns = [
    path("work/<slug:key>/", welcome, name="work_welcome"),
    path("work/<slug:key>/resume/<token>/", resume, name="work_resume"),
    path("work/<slug:key>/hit/<int:pk>/", marketplace_hit, name="work_hit"),
]
