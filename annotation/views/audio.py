"""A dialog's recordings, for the members of its project."""

from django.http import HttpResponseBase
from django.urls import path

from annotation.audio import audio_response
from annotation.lookups import dialog_of
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role


@project_view(Role.RESEARCHER)
def audio(request: ProjectRequest, pk: int, turn: int | None = None) -> HttpResponseBase:
    return audio_response(request, dialog_of(request, pk), turn)


urlpatterns = [
    path("corpora/dialogs/<int:pk>/audio/", audio, name="dialog_audio"),
    path("corpora/dialogs/<int:pk>/audio/<int:turn>/", audio, name="dialog_audio"),
]
