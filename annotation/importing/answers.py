"""Writing an import's studies, items and answers."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import orjson
from django.db import connection
from django.db.models import Max

from annotation.importing.lifecycle import writing
from annotation.importing.ratings import RatingCollector, Ratings, canonical
from annotation.importing.workers import workers_named
from annotation.models import Answer, Corpus, Dialog, Import, Item, Study
from annotation.questionnaires import check_values
from annotation.rows import chunks, insert_rows, to_json
from annotation.signals import answers_imported
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress

_N_ANSWERS_AT_ONCE = 10_000
_ITEM_FIELDS = ("dialog", "turn", "key", "position")
_FLAGS = ("is_excluded", "is_surplus", "is_extra")
_DETAIL_FIELDS = ("state", "purpose", *_FLAGS, "seconds", "created_at", "meta")
_ANSWER_FIELDS = ("item", "worker", "values", "position")
_STATES, _PURPOSES = Answer.State.values, Answer.Purpose.values

Place = tuple[int, int | None]  # A dialog's primary key, and a turn in it.


class AnswerWriter:
    def __init__(self, record: Import, collector: RatingCollector) -> None:
        self.updated: set[str] = set()  # The ids of known dialogs that gain an answer.
        self._record = record
        self._collector = collector
        self._studies: list[_StudyWriter] = []

    def write(self, progress: Progress) -> None:
        for ratings in self._collector.studies:
            ratings.settle()
        self._studies = [_StudyWriter(self._record, r) for r in self._collector.studies]
        n_done = 0
        for chunk in self._chunks():
            progress(n_done, len(self._collector.spool), "Storing the ratings")
            self._write(chunk)
            n_done += len(chunk)
        for writer in self._studies:
            writer.write_marks()

    def commit(self) -> None:
        """Call this in the transaction that completes the import."""
        for writer in self._studies:
            if writer.n_answers or writer.n_items:
                self._record.n_answers += writer.n_answers
                Study.with_unfinished.filter(pk=writer.study.pk).update(spec=writer.study.spec)
                answers_imported.send(Study, study=writer.study)
                writer.study.touch()

    def _chunks(self) -> Iterator[list[Any]]:
        chunk, n_answers = [], 0
        for _, entry in self._collector.spool:
            chunk.append(entry)
            n_answers += len(entry[1])
            if n_answers >= _N_ANSWERS_AT_ONCE or len(chunk) == 2000:
                yield chunk
                chunk, n_answers = [], 0
        if chunk:
            yield chunk

    def _write(self, chunk: Sequence[Any]) -> None:
        dialogs = Dialog.objects.filter(corpus=self._record.corpus, key__in=[k for k, _ in chunk])
        found = list(dialogs.values_list("key", "pk", "imported_by"))
        pks, keys = {key: pk for key, pk, _ in found}, {pk: key for key, pk, _ in found}
        by_study: list[list[dict[Place, list[Any]]]] = [[] for _ in self._studies]
        for key, rows in chunk:
            entry: list[dict[Place, list[Any]]] = [{} for _ in self._studies]
            for turn, number, *answer in rows:
                answers = entry[number].setdefault((pks[key], turn), [])
                if answer:
                    answers.append(answer)
            for entries, places in zip(by_study, entry, strict=True):
                entries.append(places)
        gained = set()
        with writing(self._record):
            for writer, entries in zip(self._studies, by_study, strict=True):
                gained |= writer.write([pair for e in entries for pair in e.items()], keys)
        self.updated.update(k for k, pk, by in found if pk in gained and by != self._record.pk)


class _StudyWriter:
    def __init__(self, record: Import, ratings: Ratings) -> None:
        self.study = ratings.study
        self.n_answers = self.n_items = 0
        self._record = record
        self._replies, self._decisions = ratings.stored_as, ratings.decisions
        self._gold = ratings.gold
        if not self.study.pk:
            self.study.selection = _still_true(ratings.selection or {}, record.corpus)
            self.study.imported_by = record
            with writing(record):
                self.study.save()
        self._is_collected_here = self.study.imported_by_id is None or self.study.batches.exists()
        self._items = Item.objects.filter(study=self.study)
        last = self._items.aggregate(last=Max("position"))["last"]
        self._next_position = 0 if last is None else last + 1
        self._workers = workers_named(
            self.study, () if self._is_collected_here else ratings.workers
        )

    def write(self, given: Sequence[tuple[Place, list[Any]]], keys: dict[int, str]) -> set[int]:
        """Store the answers that are not there yet, and return the dialogs that gained one.

        Raters may be unknown or repeat, so "not there" counts: of three equal answers to an item
        that has two such, one is new.
        """
        items = self._items_of(keys)
        stored = self._answers_to(keys) if items else {}
        missing = dict.fromkeys(place for place, _ in given if place not in items)
        if missing and not self._is_collected_here:
            self._add_items(list(missing), keys)
            items = self._items_of(keys)
        rows: list[tuple[Any, ...]] = []
        gained = set()
        workers, replies, now = self._workers, self._replies, self._record.created_at
        is_detailed = any(not a[2] or a[3] for _, answers in given for a in answers)
        for place, answers in given:
            known = stored.setdefault(place, [])
            unmatched = Counter(known) if known else None
            for name, reply, is_counted, meta in answers:
                worker, values = identity = workers.get(name), replies[reply]
                if unmatched and unmatched[identity]:
                    unmatched[identity] -= 1
                    continue
                if self._is_collected_here:
                    raise InputError(
                        f"The dialog “{keys[place[0]]}” has a new answer for “{self.study}”, a "
                        "study that collects its own. Give imported answers another study name."
                    )
                known.append(identity)
                gained.add(place[0])
                details = _details(meta or {}, is_counted, now) if is_detailed else ()
                rows.append((items[place], worker, values, len(known), *details))
        same = {"study": self.study, "imported_by": self._record, "source": str(self._record.pk)}
        insert_rows(Answer, _ANSWER_FIELDS + (_DETAIL_FIELDS if is_detailed else ()), rows, **same)
        self.n_answers += len(rows)
        return gained

    def write_marks(self) -> None:
        """Gold and decisions, on this import's own items: an old export must undo nothing."""
        own = self._items.filter(imported_by=self._record)
        for some in chunks(self._gold.items(), 500):
            with writing(self._record):
                for key, reply in some:
                    own.filter(key=key).update(gold=orjson.loads(self._replies[reply]))
        questionnaire = self.study.questionnaire
        asked = {question.name for question in questionnaire.questions}  # Scores follow from them.
        for chunk in chunks(self._decisions.items(), 500):
            with writing(self._record):
                for key, given in chunk:
                    values = check_values(questionnaire, {n: given[n] for n in given if n in asked})
                    own.filter(key=key).update(decision=values or None)

    def _items_of(self, keys: dict[int, str]) -> dict[Place, int]:
        # Filtering on the study too would make SQLite walk all of its items for every chunk.
        items = Item.objects.filter(dialog__in=list(keys))
        rows = items.values_list("study", "dialog", "turn", "pk")
        return {(dialog, turn): pk for study, dialog, turn, pk in rows if study == self.study.pk}

    def _answers_to(self, keys: dict[int, str]) -> dict[Place, list[tuple[int | None, str]]]:
        answers = Answer.objects.filter(item__dialog__in=list(keys))
        rows = answers.values_list("study", "item__dialog", "item__turn", "worker", "values")
        stored: dict[Place, list[tuple[int | None, str]]] = {}
        for study, dialog, turn, worker, values in rows:
            if study == self.study.pk:
                # Our exports give workers other names, so collected answers match by their values.
                identity = (None if self._is_collected_here else worker, canonical(values))
                stored.setdefault((dialog, turn), []).append(identity)
        return stored

    def _add_items(self, places: Sequence[Place], keys: dict[int, str]) -> None:
        rows = [
            (dialog, turn, keys[dialog] if turn is None else f"{keys[dialog]}#{turn}", position)
            for position, (dialog, turn) in enumerate(places, self._next_position)
        ]
        insert_rows(Item, _ITEM_FIELDS, rows, study=self.study, imported_by=self._record)
        self._next_position += len(rows)
        self.n_items += len(rows)


