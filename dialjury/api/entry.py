"""The way in to the API. It is imported late, so that commands never wait for it."""

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe


@csrf_exempt  # Only a token gets in, never a cookie.
def api_v1(request: HttpRequest, route: str) -> HttpResponseBase:
    from dialjury.api.v1 import respond

    return respond(request, route)


@require_safe
def reference(request: HttpRequest) -> HttpResponseBase:
    from dialjury.api.reference import sections_of
    from dialjury.api.v1 import openapi

    return render(request, "api/reference.html", {"sections": sections_of(openapi())})
