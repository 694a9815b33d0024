"""Check a request's AWS Signature Version 4."""

import hashlib
import hmac
import re
import time
from datetime import datetime
from urllib.parse import quote

from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare

from hits.sandbox.errors import ApiError

ALGORITHM = "AWS4-HMAC-SHA256"
SERVICE = "mturk-requester"
MAX_SKEW_SECONDS = 15 * 60
MUST_BE_SIGNED = {"host", "x-amz-date", "x-amz-target"}
AUTHORIZATION = re.compile(
    ALGORITHM + r" Credential=(?P<key>[^/]+)/\d{8}/(?P<region>[^/]+)/[^,]+,"
    r" ?SignedHeaders=(?P<headers>[^,]+), ?Signature=(?P<signature>\w+)"
)


def check_signature(request: HttpRequest) -> None:
    if "Authorization" not in request.headers:
        raise ApiError("MissingAuthenticationTokenException", "Missing Authentication Token")
    claim = AUTHORIZATION.fullmatch(request.headers["Authorization"])
    if not claim or not set(claim["headers"].split(";")) >= MUST_BE_SIGNED:
        message = f"Sign with {ALGORITHM}, including {', '.join(sorted(MUST_BE_SIGNED))}."
        raise ApiError("IncompleteSignatureException", message)
    is_known = constant_time_compare(claim["key"], settings.SANDBOX_ACCESS_KEY)
    if not is_known or not settings.SANDBOX_SECRET_KEY:
        message = "The security token included in the request is invalid."
        raise ApiError("UnrecognizedClientException", message)
    stamp = request.headers.get("X-Amz-Date", "")
    if not _is_current(stamp):
        message = "Signature expired: X-Amz-Date must be within 15 minutes of the server's time."
        raise ApiError("InvalidSignatureException", message)
    expected = _sign(request, stamp=stamp, region=claim["region"], headers=claim["headers"])
    if not constant_time_compare(claim["signature"], expected):
        message = "The signature does not match the request. Check the secret key."
        raise ApiError("InvalidSignatureException", message)


def _is_current(stamp: str) -> bool:
    try:
        signed_at = datetime.strptime(stamp, "%Y%m%dT%H%M%S%z")
    except ValueError:
        return False
    return abs(time.time() - signed_at.timestamp()) <= MAX_SKEW_SECONDS


def _sign(request: HttpRequest, *, stamp: str, region: str, headers: str) -> str:
    values = [
        f"{name}:{' '.join(request.headers.get(name, '').split())}" for name in headers.split(";")
    ]
    # The protocol encodes the path twice, and this API has no query.
    path, query = quote(quote(request.path)), ""
    body_hash = hashlib.sha256(request.body).hexdigest()
    canonical = "\n".join(["POST", path, query, *values, "", headers, body_hash])
    scope = [stamp[:8], region, SERVICE, "aws4_request"]
    summary = [ALGORITHM, stamp, "/".join(scope), hashlib.sha256(canonical.encode()).hexdigest()]
    digest = f"AWS4{settings.SANDBOX_SECRET_KEY}".encode()
    for part in [*scope, "\n".join(summary)]:
        digest = hmac.digest(digest, part.encode(), "sha256")
    return digest.hex()
