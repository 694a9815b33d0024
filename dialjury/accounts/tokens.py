"""Tokens for the API. Revoking one deletes it."""

import secrets
from contextlib import suppress

from django.contrib.auth.models import User
from django.db import DatabaseError
from django.db.models import QuerySet
from django.utils import timezone

from dialjury.accounts.links import hashed
from dialjury.accounts.models import Project, Role, Token
from dialjury.errors import InputError

PREFIX = "djt_"  # So that people and secret scanners can tell what it is.


def make_token(project: Project, user: User, *, name: str, role: Role) -> tuple[Token, str]:
    """The row, and the token itself, which cannot be had again."""
    name = name.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InputError("A token's name has 1 to 100 characters, on one line.")
    membership = project.memberships.filter(user=user, role__gte=role).first()
    if membership is None:
        raise InputError(f"{user.username} lacks the role of {role.label.lower()} in {project}.")
    secret = PREFIX + secrets.token_urlsafe(32)
    return membership.tokens.create(name=name, role=role, token_hash=hashed(secret)), secret


def use_token(secret: str) -> Token | None:
    valid = Token.objects.filter(token_hash=hashed(secret), membership__user__is_active=True)
    token = valid.select_related("membership__user", "membership__project").first()
    today = timezone.now().date()
    # By the day, so that reading is not writing; and a full disk must not stop reading.
    if token and token.last_used_on != today:
        with suppress(DatabaseError):
            Token.objects.filter(pk=token.pk).update(last_used_on=today)
    return token


def tokens_seen_by(project: Project, user: User | None, role: Role) -> QuerySet[Token]:
    """Those that someone may also revoke: their own, and for an owner everyone's."""
    tokens = Token.objects.filter(membership__project=project).select_related("membership__user")
    return (tokens if role == Role.OWNER else tokens.filter(membership__user=user)).order_by("pk")
