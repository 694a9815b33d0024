"""A Prolific token carries the whole account's rights, so the database holds it encrypted."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from hits.channels.base import ChannelError


def seal(token: str) -> str:
    return _cipher().encrypt(token.encode()).decode()


def unseal(sealed: str) -> str:
    try:
        return _cipher().decrypt(sealed).decode()
    except InvalidToken:
        raise ChannelError("The site's secret key has changed. Connect Prolific again.") from None


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("hits.prolific", "", algorithm="sha256").digest()))
