from typing import Any

from ninja import Field, Router, Status

from annotation.lookups import corpus_of
from dialjury.accounts.access import ProjectRequest, require_role
from dialjury.accounts.models import Role
from dialjury.api.access import RESEARCHER
from dialjury.api.bodies import Body
from dialjury.jobs.api import JobOut
from scoring.attachments import attachment, stored_export
from scoring.exports import downloads
from scoring.exports.formats import FORMATS, format_named

router = Router(tags=["Exports"], auth=RESEARCHER)


class ExportIn(Body):
    format: str = Field("jsonl", description=", ".join(FORMATS))
    real_ids: bool = Field(False, description="Instead of pseudonyms; it takes a requester.")


@router.post("/corpora/{int:id}/exports", response={200: None, 202: JobOut})
def export_corpus(request: ProjectRequest, id: int, body: ExportIn) -> Any:
    """The file; or for a large corpus the job that makes it, to download by the job's id."""
    corpus, format = corpus_of(request, id), format_named(body.format)
    if body.real_ids:
        require_role(request, Role.REQUESTER)
    if downloads.is_large(corpus):
        return Status(202, downloads.start_export(corpus, format, real_ids=body.real_ids))
    file = downloads.open_export(corpus, format, real_ids=body.real_ids)
    return attachment(file, downloads.file_name(corpus, format))


@router.get("/corpora/{int:id}/exports/{int:job}")
def download_export(request: ProjectRequest, id: int, job: int) -> Any:
    return stored_export(request, downloads.export_jobs(corpus_of(request, id)), job)
