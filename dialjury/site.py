"""The address at which workers and members reach this site."""

from django.conf import settings

DEFAULT_URL = "http://127.0.0.1:8000"


def site_url() -> str:
    """`DIALJURY_URL`, or else where `serve` last listened. It has no trailing slash."""
    served = settings.HOME / "address"
    return settings.SITE_URL or (served.read_text() if served.exists() else DEFAULT_URL)


def remember_address(url: str) -> None:
    (settings.HOME / "address").write_text(url)
