"""Exports, models and reports as responses, for pages and the API alike."""

from collections.abc import Iterable, Sequence
from io import BytesIO

from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404

from annotation.models import Study
from dialjury.accounts.access import ProjectRequest, require_role
from dialjury.accounts.models import Role
from dialjury.jobs.models import Job
from dialjury.policy import policy
from dialjury.spreadsheets import MARK, as_csv
from scoring.models import Results, Run
from scoring.reporting.document import report_html


def stored_export(request: ProjectRequest, jobs: QuerySet[Job], pk: int) -> FileResponse:
    done = get_object_or_404(jobs, pk=pk, status=Job.Status.DONE)
    if done.arguments.get("real_ids"):
        require_role(request, Role.REQUESTER)
    if not default_storage.exists(done.result["file"]):
        raise Http404
    return attachment(default_storage.open(done.result["file"]), done.result["name"])


def attachment(file: object, name: str) -> FileResponse:
    response = FileResponse(file, as_attachment=True, filename=name)
    response.block_size = 2**20  # The default of 4 kB makes a large download slow.
    response["Cache-Control"] = "private, no-store"
    return response


def model_file(run: Run) -> FileResponse:
    return attachment(default_storage.open(run.file), f"{run.target}-{run.pk}.skops")


def report_page(study: Study, results: Results) -> HttpResponse:
    """One file that needs nothing else, so its style is inline. It has no script."""
    own = policy(default_src="'none'", style_src="'unsafe-inline'")
    return HttpResponse(report_html(study, results), headers={"Content-Security-Policy": own})


def csv_response(name: str, header: list[str], rows: Iterable[Sequence[object]]) -> FileResponse:
    return attachment(BytesIO((MARK + as_csv([header, *rows])).encode()), f"{name}.csv")
