"""Which channel a batch uses, and where its marketplace is."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from threading import Thread

from django.conf import settings

from dialjury.site import site_url
from hits.channels.base import Channel, ChannelError, Marketplace, Terms
from hits.channels.link import Link
from hits.channels.mturk import MTurk
from hits.channels.prolific import Prolific
from hits.marketplaces.prolific.tokens import unseal
from hits.models import Batch, ProlificAccount

_private_sandbox: ContextVar[str] = ContextVar("private_sandbox", default="")
# Kept, because a boto3 client takes a tenth of a second to build.
_mturk = lru_cache(maxsize=4)(MTurk)
_MTURK_RULES = MTurk("", "", "", "")


def channel_of(batch: Batch) -> Channel:
    if batch.is_prolific:
        return Prolific(settings.PROLIFIC_API_URL, site_url(), fee_rate=batch.fee_rate)
    return Link() if batch.is_link else _MTURK_RULES


def marketplace_of(batch: Batch) -> Marketplace | None:
    if batch.is_link:
        return None
    return prolific_of(batch) if batch.is_prolific else mturk()


def prolific_account(project_id: int) -> ProlificAccount:
    account = ProlificAccount.objects.filter(project=project_id).first()
    if account is None:
        raise ChannelError(
            "The project is not connected to Prolific. An owner connects it under Batches, "
            "or with `dialjury connect_prolific`."
        )
    return account


def prolific_of(batch: Batch) -> Prolific:
    account = prolific_account(batch.study.project_id)
    return Prolific(
        settings.PROLIFIC_API_URL,
        site_url(),
        token=unseal(account.sealed_token),
        workspace_id=account.workspace_id,
        project_id=account.remote_project_id,
        fee_rate=batch.fee_rate,
    )


def mturk() -> MTurk:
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
        currency=batch.currency,
        expected_minutes=batch.expected_minutes,
        max_per_worker=batch.max_per_worker,
    )


def entry_url(batch: Batch) -> str:
    """Where a worker starts."""
    if batch.is_link:
        panel = f"?{batch.id_parameter}=ID" if batch.id_parameter else ""
        return f"{site_url()}/work/{batch.key}/{panel}"
    if batch.is_prolific:
        return f"{settings.PROLIFIC_SITE_URL}/studies/{batch.remote_id}"
    key = f"?key={settings.SANDBOX_WORKER_KEY}" if uses_sandbox() else ""
    return mturk().worker_site + key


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
