"""Collects the URLs that each module of an app's `views` package declares.

A module's `urlpatterns` go under a project, and its `public_urlpatterns` at the root.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from django.urls import include, path, re_path

from dialjury.api.entry import api_v1, reference
from dialjury.health import health

VIEW_PACKAGES = ["annotation.views", "scoring.views", "hits.views"]

_modules = [import_module(f"dialjury.{app}.views") for app in ("accounts", "jobs")] + [
    import_module(module.name)
    for package in VIEW_PACKAGES
    for module in iter_modules(import_module(package).__path__, f"{package}.")
]


def _declared(name: str) -> list[Any]:
    return [pattern for module in _modules for pattern in getattr(module, name, [])]


handler500 = "dialjury.disk.server_error"

urlpatterns = [
    path("health/", health, name="health"),
    path("api/v1/", reference, name="api_reference"),
    re_path(r"^api/v1/(?P<route>[\s\S]+)", api_v1),
    *_declared("public_urlpatterns"),
    path("p/<slug:project>/", include(_declared("urlpatterns"))),
    path("sandbox/", include("hits.sandbox.urls")),
]
