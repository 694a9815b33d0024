"""Which channel a batch uses, and where its marketplace is."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from threading import Thread

from django.conf import settings

from dialjury.site import site_url
from hits.channels.base import Channel, Marketplace, Terms
from hits.channels.link import Link
from hits.channels.mturk import MTurk
from hits.models import Batch

_private_sandbox: ContextVar[str] = ContextVar("private_sandbox", default="")
# Kept, because a boto3 client takes a tenth of a second to build.
_mturk = lru_cache(maxsize=4)(MTurk)


def channel_of(batch: Batch) -> Channel:
    return marketplace_of(batch) or Link()


def marketplace_of(batch: Batch) -> Marketplace | None:
    if batch.is_link:
        return None
    if not uses_sandbox():
        return _mturk(
            settings.MTURK_ENDPOINT,
            settings.MTURK_ACCESS_KEY,
            settings.MTURK_SECRET_KEY,
            settings.MTURK_WORKER_SITE,
            pause_seconds=0.5,
        )
    site = site_url()
    return _mturk(
        f"{_private_sandbox.get() or site}/sandbox/api/",
        settings.SANDBOX_ACCESS_KEY,
        settings.SANDBOX_SECRET_KEY,
        f"{site}/sandbox/",
    )


def uses_sandbox() -> bool:
    return not settings.MTURK_ENDPOINT


def terms_of(batch: Batch) -> Terms:
    return Terms(
        title=batch.title,
        description=batch.description,
        keywords=batch.keywords,
        reward=batch.reward,
        lease_seconds=batch.lease_seconds,
        auto_approval_seconds=batch.auto_approval_seconds,
        qualifications=batch.qualifications,
    )


def entry_url(batch: Batch) -> str:
    """Where a worker starts."""
    marketplace = marketplace_of(batch)
    if marketplace is None:
        return f"{site_url()}/work/{batch.key}/"
    key = f"?key={settings.SANDBOX_WORKER_KEY}" if uses_sandbox() else ""
    return marketplace.worker_site + key


@contextmanager
def private_sandbox() -> Iterator[None]:
    """Serve the sandbox on a free loopback port, so that a command needs no running server.

    It keeps its books in the same database, so `serve` shows what was published through it.
    """
    from django.core.handlers.wsgi import WSGIHandler
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler

    class QuietHandler(WSGIRequestHandler):
        disable_nagle_algorithm = True

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadedWSGIServer(("127.0.0.1", 0), QuietHandler) as server:
        server.set_app(WSGIHandler())
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        token = _private_sandbox.set(f"http://127.0.0.1:{server.server_port}")
        try:
            yield
        finally:
            _private_sandbox.reset(token)
            server.shutdown()
