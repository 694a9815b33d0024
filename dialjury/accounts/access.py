"""Who may open a project's pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from dialjury.accounts.models import Membership, Project, Role
from dialjury.errors import InputError

View = Callable[..., HttpResponseBase]


class ProjectRequest(HttpRequest):
    user: User
    project: Project
    role: Role


def project_view(least_role: Role) -> Callable[[View], View]:
    """Admit members with this role or a higher one. To outsiders the project does not exist.

    An InputError from a POST is shown on the page that the form was on.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *, project: str, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            memberships = Membership.objects.select_related("project")
            membership = get_object_or_404(memberships, project__slug=project, user=request.user)
            request = cast(ProjectRequest, request)
            request.project, request.role = membership.project, Role(membership.role)
            require_role(request, least_role)
            try:
                return view(request, **kwargs)
            except InputError as error:
                return _explain(request, error)

        return guarded

    return decorate


def require_role(request: ProjectRequest, least_role: Role) -> None:
    if request.role < least_role:
        raise PermissionDenied(f"This needs the role of {least_role.label.lower()}.")


def _explain(request: ProjectRequest, error: InputError) -> HttpResponseBase:
    came_from = request.headers.get("Referer", "")
    if request.method == "POST" and url_has_allowed_host_and_scheme(came_from, request.get_host()):
        messages.error(request, str(error))
        return redirect(came_from)
    return render(request, "400.html", {"exception": error}, status=400)


def project_context(request: HttpRequest) -> dict[str, Any]:
    if not hasattr(request, "project"):
        return {}
    request = cast(ProjectRequest, request)
    return {
        "project": request.project,
        "can_request": request.role >= Role.REQUESTER,
        "is_owner": request.role >= Role.OWNER,
    }
