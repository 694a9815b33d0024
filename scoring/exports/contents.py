"""What an export holds, read in chunks so that memory stays flat. Every format writes from this."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

import orjson
from django.db import connection
from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.models import Answer, Corpus, Dialog, Worker
from annotation.pseudonyms import Pseudonyms, replaced
from dialjury.jobs.queue import Progress
from scoring.exports.derived import Entry, consensus_in, current_predictions

CHUNK_DIALOGS = 250


@dataclass(frozen=True)
class Chunk:
    """Dialogs in the corpus format by primary key, and what people and models said of them."""

    dialogs: dict[int, dict[str, Any]]
    answers: list[Entry]
    consensus: list[Entry]
    predictions: list[Entry]


class Contents:
    """Nothing here depends on the time or on chance, so the same state gives the same bytes."""

    def __init__(
        self, corpus: Corpus, *, real_ids: bool = False, progress: Progress | None = None
    ) -> None:
        self.corpus = corpus
        self.dialogs = Dialog.objects.filter(corpus=corpus).visible()
        self.studies = list(corpus.studies.order_by("name"))
        self.consensus = consensus_in(self.studies)
        self.predictions = current_predictions(corpus)
        self.counts = dict.fromkeys(["dialogs", "answers", "consensus", "predictions"], 0)
        self._pks = list(self.dialogs.order_by("pk").values_list("pk", flat=True))
        self._pseudonyms = None if real_ids else Pseudonyms(corpus.project)
        self._progress = progress or Progress()
        self._caller_named = self._pseudonyms and cache(self._pseudonyms.caller)
        self._workers: dict[int, tuple[str, str, str]] = {}

    def chunks(self, *, turns_as_json: bool = False) -> Iterator[Chunk]:
        """With `turns_as_json`, a dialog none of whose turns is rated or changed has its `turns`
        as an `orjson.Fragment`: parsing them only to write them back is a third of the work.
        """
        for start in range(0, len(self._pks), CHUNK_DIALOGS):
            self._progress(start, len(self._pks), "Writing the dialogs…")
            pks = self._pks[start : start + CHUNK_DIALOGS]
            dialogs = self._dialogs(pks)
            answers = list(self._answers(pks))
            consensus, predictions = (
                [e for part in parts for e in part.between(pks[0], pks[-1]) if e[0] in dialogs]
                for parts in (self.consensus, self.predictions)
            )
            said = chain(answers, consensus, predictions)
            parsed = {pk for pk, turn, _ in said if turn is not None} if turns_as_json else dialogs
            for pk, dialog in dialogs.items():
                self._finish(dialog, parse_turns=pk in parsed)
            chunk = Chunk(dialogs, answers, consensus, predictions)
            for name in self.counts:
                self.counts[name] += len(getattr(chunk, name))
            yield chunk

    def _dialogs(self, pks: list[int]) -> dict[int, Any]:
        dialogs = Dialog.objects.filter(pk__in=pks).order_by("pk")
        return dict(dialogs.documents(parse_turns=False))

    def _finish(self, dialog: dict[str, Any], *, parse_turns: bool) -> None:
        """Hide the caller, and turn the text of the turns into what a writer takes."""
        holders, text = [dialog], dialog["turns"]
        caller = self._caller_named and dialog.get("caller")
        # An id that is written with escapes cannot be found in the text.
        may_name_caller = caller and '"meta"' in text and (caller in text or "\\" in text)
        if parse_turns or may_name_caller:
            dialog["turns"] = orjson.loads(text)
            holders += dialog["turns"] if may_name_caller else ()
        else:
            dialog["turns"] = orjson.Fragment(text)
        if caller and self._caller_named:
            dialog["caller"] = self._caller_named(caller)
            for holder in holders:
                if "meta" in holder:
                    holder["meta"] = replaced(holder["meta"], caller, dialog["caller"])

    def _answers(self, pks: list[int]) -> Iterator[Entry]:
        # With no filter on the study, the database cannot but start from the dialogs' index.
        answers = Answer.objects.filter(item__dialog__in=pks).visible().order_by("pk")
        columns = answers.values_list(
            "item__dialog_id", "item__turn", "study_id", "worker_id", Cast("values", TextField()),
            Cast("meta", TextField()), "seconds", "created_at",
            "state", "purpose", "is_excluded", "is_surplus",
        )  # fmt: skip
        # Django's converters would take as long as all the rest. Without them, SQLite gives
        # numbers for flags, and times that are in UTC but do not say so.
        with connection.cursor() as cursor:
            cursor.execute(*columns.query.sql_with_params())
            rows = cursor.fetchall()
        self._meet_workers({row[3] for row in rows if row[3]})
        studies = {study.pk: study for study in self.studies}
        parse = cache(orjson.loads)  # Few answers differ in their values.
        for dialog, turn, study_pk, worker_pk, values, extra, seconds, created_at, *review in rows:
            if (study := studies.get(study_pk)) is None:
                continue  # It began after the export did.
            answer: dict[str, Any] = {"study": study.name}
            standing, counted = _standing(*review)
            meta = parse(extra) or {}
            if worker_pk:
                channel, key, answer["worker"] = self._workers[worker_pk]
                meta = {"channel": channel} | (meta and replaced(meta, key, answer["worker"]))
            meta = meta | standing | {"created_at": created_at}
            if seconds is not None:
                meta["seconds"] = seconds
            answer["values"], answer["counted"], answer["meta"] = parse(values), counted, meta
            if study.is_simulated:
                answer["simulated"] = True
            yield dialog, turn, answer

    def _meet_workers(self, pks: set[int]) -> None:
        if new := pks - self._workers.keys():
            for pk, worker in Worker.objects.in_bulk(new).items():
                channel, key = worker.channel, worker.key
                name = self._pseudonyms.worker(channel, key) if self._pseudonyms else key
                self._workers[pk] = channel, key, name


@cache
def _standing(
    state: str, purpose: str, is_excluded: bool, is_surplus: bool
) -> tuple[dict[str, Any], bool]:
    """What sets an answer aside, if anything does, and whether it counts."""
    reasons = {
        "state": state != Answer.State.CONFIRMED and state,
        "purpose": purpose != Answer.Purpose.WORK and purpose,
        "is_excluded": bool(is_excluded),
        "is_surplus": bool(is_surplus),
    }
    return {name: reason for name, reason in reasons.items() if reason}, not any(reasons.values())
