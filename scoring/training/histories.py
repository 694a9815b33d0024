"""Callers' barge-ins across their calls, for the models that read them."""

from datetime import datetime
from functools import lru_cache

from annotation.formats.dialog import DialogData
from annotation.models import Corpus, Dialog, Import
from scoring.features.barge_ins import histories_of
from scoring.features.examples import History


def histories_around(dialog_id: int) -> dict[int, History]:
    """By primary key, for the whole corpus of this dialog, rated or not."""
    corpus_id = Dialog.objects.values_list("corpus", flat=True).get(pk=dialog_id)
    imports = Import.objects.filter(corpus=corpus_id, is_complete=True).order_by("pk")
    return _read(tuple(imports.values_list("pk", "created_at", "n_dialogs")))


def history_in(corpus: Corpus, dialog: DialogData) -> History | None:
    """For a dialog that need not be stored. One that is does not count twice."""
    if "caller" not in dialog:
        return None
    calls = corpus.dialogs.visible().filter(caller=dialog["caller"]).order_by("pk").documents()
    others = [(pk, call) for pk, call in calls if call["id"] != dialog.get("id")]
    return histories_of([*others, (0, dialog)])[0]


# A corpus is scored in chunks, and an import changes only when it gains or loses dialogs.
@lru_cache(maxsize=1)
def _read(imports: tuple[tuple[int, datetime, int], ...]) -> dict[int, History]:
    dialogs = Dialog.objects.filter(imported_by__in=[pk for pk, *_ in imports]).exclude(caller="")
    return histories_of(dialogs.order_by("pk").documents())
