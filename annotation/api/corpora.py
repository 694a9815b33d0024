from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, ModelSchema, Query, Router, Schema, UploadedFile

from annotation.audio import audio_response
from annotation.filters import systems_of
from annotation.formats.mapping import ROLES, SHARED_ROLES, SIDES, Mapping
from annotation.forms import IMPORT_JOB, UploadForm, start_import
from annotation.lookups import corpus_of, counted_corpora, dialog_of
from annotation.models import Corpus, Import
from dialjury.accounts.access import ProjectRequest
from dialjury.api.access import REQUESTER, RESEARCHER
from dialjury.api.bodies import Body, body_of, cleaned
from dialjury.api.paging import Id, Page, Paging, by_id
from dialjury.jobs.api import JobOut
from dialjury.jobs.models import Job

router = Router(tags=["Corpora"], auth=RESEARCHER)

UploadIn = body_of(UploadForm)


class CorpusOut(Schema):
    id: int
    name: str
    is_simulated: bool
    n_dialogs: int
    n_turns: int
    created_at: datetime


class CorpusDetail(CorpusOut):
    systems: list[str]

    @staticmethod
    def resolve_systems(corpus: Corpus) -> list[str]:
        return systems_of(corpus)


class ImportOut(ModelSchema):
    label_names: list[str]

    class Meta:
        model = Import
        fields = (
            *("id", "title", "created_at", "n_dialogs", "n_turns", "n_answers"),
            *("n_recordings", "n_missing_recordings", "n_updated", "n_skipped", "n_ignored"),
        )


class MappingIn(Body):
    columns: dict[str, str] = Field({}, description=f"By name: {', '.join(ROLES | SHARED_ROLES)}.")
    speakers: dict[str, str] = Field({}, description=f"By name: {', '.join(SIDES)}.")
    gap_minutes: float | None = Field(None, description="Between dialogs, in a log without ids.")
    date_order: str = Field("", description="day-first or month-first.")


@router.get("/corpora", response=Page[CorpusOut])
def list_corpora(request: ProjectRequest, paging: Query[Paging], name: str | None = None) -> Any:
    corpora = counted_corpora(request.project)
    return by_id(request, corpora.filter(name=name) if name else corpora, paging)


@router.post("/corpora", response={202: JobOut}, auth=REQUESTER)
def upload_corpus(
    request: ProjectRequest,
    files: File[list[UploadedFile]],
    body: Form[UploadIn],  # type: ignore[valid-type]
) -> Job:
    """Files of any format that the upload page takes. A known name adds to that corpus."""
    form = UploadForm(request.POST, uploaded=list(files))
    cleaned(form)
    return form.start(request.project)


@router.post("/jobs/{int:id}/mapping", response={202: JobOut}, auth=REQUESTER)
def map_upload(request: ProjectRequest, id: int, body: MappingIn) -> Job:
    """Say what columns and speakers mean, where an upload's job ended with a `preview`."""
    job = get_object_or_404(request.project.jobs, function=IMPORT_JOB, pk=id)
    if "preview" not in job.result:
        raise Http404
    mapping = asdict(Mapping(**body.given()))
    return start_import(request.project, job.arguments | {"mapping": mapping})


@router.get("/corpora/{int:id}", response=CorpusDetail)
def get_corpus(request: ProjectRequest, id: int) -> Corpus:
    return get_object_or_404(counted_corpora(request.project), pk=id)


@router.get("/corpora/{int:id}/imports", response=Page[ImportOut])
def list_imports(request: ProjectRequest, id: int, paging: Query[Paging]) -> Any:
    return by_id(request, corpus_of(request, id).imports.filter(is_complete=True), paging)


@router.get("/dialogs/{int:id}/audio", tags=["Dialogs"])
def download_audio(request: ProjectRequest, id: int, turn: Id | None = None) -> HttpResponseBase:
    """A turn's recording, or without `turn` the whole call's."""
    return audio_response(request, dialog_of(request, id), turn)
