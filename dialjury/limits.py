"""Rate limits on what anyone can call without an account or a signed token.

Counts are shared through Redis where there is one; otherwise each web process keeps its own.
"""

import hashlib
import logging
import time
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

logger = logging.getLogger(__name__)


class Limit(NamedTuple):
    n_requests: int
    seconds: int


# A lecture hall of 300 behind one address stays below the limits per address.
ARRIVALS_PER_ADDRESS = Limit(1500, 60)
SIGN_INS_PER_ADDRESS = Limit(1000, 900)
SIGN_INS_PER_ACCOUNT_AND_ADDRESS = Limit(10, 900)


class RateLimits(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Any, args: Any, kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        for limit, key in _limits_on(request, kwargs):
            if _count(limit, f"{address_of(request)} {key}") > limit.n_requests:
                wait_seconds = limit.seconds - int(time.time()) % limit.seconds
                response = render(request, "429.html", {"minutes": -(-wait_seconds // 60)})
                response.status_code, response["Retry-After"] = 429, wait_seconds
                return response
        return None


def address_of(request: HttpRequest) -> str:
    """Behind the proxy, the address that it added: the earlier ones are the client's own claim."""
    forwarded = request.headers.get("X-Forwarded-For") if settings.IS_BEHIND_PROXY else None
    return forwarded.rpartition(",")[2].strip() if forwarded else request.META["REMOTE_ADDR"]


def _limits_on(request: HttpRequest, kwargs: dict[str, Any]) -> Iterator[tuple[Limit, str]]:
    name = (request.resolver_match and request.resolver_match.url_name) or ""
    if name.startswith("work_") and "token" not in kwargs:
        yield ARRIVALS_PER_ADDRESS, "arrival"
    elif name == "sign_in_by_link":
        yield SIGN_INS_PER_ADDRESS, "sign-in"
    elif name == "sign_in" and request.method == "POST":
        yield SIGN_INS_PER_ADDRESS, "sign-in"
        username = unicodedata.normalize("NFKC", request.POST.get("username", "").strip())
        yield SIGN_INS_PER_ACCOUNT_AND_ADDRESS, f"sign-in {username.lower()}"


def _count(limit: Limit, key: str) -> int:
    window = f"{int(time.time()) // limit.seconds}-{hashlib.sha256(key.encode()).hexdigest()}"
    try:
        return 1 if cache.add(window, 1, limit.seconds) else cache.incr(window)
    except Exception:  # Whatever ails Redis, workers must still get their pages.
        logger.warning("Rate limits are off while the cache cannot be reached")
        return 0
