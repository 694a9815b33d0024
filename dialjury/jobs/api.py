from typing import Annotated, Any

from django.urls import resolve
from ninja import Field, ModelSchema, Query, Router

from dialjury.accounts.access import ProjectRequest
from dialjury.accounts.models import Role
from dialjury.api.access import RESEARCHER
from dialjury.api.bodies import one_of
from dialjury.api.paging import Page, Paging, by_id
from dialjury.jobs import queue
from dialjury.jobs.lookups import job_of, job_to_steer
from dialjury.jobs.models import Job

router = Router(tags=["Jobs"], auth=RESEARCHER)

StatusName = Annotated[str, one_of(Job.Status.values)]

# What a job made, by the name of the page that it leads to.
_MADE = {"corpus": "corpus", "study": "study", "results": "study", "run": "model", "batch": "batch"}
_FOR_ALL = {"summary", "dialogs", "turns", "answers", "skipped", "cause", "name", "size"}


class JobOut(ModelSchema):
    result: dict[str, Any] = Field(
        description="Once done: a `summary`, counts, and the id of the `corpus`, `study`, `model` "
        "or `batch` that it made. An upload that needs a mapping has a `cause` and a `preview`."
    )

    class Meta:
        model = Job
        fields = (
            "id",
            "title",
            "status",
            "n_done",
            "n_total",
            "message",
            "created_at",
            "finished_at",
        )

    @staticmethod
    def resolve_result(job: Job, context: dict[str, Any]) -> dict[str, Any]:
        may_upload = context["request"].role >= Role.REQUESTER
        shown = _FOR_ALL | {"preview", "ignored"} if may_upload else _FOR_ALL
        result = {name: value for name, value in job.result.items() if name in shown}
        if url := job.result.get("url"):
            page = resolve(url.partition("?")[0])
            if page.url_name in _MADE:
                result[_MADE[page.url_name]] = page.kwargs["pk"]
        return result


@router.get("/jobs", response=Page[JobOut])
def list_jobs(
    request: ProjectRequest, paging: Query[Paging], status: StatusName | None = None
) -> Any:
    jobs = request.project.jobs.defer("arguments")
    return by_id(request, jobs.filter(status=status) if status else jobs, paging)


@router.get("/jobs/{int:id}", response=JobOut)
def get_job(request: ProjectRequest, id: int) -> Job:
    return job_of(request, id)


@router.post("/jobs/{int:id}/cancel", response=JobOut)
def cancel_job(request: ProjectRequest, id: int) -> Job:
    """Researchers steer training and exports; other jobs take a requester."""
    queue.cancel(job_to_steer(request, id))
    return get_job(request, id)


@router.post("/jobs/{int:id}/retry", response=JobOut)
def retry_job(request: ProjectRequest, id: int) -> Job:
    """Researchers steer training and exports; other jobs take a requester."""
    queue.retry(job_to_steer(request, id))
    return get_job(request, id)
