"""Projects and their members."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.text import slugify

from dialjury.accounts.links import make_sign_in_link
from dialjury.accounts.models import Membership, Project, Role
from dialjury.errors import InputError

DEFAULT_PROJECT = "default"
FIRST_OWNER = "owner"


def first_owner() -> User:
    """The account of whoever runs the site. It has no password until its holder sets one."""
    defaults = {"is_superuser": True, "password": "!"}
    return User.objects.get_or_create(username=FIRST_OWNER, defaults=defaults)[0]


def project_named(name: str, *, create: bool = False) -> Project:
    """The project that a command names. One made here belongs to the first owner."""
    if project := Project.objects.filter(slug=_slug_of(name)).first():
        return project
    if not create and name != DEFAULT_PROJECT:
        known = ", ".join(Project.objects.values_list("slug", flat=True)) or "none yet"
        raise InputError(f"There is no project “{name}”. Projects: {known}.")
    with transaction.atomic():
        made_meanwhile = Project.objects.filter(slug=_slug_of(name)).first()
        return made_meanwhile or create_project(name, owner=first_owner())


@transaction.atomic
def create_project(name: str, *, owner: User) -> Project:
    if not 0 < len(name) <= 100:
        raise InputError("A project's name has 1 to 100 characters.")
    project, is_new = Project.objects.get_or_create(slug=_slug_of(name), defaults={"name": name})
    if not is_new:
        raise InputError(f"The name “{name}” is taken. Choose another.")
    Membership.objects.create(project=project, user=owner, role=Role.OWNER)
    return project


def _slug_of(name: str) -> str:
    return (slugify(name) or name.encode().hex())[:60]


@transaction.atomic
def add_member(project: Project, username: str, *, role: Role) -> str | None:
    """Returns a sign-in link for a new account.

    An account that exists gets none: its link would let this owner into its other projects.
    """
    user, is_new = User.objects.get_or_create(username=username.lower(), defaults={"password": "!"})
    if project.memberships.filter(user=user).exists():
        raise InputError(f"{user.username} is already a member.")
    Membership.objects.create(project=project, user=user, role=role)
    return make_sign_in_link(user) if is_new else None


@transaction.atomic
def set_role(membership: Membership, role: Role | None) -> None:
    """Change a member's role, or with None remove them."""
    owners = membership.project.memberships.select_for_update().filter(role=Role.OWNER)
    if role != Role.OWNER and list(owners) == [membership]:
        raise InputError("A project needs an owner. Make someone else an owner first.")
    if role is None:
        membership.delete()
    else:
        membership.role = role
        membership.save()
