"""What an export holds, read in chunks so that memory stays flat. Every format writes from this."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

import orjson
from django.db.models import Exists, OuterRef, Q, TextField
from django.db.models.functions import Cast

from annotation.models import Answer, Corpus, Dialog, Import, Item, Study, Worker
from annotation.pseudonyms import Pseudonyms, replaced, replaced_in_name
from annotation.rows import raw_rows
from dialjury.jobs.queue import Progress
from scoring.exports.derived import Entry, consensus_in, current_predictions

CHUNK_DIALOGS = 500


class AnswerRows(NamedTuple):
    """A chunk's answers column by column, as the database has them, but with times as text."""

    dialog: tuple[int, ...] = ()
    turn: tuple[int | None, ...] = ()
    study: tuple[int, ...] = ()
    worker: tuple[int | None, ...] = ()
    values: tuple[str, ...] = ()
    meta: tuple[str, ...] = ()
    seconds: tuple[float | None, ...] = ()
    created_at: tuple[str, ...] = ()
    state: tuple[str, ...] = ()
    purpose: tuple[str, ...] = ()
    is_excluded: tuple[bool, ...] = ()
    is_surplus: tuple[bool, ...] = ()
    is_extra: tuple[bool, ...] = ()


class Chunk:
    """Dialogs in the corpus format by primary key, and what people and models said of them.

    Tables take `answer_rows` and the consensus's own columns, and so never make the entries.
    """

    def __init__(self, contents: "Contents", dialogs: dict[int, Any], rows: AnswerRows) -> None:
        self._contents, self.dialogs, self.answer_rows = contents, dialogs, rows
        self.span = min(dialogs, default=0), max(dialogs, default=-1)

    @cached_property
    def answers(self) -> list[Entry]:
        studies, workers = {s.pk: s for s in self._contents.studies}, self._contents.workers
        parse = cache(orjson.loads)  # Few answers differ in their values.
        is_simulated = self._contents.corpus.is_simulated
        entries: list[Entry] = []
        for dialog, turn, study, worker, values, extra, seconds, moment, *review, is_extra in zip(
            *self.answer_rows, strict=True
        ):
            answer: dict[str, Any] = {"study": studies[study].name}
            reasons, counted = standing(*review)
            meta = parse(extra) or {}
            if worker:
                channel, key, answer["worker"] = workers[worker]
                meta = {"channel": channel} | (meta and replaced(meta, key, answer["worker"]))
            meta = meta | reasons | {"created_at": as_iso(moment)}
            if is_extra:
                meta["is_extra"] = True
            if seconds is not None:
                meta["seconds"] = seconds
            answer["values"], answer["counted"], answer["meta"] = parse(values), counted, meta
            if studies[study].is_simulated or is_simulated:
                answer["simulated"] = studies[study].is_simulated
            entries.append((dialog, turn, answer))
        return entries

    @cached_property
    def asked_in(self) -> list[Entry]:
        """The items that their answers do not tell all about: those with none, and gold."""
        studies = {study.pk: study for study in self._contents.studies}
        is_answered = Exists(Answer.objects.filter(item=OuterRef("pk")))
        items = Item.objects.filter(_among("dialog", list(self.dialogs)))
        items = items.filter(Q(gold__isnull=False) | ~is_answered)
        items = items.exclude(imported_by__in=Import.objects.filter(is_complete=False))
        entries = [
            (dialog, turn, self._item(studies[study], gold))
            for dialog, turn, study, gold in items.values_list("dialog", "turn", "study", "gold")
            if study in studies
        ]
        return sorted(entries, key=lambda entry: entry[2]["study"])

    def _item(self, study: Study, gold: Any) -> dict[str, Any]:
        item = {"study": study.name, "gold": gold} if gold else {"study": study.name}
        is_marked = study.is_simulated or self._contents.corpus.is_simulated
        return item | {"simulated": study.is_simulated} if is_marked else item

    @cached_property
    def consensus(self) -> list[Entry]:
        return self._of(self._contents.consensus)

    @cached_property
    def predictions(self) -> list[Entry]:
        return self._of(self._contents.predictions)

    def documents(self) -> Iterator[dict[str, Any]]:
        """Each dialog with the four lists on it and on its turns. Call this once."""
        for name in ("asked_in", "answers", "consensus", "predictions"):
            for pk, turn, entry in getattr(self, name):
                dialog = self.dialogs[pk]
                holder = dialog if turn is None else dialog["turns"][turn]
                holder.setdefault(name, []).append(entry)
        return iter(self.dialogs.values())

    def _of(self, parts: list[Any]) -> list[Entry]:
        return [e for part in parts for e in part.between(*self.span) if e[0] in self.dialogs]


