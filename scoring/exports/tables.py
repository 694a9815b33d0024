"""An export as tidy tables, in Arrow's types. Rows join on `dialog` and `turn`."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import orjson
import pyarrow as pa
from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.questionnaires import from_spec
from scoring.exports.contents import Chunk, Contents
from scoring.exports.derived import Entry

TEXT, NUMBER, COUNT, FLAG = pa.string(), pa.float64(), pa.int64(), pa.bool_()
Columns = dict[str, pa.Array]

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
_CONSENSUS = {"confidence": NUMBER, "mean": NUMBER, "n_answers": COUNT, "is_tie": FLAG}
_PREDICTION = {
    "probability": NUMBER,
    "is_out_of_fold": FLAG,
    "model": TEXT,
    "model_id": COUNT,
    "source": TEXT,
}
_ANSWER_DEFAULTS = {
    "state": ("confirmed", TEXT),
    "purpose": ("work", TEXT),
    "is_excluded": (False, FLAG),
    "is_surplus": (False, FLAG),
    "seconds": (None, NUMBER),
}


class Tables:
    """A table has the same columns for every chunk, an empty one too."""

    def __init__(self, contents: Contents) -> None:
        self._is_simulated = contents.corpus.is_simulated
        self._simulated_studies = {study.name for study in contents.studies if study.is_simulated}
        specs = {study.name: from_spec(study.spec) for study in contents.studies}
        self._questions = list(dict.fromkeys(q.name for s in specs.values() for q in s.questions))
        labels = contents.dialogs.values_list(Cast("labels", TextField()), flat=True).distinct()
        self._labels = sorted({name for text in labels.iterator() for name in orjson.loads(text)})
        self._dialog_consensus = [
            (part.study.name, part.question)
            for part in contents.consensus
            if specs[part.study.name].unit == "dialog"
        ]
        runs = [part.run for part in contents.predictions]
        self._dialog_targets = [run.target for run in runs if run.learns.unit == "dialog"]
        self._builders: dict[str, Callable[[Chunk], Columns]] = {
            "dialogs": self._dialogs,
            "turns": self._turns,
            "labels": self._labels_table,
            "answers": self._answers,
            "consensus": self._consensus,
            "predictions": self._predictions,
        }

    def of(self, chunk: Chunk) -> dict[str, pa.Table]:
        return {name: self._marked(build(chunk)) for name, build in self._builders.items()}

    def _marked(self, columns: Columns) -> pa.Table:
        if "simulated" not in columns:
            columns["simulated"] = pa.repeat(self._is_simulated, len(columns["dialog"]))
        return pa.table(columns)

    def _dialogs(self, chunk: Chunk) -> Columns:
        """The labelled corpus at a glance. A column's prefix says where its values come from."""
        dialogs = list(chunk.dialogs.values())
        columns = {"dialog": _as_text(d["id"] for d in dialogs)} | _fields(dialogs, _DIALOG)
        columns["n_turns"] = pa.array([len(d["turns"]) for d in dialogs], COUNT)
        for name in self._labels:
            columns[f"label:{name}"] = _as_text(d.get("labels", {}).get(name) for d in dialogs)
        agreed = {(pk, e["study"], e["question"]): e["label"] for pk, _, e in chunk.consensus}
        for study, question in self._dialog_consensus:
            values = (agreed.get((pk, study, question)) for pk in chunk.dialogs)
            columns[f"consensus:{study}:{question}"] = _as_text(values)
        predicted = {(pk, e["target"]): e["prediction"] for pk, _, e in chunk.predictions}
        for target in self._dialog_targets:
            values = (predicted.get((pk, target)) for pk in chunk.dialogs)
            columns[f"prediction:{target}"] = _as_text(values)
        return columns | _loose_fields(dialogs, "meta", "events")

    def _turns(self, chunk: Chunk) -> Columns:
        dialogs = chunk.dialogs.values()
        turns = [turn for dialog in dialogs for turn in dialog["turns"]]
        logged = set().union(*turns)  # Most corpora log few of the fields.
        kinds = _TURN | dict.fromkeys(_TURN_JSON, TEXT)
        return (
            {
                "dialog": pa.array([d["id"] for d in dialogs for _ in d["turns"]], TEXT),
                "turn": pa.array([n for d in dialogs for n in range(len(d["turns"]))], COUNT),
            }
            | {name: pa.nulls(len(turns), kind) for name, kind in kinds.items()}
            | _fields(turns, {name: kind for name, kind in _TURN.items() if name in logged})
            | _loose_fields(turns, *logged.intersection(_TURN_JSON))
        )

    def _labels_table(self, chunk: Chunk) -> Columns:
        entries: list[Entry] = [
            (pk, turn, {"name": name, "value": value})
            for pk, dialog in chunk.dialogs.items()
            for turn, holder in ((None, dialog), *enumerate(dialog["turns"]))
            if "labels" in holder
            for name, value in holder["labels"].items()
        ]
        columns, labels = _places(chunk, entries)
        return columns | _loose_fields(labels, "name", "value")

    def _answers(self, chunk: Chunk) -> Columns:
        columns, answers = _places(chunk, chunk.answers)
        columns |= _fields(answers, {"study": TEXT, "worker": TEXT, "counted": FLAG})
        metas = [answer["meta"] for answer in answers]
        after = {
            name: pa.array([meta.get(name, default) for meta in metas], kind)
            for name, (default, kind) in _ANSWER_DEFAULTS.items()
        }
        after |= _loose_fields(metas, "channel")
        after["created_at"] = _as_text(f"{m['created_at'].isoformat()[:19]}Z" for m in metas)
        after["simulated"] = self._from_simulated(answer["study"] for answer in answers)
        taken = {*columns, *after, *self._questions}
        for question in self._questions:
            name = question
            if name in columns or name in after:
                while name in taken:
                    name = f"answer:{name}"
            columns[name] = _as_text(answer["values"].get(question) for answer in answers)
        return columns | after

    def _consensus(self, chunk: Chunk) -> Columns:
        columns, rows = _places(chunk, sorted(chunk.consensus, key=_place))
        columns |= _fields(rows, {"study": TEXT, "question": TEXT}) | _loose_fields(rows, "label")
        simulated = self._from_simulated(row["study"] for row in rows)
        return columns | _fields(rows, _CONSENSUS) | {"simulated": simulated}

    def _predictions(self, chunk: Chunk) -> Columns:
        columns, rows = _places(chunk, sorted(chunk.predictions, key=_place))
        columns |= _loose_fields(rows, "target", "prediction") | _fields(rows, _PREDICTION)
        simulated = self._from_simulated(row["source"] for row in rows)
        return columns | _loose_fields(rows, "details") | {"simulated": simulated}

    def _from_simulated(self, studies: Iterable[str]) -> pa.Array:
        return pa.array([self._is_simulated or s in self._simulated_studies for s in studies], FLAG)


def _place(entry: Entry) -> tuple[int, int]:
    return entry[0], -1 if entry[1] is None else entry[1]


def _places(chunk: Chunk, entries: list[Entry]) -> tuple[Columns, list[dict[str, Any]]]:
    columns = {
        "dialog": pa.array([chunk.dialogs[entry[0]]["id"] for entry in entries], TEXT),
        "turn": pa.array([entry[1] for entry in entries], COUNT),
    }
    return columns, [entry[2] for entry in entries]


def _fields(records: list[dict[str, Any]], kinds: Mapping[str, pa.DataType]) -> Columns:
    return dict(zip(kinds, pa.array(records, pa.struct(kinds)).flatten(), strict=True))


def _loose_fields(records: list[dict[str, Any]], *names: str) -> Columns:
    return {name: _as_text([record.get(name) for record in records]) for name in names}


def _as_text(values: Iterable[Any]) -> pa.Array:
    """For values of no one type: text as it is, and anything else as JSON."""
    texts = [v if v is None or type(v) is str else orjson.dumps(v).decode() for v in values]
    return pa.array(texts, TEXT)
