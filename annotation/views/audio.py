"""A dialog's recordings, for the members of its project."""

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path

from annotation.audio import audio_response
from annotation.models import Dialog
from dialjury.accounts.access import ProjectRequest, project_view
from dialjury.accounts.models import Role


@project_view(Role.RESEARCHER)
def audio(request: ProjectRequest, pk: int, turn: int | None = None) -> HttpResponseBase:
    visible = Dialog.objects.visible().filter(corpus__project=request.project)
    return audio_response(request, get_object_or_404(visible, pk=pk), turn)


urlpatterns = [
    path("corpora/dialogs/<int:pk>/audio/", audio, name="dialog_audio"),
    path("corpora/dialogs/<int:pk>/audio/<int:turn>/", audio, name="dialog_audio"),
]
