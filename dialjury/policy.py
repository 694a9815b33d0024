"""The content security policy: nothing inline, and nothing from another host."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

View = Callable[[HttpRequest], HttpResponseBase]

_STRICT = {
    "default-src": "'self'",
    "base-uri": "'none'",
    "object-src": "'none'",
    "form-action": "'self'",
    "frame-ancestors": "'none'",
}


def policy(**exceptions: str) -> str:
    """The header's value, for a view that needs an exception such as `frame_ancestors="*"`."""
    directives = _STRICT | {name.replace("_", "-"): value for name, value in exceptions.items()}
    return "; ".join(f"{name} {value}" for name, value in directives.items())


def content_security_policy(get_response: View) -> View:
    strict = policy()

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", strict)
        return response

    return middleware
