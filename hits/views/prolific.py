"""How Prolific's participants come in, and the page on which an owner connects the account."""

import re
from contextlib import suppress

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_safe

from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from hits.channels.base import ChannelError
from hits.marketplaces.clients import prolific_of
from hits.marketplaces.prolific.accounts import connect
from hits.marketplaces.prolific.submissions import read_submissions
from hits.models import Assignment, Batch, ProlificAccount
from hits.quality.hooks import gate
from hits.work.allocation import lease_for_submission
from hits.work.answering import worker_named
from hits.work.pages import introduction, next_path, turned_away, worker_page
from hits.work.tokens import sign, unsign

PROLIFIC_ID = re.compile("[A-Za-z0-9]{1,64}")


@require_safe
def arrive(request: HttpRequest, key: str) -> HttpResponse:
    """Nothing signs Prolific's parameters, so its API is asked. Then our own token takes over."""
    batch = _batch(key)
    name, remote_id = request.GET.get("PROLIFIC_PID", ""), request.GET.get("SESSION_ID", "")
    if not (PROLIFIC_ID.fullmatch(name) and PROLIFIC_ID.fullmatch(remote_id)):
        return turned_away(batch, "incomplete", status=400)
    if known := batch.assignments.filter(remote_id=remote_id, worker__key=name).first():
        return HttpResponseRedirect(next_path(batch, known))
    try:
        submission = prolific_of(batch).submission(remote_id, study_id=batch.remote_id)
    except ChannelError:
        return turned_away(batch, "unchecked", status=503)
    if submission is None or submission.worker != name or submission.status != "working":
        return turned_away(batch, "unknown", status=403)
    token = sign(f"submission.{key}", f"{worker_named(batch, name).pk}-{remote_id}")
    return HttpResponseRedirect(f"/work/{key}/prolific/{token}/")


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def begin(request: HttpRequest, key: str, token: str) -> HttpResponse:
    batch = _batch(key)
    number, remote_id = unsign(f"submission.{key}", token).split("-")
    worker_id = int(number)
    if request.method != "POST":
        if known := batch.assignments.filter(remote_id=remote_id, worker=worker_id).first():
            return HttpResponseRedirect(next_path(batch, known))
        context = introduction(batch) | {"has_work": True, "action": request.path}
        return worker_page(batch, "work/welcome.html", context)
    if detour := gate(batch, worker_id, request.path):
        return HttpResponseRedirect(detour, status=303)
    assignment = _lease(batch, worker_id, remote_id)
    if assignment is None:
        return turned_away(batch, "no_work")
    return HttpResponseRedirect(next_path(batch, assignment), status=303)


@sensitive_post_parameters("token")
@project_view(Role.OWNER)
def account(request: ProjectRequest) -> HttpResponse:
    connected = ProlificAccount.objects.filter(project=request.project)
    ids = {
        name: request.POST.get(name, "").strip() for name in ("workspace_id", "remote_project_id")
    }
    error = ""
    if request.method == "POST":
        try:
            if "disconnect" in request.POST:
                connected.delete()
            else:
                connect(request.project, token=request.POST.get("token", ""), **ids)
                messages.success(request, "Connected. Studies can now be published on Prolific.")
            return redirect("prolific_account", request.project.slug)
        except InputError as refusal:
            error = str(refusal)
    found = connected.first()
    context = {"account": found, "ids": ids if error else found, "error": error}
    fee = {"fee_percent": found and found.fee_rate * 100}
    return render(request, "hits/prolific_account.html", context | fee)


def _batch(key: str) -> Batch:
    batches = Batch.objects.select_related("study").exclude(remote_id="")
    return get_object_or_404(batches, key=key, channel=Batch.Channel.PROLIFIC)


def _lease(batch: Batch, worker_id: int, remote_id: str) -> Assignment | None:
    if assignment := lease_for_submission(batch, worker_id, remote_id):
        return assignment
    # They may replace someone whose return we have not yet heard of.
    with suppress(ChannelError):
        read_submissions(batch, prolific_of(batch))
    if assignment := lease_for_submission(batch, worker_id, remote_id):
        return assignment
    # Prolific is recruiting with nothing left to do, so the next round looks at its state.
    Batch.objects.filter(pk=batch.pk).update(remote_state="unknown")
    return None


urlpatterns = [path("batches/prolific/", account, name="prolific_account")]
public_urlpatterns = [
    path("work/<slug:key>/prolific/", arrive, name="work_prolific"),
    path("work/<slug:key>/prolific/<token>/", begin, name="work_prolific_begin"),
]
