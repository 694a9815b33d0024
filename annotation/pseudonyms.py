"""Stand-ins for workers' and callers' ids."""

import hmac
import re
from typing import Any

from django.utils.crypto import salted_hmac

from dialjury.accounts.models import Project

MIN_DISTINCTIVE_LENGTH = 6  # A shorter id turns up by chance in other text.
_PSEUDONYM = re.compile("(?:caller|worker)-[0-9a-f]{16}")


class Pseudonyms:
    """One person keeps one name in all of a project's exports, and has another in any other's.

    The names rest on the site's secret key, so trying every phone number reveals nobody. An id
    that came from an export is a pseudonym already, and stays, so that the two files can be joined.
    """

    def __init__(self, project: Project) -> None:
        self._key = salted_hmac("export pseudonyms", project.slug, algorithm="sha256").digest()

    def caller(self, caller: str) -> str:
        return (
            caller
            if _PSEUDONYM.fullmatch(caller)
            else "caller-" + self._digest(f"caller\n{caller}")
        )

    def worker(self, channel: str, key: str) -> str:
        if _PSEUDONYM.fullmatch(key) and channel in ("imported", "simulated"):
            return key
        return "worker-" + self._digest(f"worker\n{channel}\n{key}")

    def _digest(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(), "sha256")[:8].hex()


def replaced(value: Any, real: str, pseudonym: str) -> Any:
    """Logs often repeat an id among their metadata: swap it in every key and string."""
    if isinstance(value, dict):
        return {
            replaced(key, real, pseudonym): replaced(part, real, pseudonym)
            for key, part in value.items()
        }
    if isinstance(value, list):
        return [replaced(part, real, pseudonym) for part in value]
    if len(real) < MIN_DISTINCTIVE_LENGTH:
        return pseudonym if value == real else value
    if isinstance(value, str):
        return replaced_in_name(value, real, pseudonym)
    return pseudonym if type(value) is int and str(value) == real.lstrip("+") else value


def replaced_in_name(name: str, real: str, pseudonym: str) -> str:
    """A dialog's id or a file's path without a person's id, as in `voip-CALLER-20130328`.

    A short id counts only as a whole word: the caller `c4` is in `c4-1`, but not in `c41`.
    """
    bare = real.lstrip("+") or real
    lower, wanted = name.lower(), bare.lower()
    if wanted not in lower:
        return name
    if len(bare) >= MIN_DISTINCTIVE_LENGTH and lower.count(wanted) == name.count(bare):
        return name.replace(real, bare).replace(bare, pseudonym)  # Spares compiling a pattern.
    pattern = rf"\+?{re.escape(bare)}"
    if len(bare) < MIN_DISTINCTIVE_LENGTH:
        pattern = rf"(?<![^\W_]){pattern}(?![^\W_])"
    return re.sub(pattern, pseudonym, name, flags=re.IGNORECASE)
