from datetime import datetime
from typing import Any

from django.db.models import Exists, F, OuterRef
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from annotation import studies
from annotation.forms import AnswersForm, StudyForm
from annotation.lookups import (
    corpus_of,
    keys_for,
    sees_real_ids,
    selection_for,
    study_of,
    with_counts,
)
from annotation.models import Answer, Item, Study
from annotation.pseudonyms import Pseudonyms, hide_callers
from dialjury.accounts.access import ProjectRequest, require_role
from dialjury.accounts.models import Role
from dialjury.api.access import REQUESTER, RESEARCHER
from dialjury.api.bodies import body_of, cleaned
from dialjury.api.paging import Id, Page, Paging, by_id, page
from dialjury.jobs.api import JobOut
from dialjury.jobs.models import Job

router = Router(tags=["Studies"], auth=RESEARCHER)

StudyIn = body_of(StudyForm)
AnswersIn = body_of(AnswersForm, without=("file",))


class StudyOut(Schema):
    id: int
    name: str
    corpus: int | None = Field(validation_alias="corpus_id")
    questionnaire: dict[str, Any] = Field(validation_alias="spec")
    selection: dict[str, Any]
    is_simulated: bool
    n_items: int
    n_answers: int = Field(description="Those that count.")
    created_at: datetime

    @staticmethod
    def resolve_selection(study: Study, context: dict[str, Any]) -> dict[str, Any]:
        return selection_for(context["request"], study)

    @staticmethod
    def resolve_n_items(study: Any) -> int:
        return study.n_items or 0

    @staticmethod
    def resolve_n_answers(study: Any) -> int:
        return study.n_answers or 0


class ItemOut(Schema):
    id: int
    key: str
    dialog: int | None = Field(validation_alias="dialog_id")
    turn: int | None


class AnswerOut(Schema):
    id: int
    item: int
    key: str = Field(description="The item's.")
    worker: str | None = Field(description="The pseudonym that exports give them.")
    values: dict[str, Any]
    counted: bool
    state: str
    purpose: str
    seconds: float | None
    created_at: datetime


@router.get("/studies", response=Page[StudyOut])
def list_studies(
    request: ProjectRequest,
    paging: Query[Paging],
    name: str | None = None,
    corpus: Id | None = None,
) -> Any:
    wanted = {key: value for key, value in {"name": name, "corpus": corpus}.items() if value}
    return by_id(request, with_counts(request.project.studies.filter(**wanted)), paging)


@router.post("/corpora/{int:id}/studies", response={201: StudyOut, 202: JobOut}, auth=REQUESTER)
def create_study(request: ProjectRequest, id: int, body: StudyIn) -> Any:  # type: ignore[valid-type]
    """A job sets up a study of over 1,000 dialogs, or from a corpus of over 15,000."""
    corpus = corpus_of(request, id)
    form = StudyForm(dict(body), corpus=corpus)
    cleaned(form)
    return study_or_job(request, form.start(corpus))


def study_or_job(request: ProjectRequest, made: Study | Job) -> Status[Any]:
    return Status(202, made) if isinstance(made, Job) else Status(201, get_study(request, made.pk))


@router.post("/studies/imports", response={202: JobOut}, auth=REQUESTER)
def upload_answers(
    request: ProjectRequest,
    file: File[UploadedFile],
    body: Form[AnswersIn],  # type: ignore[valid-type]
) -> Job:
    """A table of answers that were collected elsewhere."""
    form = AnswersForm(request.POST, request.FILES, project=request.project)
    cleaned(form)
    return form.start(request.project)


@router.get("/studies/{int:id}", response=StudyOut)
def get_study(request: ProjectRequest, id: int) -> Study:
    return get_object_or_404(with_counts(request.project.studies.all()), pk=id)


@router.delete("/studies/{int:id}", response={204: None}, auth=REQUESTER)
def delete_study(request: ProjectRequest, id: int) -> None:
    """Only until it is published or answered."""
    studies.delete_study(study_of(request, id))


@router.get("/studies/{int:id}/items", response=Page[ItemOut])
def list_items(request: ProjectRequest, id: int, paging: Query[Paging]) -> Any:
    items: Any = Item.objects.filter(study=study_of(request, id))
    found = by_id(request, items.only("key", "dialog", "turn"), paging)
    hide_callers(request.project, found["items"], real_ids=sees_real_ids(request))
    return found


@router.get("/studies/{int:id}/answers", response=Page[AnswerOut])
def list_answers(
    request: ProjectRequest,
    id: int,
    paging: Query[Paging],
    counted_only: bool = True,
    real_ids: bool = False,
) -> Any:
    """Those that results rest on, unless `counted_only` is false. Real ids take a requester."""
    if real_ids:
        require_role(request, Role.REQUESTER)
    answers = Answer.objects.counted() if counted_only else Answer.objects.visible()
    rows = (
        answers.filter(study=study_of(request, id), pk__gt=paging.cursor)
        .order_by("pk")
        .values(
            *("id", "item", "values", "state", "purpose", "seconds", "created_at"),
            *("worker__channel", "worker__key", "item__dialog"),
            key=F("item__key"),
            counted=Exists(Answer.objects.counted().filter(pk=OuterRef("pk"))),
        )
    )
    found, pseudonyms = list(rows[: paging.limit + 1]), Pseudonyms(request.project)
    items: list[Any] = found[: paging.limit]
    keys = keys_for(request, (row["item__dialog"] for row in items))
    for row in items:
        row["key"] = keys.shown(row["key"], row["item__dialog"])
        key = row["worker__key"]
        row["worker"] = (
            key if real_ids or not key else pseudonyms.worker(row["worker__channel"], key)
        )
    return page(request, items, items[-1]["id"] if len(found) > paging.limit else None)
