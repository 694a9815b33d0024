"""One-time sign-in links, which stand in for a default password and for open sign-up."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from dialjury.accounts.models import SignInLink
from dialjury.site import site_url

LIFETIME = timedelta(days=7)


def hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def make_sign_in_link(user: User) -> str:
    token = secrets.token_urlsafe(32)
    expires_at = timezone.now() + LIFETIME
    SignInLink.objects.create(user=user, token_hash=hashed(token), expires_at=expires_at)
    return f"{site_url()}/sign-in/{token}/"


def use_sign_in_link(token: str) -> User | None:
    valid = SignInLink.objects.filter(token_hash=hashed(token), expires_at__gt=timezone.now())
    link = valid.select_related("user").first()
    # Of two requests with one link, only the one that deletes it signs in.
    return link.user if link and valid.delete()[0] and link.user.is_active else None
