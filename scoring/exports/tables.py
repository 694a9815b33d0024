"""An export as tidy tables, in Arrow's types. Rows join on `dialog` and `turn`."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.questionnaires import Question
from scoring.exports.columns import (
    COUNT,
    FLAG,
    NUMBER,
    TEXT,
    Columns,
    by_distinct,
    column,
    fields,
    kind_of,
    loose_fields,
)
from scoring.exports.contents import AnswerRows, Chunk, Contents, as_iso, standing
from scoring.exports.derived import Entry

_DIALOG = dict.fromkeys(["system", "caller", "started_at", "goal", "audio"], TEXT)
_TURN = {
    "speaker": TEXT,
    "text": TEXT,
    "transcript": TEXT,
    "start": NUMBER,
    "end": NUMBER,
    "confidence": NUMBER,
    "acts_confidence": NUMBER,
    "parse": TEXT,
    "barge_in": FLAG,
    "dtmf": FLAG,
    "feedback": FLAG,
    "audio": TEXT,
}
_TURN_JSON = ("acts", "annotated_acts", "nbest", "meta")
_CONSENSUS = {
    "confidence": NUMBER,
    "mean": NUMBER,
    "n_answers": COUNT,
    "is_tie": FLAG,
    "is_decided": FLAG,
}
_PREDICTION = {
    "probability": NUMBER,
    "is_out_of_fold": FLAG,
    "model": TEXT,
    "model_id": COUNT,
    "source": TEXT,
}
_REVIEW = {"state": TEXT, "purpose": TEXT, "is_excluded": FLAG, "is_surplus": FLAG}
_RESERVED = {
    *("dialog", "turn", "study", "worker", "counted", "seconds", "channel", "created_at"),
    *("simulated", "n_turns", "text", "transcript", "meta", "events", *_REVIEW, *_DIALOG),
}


class Tables:
    """A table has the same columns for every chunk, an empty one too."""

    def __init__(self, contents: Contents) -> None:
        self._contents, self._is_simulated = contents, contents.corpus.is_simulated
        self._studies = {study.pk: study for study in contents.studies}
        self._simulated_studies = {study.name for study in contents.studies if study.is_simulated}
        replies: dict[str, list[Any]] = defaultdict(list)
        for question in (q for study in contents.studies for q in study.questionnaire.questions):
            replies[question.name] += _possible_replies(question)
        self._questions = {name: kind_of(values) for name, values in replies.items()}
        labels: dict[str, set[tuple[type, Any]]] = defaultdict(set)
        texts = contents.dialogs.values_list(Cast("labels", TextField()), flat=True).distinct()
        for name, value in (
            pair for text in texts.iterator() for pair in orjson.loads(text).items()
        ):
            labels[name].add((type(value), value))
        self._labels = {name: kind_of(v for _, v in labels[name]) for name in sorted(labels)}
        agreed = [
            (p, by_distinct(p.columns["label"].tolist(), _both_ways)) for p in contents.consensus
        ]
        self._agreed = [(part, labels["as_text"]) for part, labels in agreed]
        self._dialog_consensus = [
            (part, labels["typed"])
            for part, labels in agreed
            if part.study.questionnaire.unit == "dialog"
        ]
        self._dialog_predictions = [
            (part, kind_of([part.run.learns.decode(0.0)]))
            for part in contents.predictions
            if part.run.learns.unit == "dialog"
        ]
        self._builders: dict[str, Callable[[Chunk], Columns]] = {
            "ratings": self._ratings,
            "dialogs": self._dialogs,
            "turns": self._turns,
            "labels": self._labels_table,
            "answers": self._answers,
            "consensus": self._consensus,
            "predictions": self._predictions,
        }

    def chunks_for(self, names: Sequence[str]) -> Iterator[Chunk]:
        return self._contents.chunks(turns="parsed" if {"turns", "labels"} & {*names} else "stored")

    def of(self, chunk: Chunk, name: str) -> pa.Table:
        columns = self._builders[name](chunk)
        if "simulated" not in columns:
            columns["simulated"] = pa.repeat(self._is_simulated, len(columns["dialog"]))
        return pa.table(columns)

    def empty(self, name: str) -> pa.Table:
        return self.of(Chunk(self._contents, {}, AnswerRows()), name)

    def _ratings(self, chunk: Chunk) -> Columns:
        """Each answer beside what it is about, and a row for each dialog that has none."""
        rows, dialogs = chunk.answer_rows, chunk.dialogs
        rated = {pk for pk, turn in zip(rows.dialog, rows.turn, strict=True) if turn is None}
        places = [*zip(rows.dialog, rows.turn, strict=True)]
        places += [(pk, None) for pk in dialogs if pk not in rated]
        turns = np.array([-1 if turn is None else turn for _, turn in places], np.int64)
        of_dialog = _positions(chunk, [pk for pk, _ in places])
        order = np.lexsort((turns, of_dialog))
        of_answer = pa.array(order, mask=order >= len(rows.dialog))
        answers = {name: array.take(of_answer) for name, array in self._answers(chunk).items()}
        about = {name: array.take(of_dialog[order]) for name, array in self._dialogs(chunk).items()}
        said = by_distinct([places[n] for n in order.tolist()], lambda p: _said(dialogs, p))
        del answers["dialog"]
        simulated = answers.pop("simulated").fill_null(self._is_simulated)
        first = {"dialog": about.pop("dialog"), "turn": answers.pop("turn")}
        first["system"] = about.pop("system")
        return first | said | answers | about | {"simulated": simulated}

    def _dialogs(self, chunk: Chunk) -> Columns:
        """The labelled corpus at a glance. A column's prefix says where its values come from."""
        dialogs = list(chunk.dialogs.values())
        columns = {"dialog": _ids(chunk)} | fields(dialogs, _DIALOG)
        columns["n_turns"] = pa.array([self._contents.n_turns[pk] for pk in chunk.dialogs], COUNT)
        for name, kind in self._labels.items():
            columns[f"label:{name}"] = column(
                [d.get("labels", {}).get(name) for d in dialogs], kind
            )
        pks = np.fromiter(chunk.dialogs, np.int64)
        for part, labels in self._dialog_consensus:
            rated = part.columns["dialog"]
            rows = np.searchsorted(rated, pks).clip(max=len(rated) - 1)
            name = f"consensus:{part.study.name}:{part.question}"
            columns[name] = labels.take(pa.array(rows, mask=rated[rows] != pks))
        for scores, kind in self._dialog_predictions:
            values = map(scores.decisions(*chunk.span).get, chunk.dialogs)
            columns[f"prediction:{scores.run.target}"] = column(list(values), kind)
        return columns | loose_fields(dialogs, "meta", "events")

    def _turns(self, chunk: Chunk) -> Columns:
        turns = [turn for dialog in chunk.dialogs.values() for turn in dialog["turns"]]
        sizes = np.array([len(dialog["turns"]) for dialog in chunk.dialogs.values()], np.int64)
        logged = set().union(*turns)  # Most corpora log few of the fields.
        kinds = _TURN | dict.fromkeys(_TURN_JSON, TEXT)
        return (
            {
                "dialog": _ids(chunk).take(np.repeat(np.arange(len(sizes)), sizes)),
                "turn": pa.array(np.arange(len(turns)) - np.repeat(sizes.cumsum() - sizes, sizes)),
            }
            | {name: pa.nulls(len(turns), kind) for name, kind in kinds.items()}
            | fields(turns, {name: kind for name, kind in _TURN.items() if name in logged})
            | loose_fields(turns, *logged.intersection(_TURN_JSON))
        )

    def _labels_table(self, chunk: Chunk) -> Columns:
        entries: list[Entry] = []
        for pk, dialog in chunk.dialogs.items():
            labelled: list[Any] = [(None, dialog)] if "labels" in dialog else []
            labelled += [(n, turn) for n, turn in enumerate(dialog["turns"]) if "labels" in turn]
            entries += [
                (pk, turn, {"name": name, "value": value})
                for turn, holder in labelled
                for name, value in holder["labels"].items()
            ]
        columns, labels = _of_entries(chunk, entries)
        return columns | loose_fields(labels, "name", "value")

    def _answers(self, chunk: Chunk) -> Columns:
        rows = chunk.answer_rows
        reviews = list(
            zip(rows.state, rows.purpose, rows.is_excluded, rows.is_surplus, strict=True)
        )
        by = by_distinct(rows.study, self._of_studies) | by_distinct(rows.worker, self._of_workers)
        review = by_distinct(reviews, _of_reviews)
        return (
            _places(chunk, rows.dialog, rows.turn)
            | {"study": by["study"], "worker": by["worker"], "counted": review.pop("counted")}
            | by_distinct(rows.values, self._of_values)
            | review
            | {"seconds": pa.array(rows.seconds, NUMBER), "channel": by["channel"]}
            | by_distinct(
                rows.created_at, lambda all: {"created_at": column(as_iso(m[:19]) for m in all)}
            )
            | {"simulated": by["simulated"]}
        )

    def _of_studies(self, pks: list[int]) -> Columns:
        names = [self._studies[pk].name for pk in pks]
        return {"study": column(names), "simulated": self._from_simulated(names)}

    def _of_workers(self, pks: list[Any]) -> Columns:
        known = [self._contents.workers.get(pk, (None, None, None)) for pk in pks]
        return {"worker": column(w[2] for w in known), "channel": column(w[0] for w in known)}

    def _of_values(self, texts: list[str]) -> Columns:
        forms, columns = list(map(orjson.loads, texts)), {}
        for question, kind in self._questions.items():
            name = question
            if name in _RESERVED or name.startswith(("label:", "consensus:", "prediction:")):
                while name == question or name in self._questions:
                    name = f"answer:{name}"
            columns[name] = column([form.get(question) for form in forms], kind)
        return columns

    def _consensus(self, chunk: Chunk) -> Columns:
        parts = [(part, labels, part.rows(*chunk.span)) for part, labels in self._agreed]

        def joined(name: str) -> Any:
            return np.concatenate([p.columns[name][rows] for p, _, rows in parts] or [[]])

        dialogs, turns = joined("dialog"), pa.array(joined("turn").tolist(), COUNT)
        order = np.lexsort((turns.fill_null(-1).to_numpy(), dialogs))
        of_part = np.repeat(np.arange(len(parts)), [r.stop - r.start for _, _, r in parts] or 0)
        studies = [part.study.name for part, _, _ in parts]
        columns = {
            "dialog": _ids(chunk).take(_positions(chunk, dialogs)),
            "turn": turns,
            "study": column(studies).take(of_part),
            "question": column(part.question for part, _, _ in parts).take(of_part),
            "label": pa.concat_arrays([column([]), *(labels[rows] for _, labels, rows in parts)]),
            **{n: pa.array(joined(n), from_pandas=True).cast(k) for n, k in _CONSENSUS.items()},
            "simulated": self._from_simulated(studies).take(of_part),
        }
        return {name: array.take(order) for name, array in columns.items()}

    def _predictions(self, chunk: Chunk) -> Columns:
        entries = sorted(chunk.predictions, key=lambda e: (e[0], -1 if e[1] is None else e[1]))
        columns, rows = _of_entries(chunk, entries)
        columns |= loose_fields(rows, "target", "prediction") | fields(rows, _PREDICTION)
        simulated = self._from_simulated([row["source"] for row in rows])
        return columns | loose_fields(rows, "details") | {"simulated": simulated}

    def _from_simulated(self, studies: list[str]) -> pa.Array:
        return pa.array([self._is_simulated or s in self._simulated_studies for s in studies], FLAG)


