from typing import Any

from django.shortcuts import get_object_or_404
from ninja import ModelSchema, Query, Router, Schema

from annotation.lookups import corpus_of
from dialjury.accounts.access import ProjectRequest
from dialjury.api.access import REQUESTER, RESEARCHER
from dialjury.api.bodies import body_of, cleaned
from dialjury.api.paging import Page, Paging, by_id
from scoring.forms import PatternForm
from scoring.models.patterns import PromptPattern

router = Router(tags=["Prompts"], auth=RESEARCHER)

PatternIn = body_of(PatternForm)


class PromptOut(Schema):
    pattern: str
    example: str
    label: str
    n_uses: int


class SurveyOut(Schema):
    n_dialogs: int
    coverage: dict[str, float]
    untagged: list[PromptOut]
    tagged: list[PromptOut]


class PatternOut(ModelSchema):
    class Meta:
        model = PromptPattern
        fields = ("id", "text", "domain", "speech_act", "subtask")


@router.get("/corpora/{int:id}/prompts", response=SurveyOut)
def survey_prompts(request: ProjectRequest, id: int) -> Any:
    """The commonest prompts and their DATE tags, from a sample of the dialogs."""
    from scoring.prompts import survey  # It compiles the entities' expressions.

    return survey(corpus_of(request, id))


@router.get("/patterns", response=Page[PatternOut])
def list_patterns(request: ProjectRequest, paging: Query[Paging]) -> Any:
    return by_id(request, request.project.prompt_patterns.all(), paging)


@router.post("/patterns", response={201: PatternOut}, auth=REQUESTER)
def create_pattern(request: ProjectRequest, body: PatternIn) -> PromptPattern:  # type: ignore[valid-type]
    from scoring.prompts import add_pattern

    return add_pattern(request.project, **cleaned(PatternForm(dict(body))))


@router.delete("/patterns/{int:id}", response={204: None}, auth=REQUESTER)
def delete_pattern(request: ProjectRequest, id: int) -> None:
    get_object_or_404(request.project.prompt_patterns, pk=id).delete()
