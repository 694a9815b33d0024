from datetime import date, datetime
from typing import Any, Literal

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from dialjury.accounts.access import ProjectRequest
from dialjury.accounts.forms import MemberForm
from dialjury.accounts.models import Membership, Role, Token
from dialjury.accounts.projects import add_member, set_role
from dialjury.accounts.tokens import tokens_seen_by
from dialjury.api.access import OWNER, RESEARCHER
from dialjury.api.bodies import Body, cleaned
from dialjury.api.paging import Page, Paging, by_id

router = Router(tags=["Project"], auth=RESEARCHER)

RoleName = Literal["researcher", "requester", "owner"]


class Me(Schema):
    project: str
    username: str
    role: RoleName


class MemberOut(Schema):
    id: int
    username: str = Field(validation_alias="user.username")
    role: RoleName

    @staticmethod
    def resolve_role(membership: Membership) -> str:
        return Role(membership.role).name.lower()


class Added(Schema):
    member: MemberOut
    sign_in_link: str | None = Field(description="For a new account; it works once.")


class RoleIn(Body):
    role: RoleName


class MemberIn(RoleIn):
    username: str


class TokenOut(Schema):
    id: int
    name: str
    username: str = Field(validation_alias="membership.user.username")
    role: RoleName
    created_at: datetime
    last_used_on: date | None

    @staticmethod
    def resolve_role(token: Token) -> str:
        return token.acts_as.name.lower()


@router.get("/me", response=Me)
def describe_this_token(request: ProjectRequest) -> Any:
    role = request.role.name.lower()
    return {"project": request.project.slug, "username": request.user.username, "role": role}


@router.get("/members", response=Page[MemberOut])
def list_members(request: ProjectRequest, paging: Query[Paging]) -> Any:
    return by_id(request, request.project.memberships.select_related("user"), paging)


@router.post("/members", response={201: Added}, auth=OWNER)
def create_member(request: ProjectRequest, body: MemberIn) -> Any:
    chosen = cleaned(MemberForm({"username": body.username, "role": Role[body.role.upper()].value}))
    link = add_member(request.project, **chosen)
    member = request.project.memberships.get(user__username=chosen["username"].lower())
    return {"member": member, "sign_in_link": link}


@router.patch("/members/{int:id}", response=MemberOut, auth=OWNER)
def change_role(request: ProjectRequest, id: int, body: RoleIn) -> Membership:
    membership = get_object_or_404(request.project.memberships, pk=id)
    set_role(membership, Role[body.role.upper()])
    return membership


@router.delete("/members/{int:id}", response={204: None}, auth=OWNER)
def remove_member(request: ProjectRequest, id: int) -> None:
    """Their tokens end with it."""
    set_role(get_object_or_404(request.project.memberships, pk=id), None)


@router.get("/tokens", response=Page[TokenOut])
def list_tokens(request: ProjectRequest, paging: Query[Paging]) -> Any:
    """Your own; with an owner's token, everyone's. No token can make another."""
    return by_id(request, _tokens(request), paging)


@router.delete("/tokens/{int:id}", response={204: None})
def revoke_token(request: ProjectRequest, id: int) -> None:
    get_object_or_404(_tokens(request), pk=id).delete()


def _tokens(request: ProjectRequest) -> Any:
    """A notebook's token must not be able to stop the same member's live system."""
    seen = tokens_seen_by(request.project, request.user, request.role)
    return seen.filter(role__lte=request.role)
