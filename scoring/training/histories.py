"""Callers' barge-ins across their calls, for the models that read them."""

from datetime import datetime
from functools import lru_cache

from annotation.models import Dialog, Import
from scoring.features.barge_ins import histories_of
from scoring.features.examples import History


def histories_around(dialog_id: int) -> dict[int, History]:
    """By primary key, for the whole corpus of this dialog, rated or not."""
    corpus_id = Dialog.objects.values_list("corpus", flat=True).get(pk=dialog_id)
    imports = Import.objects.filter(corpus=corpus_id, is_complete=True).order_by("pk")
    return _read(tuple(imports.values_list("pk", "created_at")))


# A corpus is scored in chunks, and what an import logged never changes.
@lru_cache(maxsize=1)
def _read(imports: tuple[tuple[int, datetime], ...]) -> dict[int, History]:
    dialogs = Dialog.objects.filter(imported_by__in=[pk for pk, _ in imports]).exclude(caller="")
    return histories_of(dialogs.order_by("pk").documents())
