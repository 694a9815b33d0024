"""A table may name dialogs and workers as an export does: by pseudonyms."""

from dataclasses import replace

from annotation.formats.answers import Sheet
from annotation.importing.restoring import exported_dialogs, exported_workers
from annotation.models import Corpus, Study


def with_real_ids(sheet: Sheet, study: Study | None, corpus: Corpus | None) -> Sheet:
    """Pseudonyms that the corpus and the study do not know stay as they are."""
    items, workers = sheet.items, sheet.workers
    if corpus and any("caller-" in item for item in items):
        keys = {shown: known.key for shown, known in exported_dialogs(corpus).items()}
        items = [keys.get(item) or _real_turn(item, keys) for item in items]
    if study and any(worker.startswith("worker-") for worker in set(workers)):
        real = exported_workers(study.project, study.answers.all())
        workers = [real.get(worker, worker) for worker in workers]
    return replace(sheet, items=items, workers=workers)


def _real_turn(item: str, keys: dict[str, str]) -> str:
    dialog, mark, turn = item.rpartition("#")
    return keys.get(dialog, dialog) + mark + turn
