"""What all the workers' pages share: their addresses, and headers that let them be framed."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.crypto import salted_hmac

from annotation.presenting import instruction_blocks
from dialjury.policy import policy
from hits.channels.mturk import LOOPBACK
from hits.marketplaces.clients import mturk
from hits.models import Assignment, Batch
from hits.work.tokens import seal, sign


def worker_page(
    batch: Batch, template: str, context: dict[str, Any], *, status: int = 200
) -> HttpResponse:
    """Rendered without the request, so no page can come to need a session or a cookie."""
    html = render_to_string(template, {"batch": batch} | context)
    origins = " ".join(["'self'", *_marketplace_origins(batch)])
    headers = {
        "Content-Security-Policy": policy(
            img_src="'self' data:", form_action=origins, frame_ancestors=origins
        ),
        # Back must fetch the page again, or it would not show what has been saved since.
        "Cache-Control": "no-store",
    }
    response = HttpResponse(html, status=status, headers=headers)
    response.xframe_options_exempt = True
    return response


def introduction(batch: Batch) -> dict[str, object]:
    return {"instructions": instruction_blocks(batch.study.questionnaire.instructions)}


def turned_away(batch: Batch, why: str, *, status: int = 200) -> HttpResponse:
    return worker_page(batch, "work/turned_away.html", {"why": why}, status=status)


def hand_back_page(assignment: Assignment, token: str) -> HttpResponse:
    batch = assignment.batch
    if batch.is_prolific:
        url = f"{settings.PROLIFIC_SITE_URL}/submissions/complete?cc={batch.completion_code}"
        return worker_page(batch, "work/complete.html", {"assignment": assignment, "url": url})
    context = {
        "assignment": assignment,
        "submit_url": mturk().submit_url,
        # A marketplace refuses a form with nothing but the assignment's id.
        "receipt": salted_hmac("hits.receipt", token).hexdigest()[:12].upper(),
    }
    return worker_page(assignment.batch, "work/hand_back.html", context)


def assignment_path(batch: Batch, assignment: Assignment, position: int | None = None) -> str:
    """The page of one item; by default the first one that is still to be answered."""
    if position is None:
        position = min(len(assignment.replies), len(assignment.item_ids) - 1)
    return f"/work/{batch.key}/rate/{seal(assignment.pk, position)}/"


def hand_back_path(batch: Batch, assignment: Assignment) -> str:
    return f"/work/{batch.key}/finish/{sign('assignment', assignment.pk)}/"


def next_path(batch: Batch, assignment: Assignment) -> str:
    """Where a marketplace's worker left off."""
    is_unfinished = assignment.status in Assignment.UNFINISHED
    return (assignment_path if is_unfinished else hand_back_path)(batch, assignment)


def personal_path(batch: Batch, worker_id: int) -> str:
    return f"/work/{batch.key}/resume/{sign('worker', worker_id)}/"


def _marketplace_origins(batch: Batch) -> list[str]:
    if not batch.is_mturk:
        return []
    site = urlsplit(mturk().worker_site)
    if site.hostname not in LOOPBACK:
        return [f"{site.scheme}://{site.netloc}"]
    return [f"{site.scheme}://{host}:{site.port or '*'}" for host in LOOPBACK]
