"""A Prolific token carries the whole account's rights, so the database holds it encrypted."""

from base64 import urlsafe_b64encode
from typing import Any

from django.utils.crypto import salted_hmac

from hits.channels.base import ChannelError


def seal(token: str) -> str:
    return _cipher().encrypt(token.encode()).decode()


def unseal(sealed: str) -> str:
    from cryptography.fernet import InvalidToken

    try:
        return _cipher().decrypt(sealed).decode()
    except InvalidToken:
        raise ChannelError("The site's secret key has changed. Connect Prolific again.") from None


def _cipher() -> Any:
    from cryptography.fernet import Fernet  # Late, since few sites need it.

    return Fernet(urlsafe_b64encode(salted_hmac("hits.prolific", "", algorithm="sha256").digest()))
