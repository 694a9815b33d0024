"""Record who approved, rejected, paid or changed what may be spent."""

from collections.abc import Iterable

from django.contrib.auth.models import User

from annotation.rows import insert_rows
from hits.models import AuditEvent, Batch

AUTOMATIC, MARKETPLACE, COMMAND = "(automatic)", "(the marketplace)", "(a command)"
Actor = User | str | None


def record(
    batch: Batch,
    actor: Actor,
    action: str,
    detail: str = "",
    *,
    assignment_ids: Iterable[int | None] = (None,),
) -> None:
    """Call it in the transaction that makes the change."""
    name = actor.username if isinstance(actor, User) else actor or AUTOMATIC
    rows = [(pk,) for pk in assignment_ids]
    insert_rows(
        AuditEvent, ["assignment"], rows, batch=batch, actor=name, action=action, detail=detail
    )
