"""Version 1 of the API: the `router` of each module in the apps' `api` packages."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import Resolver404, path, resolve
from ninja import NinjaAPI
from ninja.operation import Operation
from ninja.parser import Parser
from ninja.renderers import BaseRenderer

from dialjury.api.access import OWNER
from dialjury.api.errors import Error, explain, refusal
from dialjury.errors import InputError

API_PACKAGES = ["annotation.api", "hits.api", "scoring.api"]
_NUL = "The request holds a NUL character (\\u0000). Remove it."


class _Parser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        if b"\\u0000" in request.body.replace(b"\\\\", b""):
            raise InputError(_NUL)
        try:
            return orjson.loads(request.body)
        except orjson.JSONDecodeError as error:
            raise InputError(f"The body is not JSON: {error}.") from None


class _Renderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        options = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z
        return orjson.dumps(data, default=str, option=options)  # Money goes as text.


class _Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__


# An endpoint that names no role is for owners.
api = _Api(
    title="DialJury",
    version="1",
    auth=OWNER,
    openapi_url=None,
    docs_url=None,
    parser=_Parser(),
    renderer=_Renderer(),
)
for _name in [
    *(m.name for p in API_PACKAGES for m in iter_modules(import_module(p).__path__, f"{p}.")),
    "dialjury.jobs.api",
    "dialjury.accounts.api",
]:
    api.add_router("", import_module(_name).router)
for _kind in list(api._exception_handlers):
    api.add_exception_handler(_kind, explain)


@cache
def openapi() -> dict[str, Any]:
    schema = dict(api.get_openapi_schema(path_prefix="/api/v1/"))
    error = Error.model_json_schema(ref_template="#/components/schemas/{model}")
    schema["components"]["schemas"] |= error.pop("$defs") | {"Error": error}
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for operations in schema["paths"].values():
        for operation in operations.values():
            operation["responses"]["default"] = {"description": "An error", "content": content}
    return orjson.loads(orjson.dumps(schema, default=str, option=orjson.OPT_NON_STR_KEYS))


def _openapi_json(request: HttpRequest) -> HttpResponse:
    return HttpResponse(orjson.dumps(openapi()), content_type="application/json")


urlpatterns = [path("openapi.json", _openapi_json), *api.urls[0]]


def respond(request: HttpRequest, route: str) -> HttpResponseBase:
    try:
        match = resolve("/" + route.removesuffix("/"), __name__)
    except Resolver404:
        return refusal(404, "There is no such endpoint. /api/v1/ lists them.")
    if "%00" in request.META.get("QUERY_STRING", "") or "\0" in route:
        return refusal(400, _NUL)
    response = match.func(request, **match.kwargs)
    if response.status_code == 405:
        allowed = response["Allow"]
        response = refusal(405, f"This endpoint takes {allowed}.")
        response["Allow"] = allowed
    response["Cache-Control"] = "private, no-store"
    return response
