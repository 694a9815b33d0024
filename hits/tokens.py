"""Signed addresses, which carry a worker's identity so that no cookie has to."""

from django.core import signing
from django.http import Http404


def sign(kind: str, value: int | str) -> str:
    return signing.Signer(salt=f"hits.{kind}", sep=".").sign(str(value))


def unsign(kind: str, token: str) -> str:
    try:
        return signing.Signer(salt=f"hits.{kind}", sep=".").unsign(token)
    except signing.BadSignature:
        raise Http404 from None
