"""List, write, upload and download questionnaires."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from annotation.editor import Editor
from annotation.formats.files import File
from annotation.library import questionnaires_of, save_questionnaire
from annotation.models import OwnQuestionnaire
from annotation.questionnaires import Questionnaire, built_in, built_in_names, from_file, to_yaml
from dialjury.accounts.access import ProjectRequest, project_view, require_role
from dialjury.accounts.models import Role
from dialjury.errors import InputError


@project_view(Role.RESEARCHER)
def questionnaires(request: ProjectRequest) -> HttpResponse:
    """Requesters may also upload one."""
    if wanted := request.GET.get("download"):
        return _download(_named(request, wanted))
    error = ""
    if request.method == "POST":
        require_role(request, Role.REQUESTER)
        try:
            if not (upload := request.FILES.get("file")):
                raise InputError("Choose a YAML file.")
            return _save(request, from_file(File.of(str(upload.name), upload.read(2**20))), None)
        except InputError as fault:
            error = str(fault)
    context = {
        "own": request.project.questionnaires.order_by("name"),
        "built_in": [built_in(name) for name in built_in_names()],
        "error": error,
    }
    return render(request, "questionnaires/list.html", context)


@project_view(Role.REQUESTER)
def edit(request: ProjectRequest) -> HttpResponse:
    """`?name=` is one of the project's own to change, or a built-in one to start from."""
    name = request.GET.get("name", "")
    start, own = _named(request, name) if name else None, None
    if start and name in built_in_names():
        start = start.model_copy(update={"name": f"my_{name}"})
    elif start:
        own = get_object_or_404(request.project.questionnaires, name=name)
    if own and "delete" in request.POST:
        own.delete()
        messages.success(request, f"Deleted the questionnaire “{name}”.")
        return redirect("questionnaires", request.project.slug)
    editor, error = Editor(request.POST or None, start), ""
    if request.POST and not editor.is_growing:
        try:
            if not editor.is_valid():
                raise InputError("Some fields need another look.")
            return _save(request, editor.questionnaire(), own)
        except InputError as fault:
            error = str(fault)
    context = {"editor": editor, "own": own, "error": error}
    return render(request, "questionnaires/edit.html", context)


def _named(request: ProjectRequest, name: str) -> Questionnaire:
    if found := questionnaires_of(request.project).get(name):
        return found
    raise Http404


def _save(
    request: ProjectRequest, questionnaire: Questionnaire, own: OwnQuestionnaire | None
) -> HttpResponse:
    save_questionnaire(request.project, questionnaire, replacing=own)
    messages.success(request, f"Saved “{questionnaire.name}”. Choose it for a new study.")
    return redirect("studies", request.project.slug)


def _download(questionnaire: Questionnaire) -> HttpResponse:
    response = HttpResponse(to_yaml(questionnaire), content_type="application/yaml")
    name = f"{slugify(questionnaire.name) or 'questionnaire'}.yaml"
    response["Content-Disposition"] = str(content_disposition_header(True, name))
    return response


urlpatterns = [
    path("studies/questionnaires/", questionnaires, name="questionnaires"),
    path("studies/questionnaires/edit/", edit, name="edit_questionnaire"),
]
