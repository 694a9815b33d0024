"""Who a link's workers are. A worker's key begins with how we know them."""

import re
import unicodedata

from django.db import transaction

from annotation.models import Worker
from dialjury.errors import InputError
from hits.models import Batch, Invitation
from hits.work.answering import worker_named

ANONYMOUS, NAMED, INVITED, PANEL = "link-", "named:", "invited:", "panel:"
MAX_NAME_LENGTH = 150
MAX_INVITATIONS_AT_ONCE = 500


def tidy_name(typed: str) -> str:
    """Spacing and invisible characters do not make another person."""
    spaced = re.sub(r"\s", " ", unicodedata.normalize("NFKC", typed))
    return " ".join("".join(filter(str.isprintable, spaced)).split())


def keys_for(typed: str) -> list[str]:
    """The keys that a requester may mean by a worker's id or name, the exact one first."""
    name = tidy_name(typed).casefold()
    return [typed, PANEL + typed, NAMED + name, INVITED + name]


@transaction.atomic
def invite(batch: Batch, typed: str) -> int:
    """Invite a person for each line, and return how many are new. A name keeps its worker."""
    if not batch.is_invite_only:
        raise InputError("This batch is open to anyone who has its link.")
    names = {name.casefold(): name for name in map(tidy_name, typed.splitlines()) if name}
    if not 0 < len(names) <= MAX_INVITATIONS_AT_ONCE:
        raise InputError(f"Give from 1 to {MAX_INVITATIONS_AT_ONCE} names, one to a line.")
    n_new = 0
    for key, name in names.items():
        if len(key) > MAX_NAME_LENGTH:
            raise InputError(f"“{name[:30]}…” is too long for a name. Put one on each line.")
        n_new += Invitation.objects.update_or_create(
            batch=batch,
            worker=worker_named(batch, INVITED + key),
            defaults={"name": name, "is_revoked": False},
        )[1]
    return n_new


def may_enter(batch: Batch, worker: Worker) -> bool:
    """A personal address from one batch must not open another that is for other people."""
    if batch.is_invite_only:
        return batch.invitations.filter(worker=worker, is_revoked=False).exists()
    return worker.channel == batch.channel and worker.key.startswith(
        PANEL if batch.id_parameter else ""
    )