def _possible_replies(question: Question) -> Iterator[Any]:
    if question.kind in ("ordinal", "nominal"):
        yield from (option.value for option in question.options)
    else:
        yield 0.0 if question.kind == "number" else ""


def _both_ways(labels: list[Any]) -> Columns:
    return {"as_text": column(labels), "typed": column(labels, kind_of(labels))}


def _ids(chunk: Chunk) -> pa.Array:
    return pa.array([dialog["id"] for dialog in chunk.dialogs.values()], TEXT)


def _positions(chunk: Chunk, pks: Any) -> Any:
    return np.searchsorted(np.fromiter(chunk.dialogs, np.int64), np.asarray(pks, np.int64))


def _places(chunk: Chunk, pks: Sequence[int], turns: Sequence[int | None]) -> Columns:
    return {"dialog": _ids(chunk).take(_positions(chunk, pks)), "turn": pa.array(turns, COUNT)}


def _of_entries(chunk: Chunk, entries: list[Entry]) -> tuple[Columns, list[dict[str, Any]]]:
    places = _places(chunk, [entry[0] for entry in entries], [entry[1] for entry in entries])
    return places, [entry[2] for entry in entries]


def _of_reviews(reviews: list[tuple[str, str, bool, bool]]) -> Columns:
    records = [
        dict(zip(_REVIEW, (*r[:2], *map(bool, r[2:])), strict=True), counted=standing(*r)[1])
        for r in reviews
    ]
    return fields(records, {"counted": FLAG} | _REVIEW)


def _said(dialogs: dict[int, Any], places: list[tuple[int, int | None]]) -> Columns:
    """A turn's words, or a dialog's with a line a turn: as logged, and as people heard them."""
    texts, transcripts = [], []
    parse = lru_cache(1)(orjson.loads)  # One dialog at a time stays in the processor's cache.
    for pk, number in places:
        stored = dialogs[pk]["turns"]
        turns = parse(stored) if isinstance(stored, str) else stored
        if number is not None:
            texts.append(turns[number]["text"])
            transcripts.append(turns[number].get("transcript"))
            continue
        texts.append("\n".join([f"{t['speaker']}: {t['text']}" for t in turns]))
        heard = None
        if "transcript" in set().union(*turns):
            heard = "\n".join([f"{t['speaker']}: {t.get('transcript', t['text'])}" for t in turns])
        transcripts.append(heard)
    return {"text": pa.array(texts, TEXT), "transcript": pa.array(transcripts, TEXT)}
