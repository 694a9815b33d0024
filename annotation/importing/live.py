"""Dialogs and feedback from a running system: each call is one short transaction.

A day's calls share one import, so a corpus does not get as many imports as dialogs.
"""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotation.formats.dialog import DialogData, validate_dialog
from annotation.importing.dialogs import DialogWriter
from annotation.importing.lifecycle import clean_corpus_name
from annotation.importing.spool import Spool
from annotation.models import Corpus, Import, Study
from dialjury.accounts.models import Project
from dialjury.errors import InputError

TITLE = "Sent by a live system"
MAX_DIALOGS = 500


def receive_dialogs(project: Project, name: str, given: Sequence[object]) -> dict[str, int]:
    """Store all of them or none, in a corpus that is made if it is new. It is safe to repeat."""
    if not 0 < len(given) <= MAX_DIALOGS:
        raise InputError(f"Send 1 to {MAX_DIALOGS} dialogs at a time, or upload a file.")
    dialogs = [_checked(raw, position) for position, raw in enumerate(given, 1)]
    ids = [dialog["id"] for dialog in dialogs]
    with transaction.atomic():
        corpora = Corpus.objects.select_for_update(no_key=True)
        corpus = corpora.get_or_create(project=project, name=clean_corpus_name(name))[0]
        if corpus.dialogs.filter(key__in=ids, imported_by__is_complete=False).exists():
            raise InputError("An import is adding one of these ids. Try again after it.")
        record = _record_for(corpus)
        n_before = record.n_dialogs
        writer = DialogWriter(record, Spool(BytesIO()), ids=ids)
        for position, dialog in enumerate(dialogs, 1):
            writer.add(f"Dialog {position}", dialog)
        writer.flush()
        writer.commit()
        n_added, n_updated = record.n_dialogs - n_before, len(writer.updated)
        n_skipped = max(0, len(dialogs) - n_added - n_updated)
        record.n_updated += n_updated
        record.n_skipped += n_skipped
        record.save()
    return {"corpus": corpus.pk, "added": n_added, "updated": n_updated, "skipped": n_skipped}


@transaction.atomic
def receive_feedback(corpus: Corpus, key: str, turn: int, feedback: bool | None) -> None:
    """The user's latest word stands, and None takes it back."""
    # The lock of `receive_dialogs`, which also writes a known dialog's turns.
    Corpus.objects.select_for_update(no_key=True).get(pk=corpus.pk)
    dialog = corpus.dialogs.visible().filter(key=key).only("turns", "corpus").first()
    if dialog is None:
        raise InputError(f"“{corpus.name}” has no dialog “{key}”. Send the dialog first.")
    if not 0 <= turn < len(dialog.turns):
        raise InputError(f"The turns of “{key}” count from 0 to {len(dialog.turns) - 1}.")
    dialog.turns[turn].pop("feedback", None)
    if feedback is not None:
        dialog.turns[turn]["feedback"] = feedback
    dialog.save(update_fields=["turns"])


def _checked(raw: object, position: int) -> DialogData:
    try:
        dialog = validate_dialog(raw)
        if "id" not in dialog:
            raise InputError("id is missing. It keeps a repeated call from storing a dialog twice.")
        if dialog.pop("answers", None) or any(t.pop("answers", None) for t in dialog["turns"]):
            raise InputError("raters' answers come in an uploaded file, not from a live system.")
    except InputError as error:
        raise InputError(f"Dialog {position}: {error}") from None
    holders: list[Any] = [dialog, *dialog["turns"]]
    for holder in holders:
        for name in holder.keys() & {"questionnaires", "study_selections", "asked_in", "decisions"}:
            del holder[name]
    return dialog


def _record_for(corpus: Corpus) -> Import:
    """A new study ends the shared import: comparisons ask which dialogs it could have drawn."""
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    todays = corpus.imports.filter(title=TITLE, is_complete=True, created_at__gte=midnight)
    record = todays.order_by("pk").last()
    studies = Study.with_unfinished.filter(corpus=corpus)
    if record is None or studies.filter(created_at__gte=record.created_at).exists():
        return corpus.imports.create(title=TITLE, is_complete=True)
    return record
