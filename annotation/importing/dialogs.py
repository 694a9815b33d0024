"""Writing an import's dialogs."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db import connection

from annotation.formats.dialog import DialogData
from annotation.formats.files import MB
from annotation.importing.lifecycle import writing
from annotation.importing.merging import merge
from annotation.importing.spool import Spool
from annotation.models import Corpus, Dialog, Import
from annotation.rows import chunks, insert_rows, to_json
from dialjury.errors import InputError

_FIELDS = (
    *("key", "system", "caller", "audio", "goal"),
    *("started_at", "n_turns", "meta", "events", "labels", "turns"),
)


class DialogWriter:
    """New dialogs are written as they come. Additions to known ones wait for the final commit."""

    def __init__(self, record: Import, additions: Spool, *, ids: Sequence[str] = ()) -> None:
        """With the `ids` of all that will be added, the cost does not grow with the corpus."""
        self.updated: set[str] = set()  # The ids of known dialogs that gain something.
        self.n_given = 0
        self._record = record
        self._dialogs = Dialog.objects.filter(corpus=record.corpus)
        self._additions = additions
        self._rows: list[tuple[Any, ...]] = []
        self._known: list[tuple[str, DialogData]] = []
        self._n_characters = 0
        self._label_names = set(record.label_names)
        self._is_kind_settled = self._dialogs.exists()
        # Ids are short, and looking each chunk's up in the database costs more than holding all.
        known = self._dialogs.filter(key__in=ids) if ids else self._dialogs
        self._keys = set(known.values_list("key", flat=True).iterator())

    def add(self, place: str, dialog: DialogData) -> bool:
        """Returns whether this filled a chunk, which has then been written."""
        try:
            self._check_kind(dialog)
            row = self._row(dialog)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        self.n_given += 1
        self._n_characters += len(row[-1])
        if dialog["id"] in self._keys:
            self._known.append((place, dialog))
        else:
            self._keys.add(dialog["id"])
            self._record.n_dialogs += 1
            self._record.n_turns += len(dialog["turns"])
            self._rows.append(row)
        is_full = self._n_characters > 4 * MB or len(self._rows) == 2000 or len(self._known) == 200
        if is_full:
            self.flush()
        return is_full

    def flush(self) -> None:
        if self._rows:
            with writing(self._record):
                same = {"corpus": self._record.corpus, "imported_by": self._record}
                insert_rows(Dialog, _FIELDS, self._rows, **same)
        if self._known:
            self._merge(self._known)
        self._rows, self._known, self._n_characters = [], [], 0

    def commit(self) -> None:
        """Call this in the transaction that completes the import."""
        corpus = self._record.corpus
        Corpus.objects.filter(pk=corpus.pk).update(is_simulated=corpus.is_simulated)
        self._record.label_names = sorted(self._label_names)[:100]
        table = connection.ops.quote_name(Dialog._meta.db_table)
        sql = f"UPDATE {table} SET audio = %s, goal = %s, labels = %s, turns = %s WHERE id = %s"
        for chunk in chunks(self._additions, 500):
            _keep_feedback(dict(chunk))
            rows = [
                (
                    d.get("audio", ""),
                    d.get("goal", ""),
                    to_json(d.get("labels", {})),
                    to_json(d["turns"]),
                    pk,
                )
                for pk, d in chunk
            ]
            with connection.cursor() as cursor:
                cursor.executemany(sql, rows)

    def _check_kind(self, dialog: DialogData) -> None:
        corpus, is_simulated = self._record.corpus, dialog.get("simulated", False)
        if not self._is_kind_settled:
            corpus.is_simulated, self._is_kind_settled = is_simulated, True
        elif is_simulated != corpus.is_simulated:
            this, others = ("simulated", "real") if is_simulated else ("real", "simulated")
            raise InputError(
                f"the dialog “{dialog['id']}” is {this}, but “{corpus.name}” holds {others} "
                "dialogs. Import it into another corpus."
            )

    def _row(self, dialog: DialogData) -> tuple[Any, ...]:
        get = dialog.get
        texts = (
            dialog["id"],
            get("system", ""),
            get("caller", ""),
            get("audio", ""),
            get("goal", ""),
        )
        to_json(texts)  # Refuses what no database column can hold.
        started_at = datetime.fromisoformat(dialog["started_at"]) if get("started_at") else None
        turns = to_json(dialog["turns"])
        self._label_names.update(dialog.get("labels", {}))
        if '"labels":' in turns:
            self._label_names.update(n for turn in dialog["turns"] for n in turn.get("labels", ()))
        return (
            *texts,
            connection.ops.adapt_datetimefield_value(started_at) if started_at else None,
            len(dialog["turns"]),
            to_json(get("meta", {})),
            to_json(get("events", [])),
            to_json(get("labels", {})),
            turns,
        )

    def _merge(self, known: Sequence[tuple[str, DialogData]]) -> None:
        rows = self._dialogs.filter(key__in=[dialog["id"] for _, dialog in known])
        stored = {data["id"]: (pk, data) for pk, data in rows.documents()}
        for place, dialog in known:
            pk, data = stored[dialog["id"]]
            merged: Any = self._additions.get(pk) or data
            try:
                is_changed = merge(merged, dialog)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            if is_changed:
                self._additions.put(pk, to_json(merged))
                self.updated.add(dialog["id"])


def _keep_feedback(merged: dict[int, Any]) -> None:
    """A live system may have sent some since the import read these dialogs."""
    stored = Dialog.objects.filter(pk__in=merged, turns__icontains='"feedback"')
    for pk, turns in stored.values_list("pk", "turns"):
        for now, turn in zip(turns, merged[pk]["turns"], strict=True):
            if "feedback" in now:
                turn["feedback"] = now["feedback"]
