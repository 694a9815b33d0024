"""Every error of the API, in one shape."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig, SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from ninja.errors import AuthenticationError, HttpError, ValidationError
from pydantic import BaseModel

from dialjury.disk import DISK_FULL, is_disk_full
from dialjury.errors import InputError

logger = logging.getLogger(__name__)

_CODES = {400: "invalid", 413: "too_large", 500: "server_error", 507: "disk_full"}


class Problem(BaseModel):
    code: str
    message: str
    fields: dict[str, str]


class Error(BaseModel):
    error: Problem


class InvalidFields(InputError):
    def __init__(self, fields: Mapping[str, str]) -> None:
        super().__init__(" ".join(f"{name}: {cause}" for name, cause in fields.items()))
        self.fields = fields


def refusal(status: int, message: str, fields: Mapping[str, str] | None = None) -> HttpResponse:
    code = _CODES.get(status) or HTTPStatus(status).name.lower()
    problem = {"code": code, "message": message, "fields": fields or {}}
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return JsonResponse({"error": problem}, status=status, headers=headers)


def explain(request: HttpRequest, error: Any) -> HttpResponse:
    if isinstance(error, ValidationError):
        error = InvalidFields({_field(e["loc"]): f"{e['msg']}." for e in error.errors[:20]})
    elif isinstance(error, HttpError) and isinstance(error.__cause__, InputError):
        error = error.__cause__  # Our parser's, which django-ninja has wrapped.
    if is_disk_full(error):
        return refusal(507, DISK_FULL)
    match error:
        case InvalidFields():
            return refusal(400, str(error), error.fields)
        case InputError() | MultiPartParserError():
            return refusal(400, str(error))
        case AuthenticationError():
            return refusal(401, "Send a valid token, as “Authorization: Bearer TOKEN”.")
        case PermissionDenied():
            return refusal(403, str(error))
        case Http404():
            return refusal(404, "The token's project has nothing at this address.")
        case RequestDataTooBig():
            megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20
            return refusal(413, f"A body has at most {megabytes:g} MB. Upload more as a file.")
        case SuspiciousOperation():
            return refusal(400, str(error))
        case HttpError():
            return refusal(error.status_code, str(error))
    logger.error("%s %s failed", request.method, request.path, exc_info=error)
    return refusal(500, "Something went wrong on our side. The site's log has the cause.")


def _field(location: tuple[Any, ...]) -> str:
    """django-ninja puts where a value came from first, and then the name of a whole body."""
    parts = location[2:] if location[0] == "body" and len(location) > 1 else location[-1:]
    return ".".join(map(str, parts)) or "body"
