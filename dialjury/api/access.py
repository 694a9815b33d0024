"""Who may call an endpoint. The token names the project, so no address does."""

from typing import ClassVar, cast

from django.http import HttpRequest
from ninja.security import HttpBearer

from dialjury.accounts.access import ProjectRequest, require_role
from dialjury.accounts.models import Role, Token
from dialjury.accounts.tokens import use_token


class _Bearer(HttpBearer):
    """Makes the request what a page's view gets. A subclass's name shows in the OpenAPI schema."""

    least_role: ClassVar[Role]

    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        if found := use_token(token.strip()):
            request = cast(ProjectRequest, request)
            request.user, request.project = found.membership.user, found.membership.project
            request.role = found.acts_as
            require_role(request, self.least_role)
        return found


class Researcher(_Bearer):
    least_role = Role.RESEARCHER


class Requester(_Bearer):
    least_role = Role.REQUESTER


class Owner(_Bearer):
    least_role = Role.OWNER


RESEARCHER, REQUESTER, OWNER = Researcher(), Requester(), Owner()
