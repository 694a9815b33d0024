"""The worker site."""

from decimal import Decimal
from urllib.parse import urlencode, urlsplit

from django.core.paginator import Paginator
from django.db.models import Count, Max, Min, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from dialjury.errors import InputError
from dialjury.policy import policy
from dialjury.site import at_current_address
from hits.sandbox import market, work
from hits.sandbox.documents import read_question
from hits.sandbox.forms import ProfileForm
from hits.sandbox.models import Assignment, Bonus, Hit, Message, Qualification, Status
from hits.sandbox.requirements import access_to, scores_of
from hits.sandbox.visits import Visit, worker_view

ROWS_PER_PAGE = 25


@worker_view
def find_hits(visit: Visit) -> HttpResponse:
    search = visit.request.GET.get("search", "").strip()
    rows = list(
        work.open_to(visit.worker)
        .values("hit_type")
        .annotate(n_hits=Count("pk"), first=Min("pk"), last=Max("pk"))
        .order_by("-last")
    )
    firsts = Hit.objects.select_related("hit_type").in_bulk([row["first"] for row in rows])
    scores, groups = scores_of(visit.worker), []
    for row in rows:
        hit = firsts[row["first"]]
        access = access_to(hit.hit_type, scores)
        words = f"{hit.hit_type.title} {hit.hit_type.description} {hit.hit_type.keywords}"
        if access.may_discover and search.casefold() in words.casefold():
            groups.append({"hit": hit, "n_hits": row["n_hits"], "access": access})
    accepted = Assignment.objects.filter(worker_id=visit.worker.pk, status=Status.ACCEPTED)
    context = {
        "groups": groups,
        "search": search,
        "queue": accepted.select_related("hit__hit_type"),
    }
    return visit.render("hits", context)


@worker_view
def show_hit(visit: Visit, code: str) -> HttpResponse:
    """A HIT as this worker has it: in preview, in hand, or submitted."""
    hit = get_object_or_404(Hit.objects.select_related("hit_type"), code=code)
    assignment = hit.assignments.filter(worker_id=visit.worker.pk).first()
    access = access_to(hit.hit_type, scores_of(visit.worker))
    others = work.open_to(visit.worker).filter(hit_type=hit.hit_type).exclude(pk=hit.pk)
    context: dict[str, object] = {"hit": hit, "assignment": assignment, "access": access}
    if assignment and assignment.status != Status.ACCEPTED:
        return visit.render("submitted", context | {"n_more": others.count()})
    parameters = {"assignmentId": work.PREVIEW_ID, "hitId": hit.code}
    if assignment:
        site = visit.request.build_absolute_uri(reverse("sandbox")).rstrip("/")
        parameters |= {
            "assignmentId": assignment.code,
            "workerId": visit.worker.pk,
            "turkSubmitTo": site,
        }
        context["seconds_left"] = int((assignment.deadline - timezone.now()).total_seconds())
    elif not hit.is_open:
        raise InputError("This HIT has expired, or other workers have taken its places.")
    elif not access.may_preview:
        raise InputError("You do not have the qualifications to see this HIT.")
    else:
        context["skip_to"] = others.filter(pk__gt=hit.pk).first() or others.first()
    question = read_question(hit.question)
    url = urlsplit(at_current_address(question.url))
    url = url._replace(query="&".join(filter(None, [url.query, urlencode(parameters)])))
    return visit.render("hit", context | {"url": url.geturl(), "height": question.frame_height})


@worker_view
def accept_hit(visit: Visit, code: str) -> HttpResponse:
    hit = get_object_or_404(Hit, code=code)
    if visit.request.method == "POST":
        preferred = None if "another" in visit.request.POST else hit
        hit = work.accept(hit.hit_type, visit.worker, preferred=preferred).hit
    return visit.redirect("sandbox_hit", hit.code)


@worker_view
def return_hit(visit: Visit, code: str) -> HttpResponse:
    if visit.request.method == "POST":
        work.give_back(get_object_or_404(Hit, code=code), visit.worker)
    return visit.redirect("sandbox")


@worker_view
def earnings(visit: Visit) -> HttpResponse:
    worker_id = visit.worker.pk
    done = Assignment.objects.filter(worker_id=worker_id).exclude(status=Status.ACCEPTED)
    rewards = dict(done.values_list("status").annotate(Sum("hit__hit_type__reward")))
    bonuses = Bonus.objects.filter(assignment__worker_id=worker_id)
    approved = rewards.get(Status.APPROVED, Decimal(0))
    bonus = bonuses.aggregate(total=Sum("amount", default=0))["total"]
    rows = done.select_related("hit__hit_type").prefetch_related("bonuses")
    pages = Paginator(rows.order_by("-submitted_at"), ROWS_PER_PAGE)
    context = {
        "total": approved + bonus,
        "approved": approved,
        "bonus": bonus,
        "awaiting": rewards.get(Status.SUBMITTED, Decimal(0)),
        "page": pages.get_page(visit.request.GET.get("page")),
        "letters": Message.objects.filter(worker_id=worker_id).order_by("-pk")[:ROWS_PER_PAGE],
    }
    return visit.render("earnings", context)


@worker_view
def qualifications(visit: Visit) -> HttpResponse:
    data = visit.request.POST if visit.request.method == "POST" else None
    form = ProfileForm(data, instance=visit.worker, label_suffix="")
    if form.is_valid():
        form.save()
        return visit.redirect("sandbox")
    granted = Qualification.objects.filter(worker_id=visit.worker.pk, status="Granted")
    return visit.render("qualifications", {"form": form, "granted": granted.select_related("type")})


@csrf_exempt
@xframe_options_exempt
@require_POST
def external_submit(request: HttpRequest) -> HttpResponse:
    """Open to whoever knows an assignment's id, so the page shows neither the key nor the HIT."""
    market.catch_up()
    try:
        work.submit(request.POST)
        response = render(request, "sandbox/receipt.html")
    except InputError as error:
        response = render(request, "sandbox/receipt.html", {"refusal": str(error)}, status=400)
    # It shows inside the worker site, which may have been opened under another of its names.
    response["Content-Security-Policy"] = policy(frame_ancestors="*")
    return response
