"""Signed addresses, which carry a worker's identity so that no cookie has to."""

import re

from django.core import signing
from django.http import Http404
from django.utils.crypto import constant_time_compare, salted_hmac

MAX_POSITIONS = 1000


def sign(kind: str, value: int | str) -> str:
    return signing.Signer(salt=f"hits.{kind}", sep=".").sign(str(value))


def unsign(kind: str, token: str) -> str:
    try:
        return signing.Signer(salt=f"hits.{kind}", sep=".").unsign(token)
    except signing.BadSignature:
        raise Http404 from None


def seal(assignment_id: int, position: int) -> str:
    """Signed and unreadable, since an address that counts a HIT's items gives its checks away."""
    plain = assignment_id * MAX_POSITIONS + position
    signature = _digest("seal", plain)
    return f"{signature:024x}{plain ^ _digest('pad', signature):024x}"


def unseal(token: str) -> tuple[int, int]:
    if not re.fullmatch("[0-9a-f]{48}", token):
        raise Http404
    place = divmod(int(token[24:], 16) ^ _digest("pad", int(token[:24], 16)), MAX_POSITIONS)
    if not constant_time_compare(token, seal(*place)):
        raise Http404
    return place


def _digest(kind: str, number: int) -> int:
    digest = salted_hmac(f"hits.{kind}", str(number), algorithm="sha256").digest()
    return int.from_bytes(digest[:12])
