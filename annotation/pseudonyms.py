"""Stand-ins for workers' and callers' ids."""

import hmac
import re
from collections.abc import Collection, Iterable
from typing import Any

from django.utils.crypto import salted_hmac

from annotation.models import Corpus, Dialog, Item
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

    def in_name(self, name: str, caller: str) -> str:
        """A dialog's or an item's id, which may hold its caller's."""
        return replaced_in_name(name, caller, self.caller(caller)) if caller else name

    def hide_caller(self, dialog: Dialog) -> None:
        """In this instance, which is then only for showing."""
        if real := dialog.caller:
            dialog.key, dialog.caller = self.in_name(dialog.key, real), self.caller(real)
            dialog.meta, dialog.events = replaced([dialog.meta, dialog.events], real, dialog.caller)
            for turn in dialog.turns:
                for name in turn.keys() & {"meta", "audio"}:
                    turn[name] = replaced(turn[name], real, dialog.caller)

    def named_in(self, text: str, corpus: Corpus) -> str | None:
        """The real id of the caller whose pseudonym is in this text."""
        if found := _PSEUDONYM.search(text):
            # Asked for one corpus's, SQLite reads every dialog and not the index of callers.
            callers = Dialog.objects.filter(caller__gt="").values_list("caller", "corpus")
            for real, corpus_id in callers.distinct():
                if corpus_id == corpus.pk and self.caller(real) == found[0]:
                    return real
        return None

    def _digest(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(), "sha256")[:8].hex()


class Keys:
    """The ids of some dialogs and of their items, without their callers' unless `real_ids`."""

    def __init__(
        self, project: Project, dialog_ids: Iterable[int | None], *, real_ids: bool
    ) -> None:
        named = Dialog.objects.filter(pk__in=set(filter(None, dialog_ids))).exclude(caller="")
        self._callers = {} if real_ids else dict(named.values_list("pk", "caller"))
        self._pseudonyms = Pseudonyms(project)

    def shown(self, key: str, dialog_id: int | None) -> str:
        return self._pseudonyms.in_name(key, self._callers.get(dialog_id or 0, ""))


def hide_callers(project: Project, items: Collection[Item], *, real_ids: bool) -> None:
    """In the keys of these instances, which are then only for showing."""
    keys = Keys(project, (item.dialog_id for item in items), real_ids=real_ids)
    for item in items:
        item.key = keys.shown(item.key, item.dialog_id)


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
