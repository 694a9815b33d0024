"""Who may see the worker site. The key and the worker's id travel in the URL, never a cookie."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from dialjury.errors import InputError
from dialjury.policy import policy
from hits.sandbox import market
from hits.sandbox.forms import SignInForm
from hits.sandbox.models import Worker, random_id

View = Callable[..., HttpResponse]


@dataclass(frozen=True)
class Visit:
    request: HttpRequest
    worker: Worker

    @property
    def query(self) -> str:
        return urlencode({"key": settings.SANDBOX_WORKER_KEY, "worker": self.worker.pk})

    def render(self, page: str, context: dict[str, Any], *, status: int = 200) -> HttpResponse:
        common = {"worker": self.worker, "query": self.query, "key": settings.SANDBOX_WORKER_KEY}
        return render(self.request, f"sandbox/{page}.html", common | context, status=status)

    def redirect(self, name: str, *args: str) -> HttpResponse:
        return HttpResponseRedirect(f"{reverse(name, args=args)}?{self.query}")


def worker_view(view: View) -> View:
    """Call `view(visit, ...)` for someone who has the key and has picked a worker id."""

    # Another site cannot forge a request here, since it would have to know the key.
    @csrf_exempt
    @never_cache
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: str) -> HttpResponse:
        response = _respond(request, view, kwargs)
        response["Content-Security-Policy"] = policy(frame_src="http: https:")
        response["Referrer-Policy"] = "no-referrer"  # The framed question must not learn the key.
        return response

    return guarded


def _respond(request: HttpRequest, view: View, kwargs: dict[str, str]) -> HttpResponse:
    key = request.GET.get("key", "")
    if not key or not constant_time_compare(key, settings.SANDBOX_WORKER_KEY):
        return render(request, "sandbox/locked.html", status=403)
    form = SignInForm(request.GET if "worker" in request.GET else None)
    if not form.is_valid():
        suggestion = request.GET.get("worker") or random_id("A", 13)
        context = {"form": form, "key": key, "suggestion": suggestion}
        return render(request, "sandbox/sign_in.html", context)
    worker_id = form.cleaned_data["worker"]
    visit = Visit(request, Worker.objects.filter(pk=worker_id).first() or Worker(pk=worker_id))
    market.catch_up()
    try:
        return view(visit, **kwargs)
    except InputError as error:
        return visit.render("notice", {"notice": str(error)}, status=409)
