"""Personal links. Each lets its holder work and be owed money, so they are for requesters."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path

from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role
from dialjury.site import site_url
from dialjury.typed import whole_number
from hits.lookups import batch_of
from hits.work.identities import invite
from hits.work.pages import personal_path
from scoring.attachments import csv_response

PER_PAGE = 50


@project_view(Role.REQUESTER)
def invitations(request: ProjectRequest, pk: int) -> HttpResponseBase:
    batch, site = batch_of(request, pk), site_url()
    if request.method == "POST":
        if "revoke" in request.POST:
            revoked = batch.invitations.filter(pk=whole_number(request.POST["revoke"]))
            revoked.update(is_revoked=True)
        else:
            n_new = invite(batch, request.POST.get("names", ""))
            messages.success(request, f"Made {n_new} new link{'s' * (n_new != 1)}.")
        return redirect("invitations", request.project.slug, batch.pk)
    invited = batch.invitations.filter(is_revoked=False).order_by("pk")
    if "csv" in request.GET:
        links = [(one.name, site + personal_path(batch, one.worker_id)) for one in invited]
        return csv_response(f"invitations-{batch.pk}", ["name", "link"], links)
    page = Paginator(invited, PER_PAGE).get_page(request.GET.get("page"))
    finished = batch.assignments.filter(
        worker__in=[one.worker_id for one in page], submitted_at__isnull=False
    )
    counts = dict(finished.values_list("worker").annotate(Count("pk")))
    rows = [
        (one, site + personal_path(batch, one.worker_id), counts.get(one.worker_id, 0))
        for one in page
    ]
    return render(request, "hits/invitations.html", {"batch": batch, "page": page, "rows": rows})


urlpatterns = [path("batches/<int:pk>/invitations/", invitations, name="invitations")]
