"""The address at which workers and members reach this site."""

from django.conf import settings

DEFAULT_URL = "http://127.0.0.1:8000"


def site_url() -> str:
    """`DIALJURY_URL`, or else where `serve` last listened. It has no trailing slash."""
    served = settings.HOME / "address"
    return settings.SITE_URL or (served.read_text() if served.exists() else DEFAULT_URL)


def remember_address(url: str) -> None:
    if (before := site_url()) != url and before not in _former_addresses():
        remember_former_addresses([before])
    (settings.HOME / "address").write_text(url)


def all_addresses() -> list[str]:
    return [*_former_addresses(), site_url()]


def remember_former_addresses(urls: list[str]) -> None:
    with (settings.HOME / "former_addresses").open("a") as file:
        file.writelines(f"{url}\n" for url in urls)


def has_address() -> bool:
    """False until `serve` has run, while `site_url` is only a guess."""
    return bool(settings.SITE_URL) or (settings.HOME / "address").exists()


def at_current_address(url: str) -> str:
    """A worker's page that was published before the site moved, as it is reached now."""
    for former in _former_addresses():
        if url.startswith(f"{former}/work/"):
            return site_url() + url.removeprefix(former)
    return url


def _former_addresses() -> list[str]:
    path = settings.HOME / "former_addresses"
    return path.read_text().split() if path.exists() else []