def _still_true(selection: dict[str, Any], corpus: Corpus) -> dict[str, Any]:
    """A random sample speaks only for the dialogs that it was drawn from."""
    if not selection.get("is_random"):
        return selection
    filters = selection.get("filters", {})
    dialogs = Dialog.objects.filter(corpus=corpus)
    if "system" in filters:
        dialogs = dialogs.filter(system=filters["system"])
    is_same = dialogs.count() == selection.get("n_matching")
    return selection | {"filters": filters} if is_same else {}


def _details(meta: dict[str, Any], is_counted: bool, now: datetime) -> tuple[Any, ...]:
    """The `_DETAIL_FIELDS`, from what our exports put in `meta`. The rest of it stays there."""

    def taken(name: str, is_usable: Callable[[Any], object], default: Any) -> Any:
        return meta.pop(name) if name in meta and is_usable(meta[name]) else default

    state = taken("state", _STATES.__contains__, Answer.State.CONFIRMED.value)
    purpose = taken("purpose", _PURPOSES.__contains__, Answer.Purpose.WORK.value)
    is_excluded, is_surplus, is_extra = (
        taken(name, lambda value: isinstance(value, bool), False) for name in _FLAGS
    )
    if state == Answer.State.CONFIRMED and purpose == Answer.Purpose.WORK and not is_surplus:
        is_excluded = is_excluded or not is_counted
    seconds = taken(
        "seconds", lambda value: type(value) in (int, float) and abs(value) < 2**53, None
    )
    created_at = _moment(taken("created_at", _moment, None)) or now
    stamp = connection.ops.adapt_datetimefield_value(created_at)
    return state, purpose, is_excluded, is_surplus, is_extra, seconds, stamp, to_json(meta)


def _moment(value: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(value)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        return None
