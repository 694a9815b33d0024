from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from ninja import Body, Query, Router

from annotation.library import questionnaires_of, save_questionnaire
from annotation.questionnaires import from_spec
from dialjury.accounts.access import ProjectRequest
from dialjury.api.access import REQUESTER, RESEARCHER
from dialjury.api.paging import Page, Paging, by_position

router = Router(tags=["Questionnaires"], auth=RESEARCHER)

Spec = dict[str, Any]


@router.get("/questionnaires", response=Page[Spec])
def list_questionnaires(request: ProjectRequest, paging: Query[Paging]) -> Any:
    """The built-in ones and the project's own, with the fields of their YAML files."""
    specs = [known.to_spec() for known in questionnaires_of(request.project).values()]
    return by_position(request, specs, paging)


@router.post("/questionnaires", response={201: Spec}, auth=REQUESTER)
def create_questionnaire(request: ProjectRequest, spec: Body[Spec]) -> Spec:
    """The body has the fields of a questionnaire's YAML file."""
    return save_questionnaire(request.project, from_spec(spec)).spec


@router.get("/questionnaires/{path:name}", response=Spec)
def get_questionnaire(request: ProjectRequest, name: str) -> Spec:
    if found := questionnaires_of(request.project).get(name):
        return found.to_spec()
    raise Http404


@router.put("/questionnaires/{path:name}", response=Spec, auth=REQUESTER)
def replace_questionnaire(request: ProjectRequest, name: str, spec: Body[Spec]) -> Spec:
    """One of the project's own. Studies keep the wording that they began with."""
    own = get_object_or_404(request.project.questionnaires, name=name)
    return save_questionnaire(request.project, from_spec(spec), replacing=own).spec


@router.delete("/questionnaires/{path:name}", response={204: None}, auth=REQUESTER)
def delete_questionnaire(request: ProjectRequest, name: str) -> None:
    get_object_or_404(request.project.questionnaires, name=name).delete()
