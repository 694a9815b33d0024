"""Stand-ins for workers' and callers' ids."""

import hmac
from typing import Any

from django.utils.crypto import salted_hmac

from dialjury.accounts.models import Project


class Pseudonyms:
    """One person keeps one name in all of a project's exports, and has another in any other's.

    The names rest on the site's secret key, so trying every phone number reveals nobody.
    """

    def __init__(self, project: Project) -> None:
        self._key = salted_hmac("export pseudonyms", project.slug, algorithm="sha256").digest()

    def caller(self, caller: str) -> str:
        return "caller-" + self._digest(f"caller\n{caller}")

    def worker(self, channel: str, key: str) -> str:
        return "worker-" + self._digest(f"worker\n{channel}\n{key}")

    def _digest(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(), "sha256")[:8].hex()


def replaced(value: Any, real: str, pseudonym: str) -> Any:
    """Logs often repeat an id among their metadata: swap every string that is that id."""
    if isinstance(value, dict):
        return {key: replaced(part, real, pseudonym) for key, part in value.items()}
    if isinstance(value, list):
        return [replaced(part, real, pseudonym) for part in value]
    return pseudonym if value == real else value