class Contents:
    """Nothing here depends on the time or on chance, so the same state gives the same bytes."""

    def __init__(
        self, corpus: Corpus, *, real_ids: bool = False, progress: Progress | None = None
    ) -> None:
        self.corpus, self.real_ids = corpus, real_ids
        self.dialogs = Dialog.objects.filter(corpus=corpus).visible()
        self.studies = list(corpus.studies.order_by("name"))
        self.consensus = consensus_in(self.studies)
        self.predictions = current_predictions(corpus)
        self.n_turns = dict(self.dialogs.order_by("pk").values_list("pk", "n_turns"))
        self.pks = list(self.n_turns)
        self.counts = {
            "dialogs": len(self.pks),
            "answers": 0,
            "consensus": sum(map(len, self.consensus)),
            "predictions": sum(map(len, self.predictions)),
        }
        self.workers: dict[int, tuple[str, str, str]] = {}  # Channel, id, and name in the export.
        self._pseudonyms = None if real_ids else Pseudonyms(corpus.project)
        self._progress = progress or Progress()
        self._caller_named = self._pseudonyms and cache(self._pseudonyms.caller)

    def chunks(self, *, turns: Literal["parsed", "json", "stored"] = "parsed") -> Iterator[Chunk]:
        """Parsing all of a chunk's turns is a third of the work, so a writer may do without.

        As "json", `turns` is an `orjson.Fragment` unless one of them is rated or changed. As
        "stored", it is the database's text, whose metadata may still name the caller.
        """
        for start in range(0, len(self.pks), CHUNK_DIALOGS):
            self._progress(start, len(self.pks), "Writing the dialogs…")
            pks = self.pks[start : start + CHUNK_DIALOGS]
            found = Dialog.objects.filter(_among("pk", pks)).order_by("pk")
            chunk = Chunk(self, dict(found.documents(parse_turns=False)), self._answers(pks))
            parsed = _with_rated_turns(chunk) if turns == "json" else chunk.dialogs
            for pk, dialog in chunk.dialogs.items():
                named = [] if turns == "stored" else self._unpack(dialog, parse=pk in parsed)
                self._hide_caller(dialog, named)
            self.counts["answers"] += len(chunk.answer_rows.dialog)
            yield chunk
            vars(chunk).clear()  # The caller's loop would hold it while the next is read.

    def _unpack(self, dialog: dict[str, Any], *, parse: bool) -> list[Any]:
        """Turn the text of the turns into what a writer takes. Returns any that need hiding."""
        text = dialog["turns"]
        caller = self._caller_named and dialog.get("caller")
        # An id that is written with escapes cannot be found in the text.
        may_name_caller = caller and ("\\" in text or caller.lstrip("+").lower() in text.lower())
        dialog["turns"] = orjson.loads(text) if parse or may_name_caller else orjson.Fragment(text)
        return dialog["turns"] if may_name_caller else []

    def _hide_caller(self, dialog: dict[str, Any], turns: list[Any]) -> None:
        if self._caller_named and (caller := dialog.get("caller")):
            dialog["caller"] = pseudonym = self._caller_named(caller)
            for holder in (dialog, *turns):
                for name in holder.keys() & {"id", "audio"}:
                    holder[name] = replaced_in_name(holder[name], caller, pseudonym)
                for name in holder.keys() & {"meta", "events"}:
                    holder[name] = replaced(holder[name], caller, pseudonym)

    def _answers(self, pks: list[int]) -> AnswerRows:
        # With no filter on the study, the database cannot but start from the dialogs' index.
        answers = Answer.objects.filter(_among("item__dialog", pks)).visible().order_by("pk")
        columns = answers.values_list(
            "item__dialog_id", "item__turn", "study_id", "worker_id", Cast("values", TextField()),
            Cast("meta", TextField()), "seconds", Cast("created_at", TextField()),
            "state", "purpose", "is_excluded", "is_surplus", "is_extra",
        )  # fmt: skip
        studies = {study.pk for study in self.studies}  # Others began after the export did.
        rows = AnswerRows(*zip(*(r for r in raw_rows(columns) if r[2] in studies), strict=True))
        if new := set(filter(None, rows.worker)) - self.workers.keys():
            for pk, worker in Worker.objects.in_bulk(new).items():
                channel, key = worker.channel, worker.key
                name = self._pseudonyms.worker(channel, key) if self._pseudonyms else key
                self.workers[pk] = channel, key, name
        return rows


def _among(field: str, pks: list[int]) -> Q:
    """The keys of one import follow each other, and a range is far cheaper to ask for."""
    if pks[-1] - pks[0] < len(pks):
        return Q(**{f"{field}__gte": pks[0], f"{field}__lte": pks[-1]})
    return Q(**{f"{field}__in": pks})


def _with_rated_turns(chunk: Chunk) -> set[int]:
    said = (chunk.asked_in, chunk.answers, chunk.consensus, chunk.predictions)
    return {pk for entries in said for pk, turn, _ in entries if turn is not None}


def as_iso(moment: str) -> str:
    """PostgreSQL, unlike SQLite, says that a time is in UTC and drops its fraction's last zeros."""
    moment = moment.removesuffix("+00").replace(" ", "T")
    return (moment.ljust(26, "0") if "." in moment else moment) + "Z"


@cache
def standing(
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
