"""Consensus and predictions, held as compact columns and handed out by ranges of dialogs.

They are read before the first dialog is written, so that a model that is retrained during a long
export cannot leave it with half of its predictions.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson
from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.models import Corpus, Study
from annotation.rows import raw_rows
from scoring.models import Run

# A dialog's primary key, the turn's number or None for the whole dialog, and what is said of it.
Entry = tuple[int, int | None, dict[str, Any]]

_PREDICTION = np.dtype(
    [
        ("dialog", np.int64),
        ("turn", object),
        ("value", float),
        ("probability", object),
        ("is_out_of_fold", bool),
        ("details", object),
    ]
)


class Consensus:
    """Of one question or derived score in one study."""

    _COLUMNS = (
        "dialog",
        "turn",
        "label",
        "confidence",
        "n_answers",
        "is_tie",
        "is_decided",
        "mean",
    )

    def __init__(self, study: Study, question: str, table: Any) -> None:
        self.study, self.question = study, question
        placed = np.flatnonzero(table["dialog"].notna())
        dialogs = table["dialog"].to_numpy()[placed].astype(np.int64)
        order = np.argsort(dialogs, kind="stable")
        self.columns = {name: table[name].to_numpy()[placed[order]] for name in self._COLUMNS}
        self.columns["dialog"] = dialogs[order]
        self.columns |= {name: self.columns[name].round(6) for name in ("confidence", "mean")}
        # An estimate's last digits depend on the order of the workers, which an import changes.
        labels, estimated = self.columns["label"], ~self.columns["is_decided"].astype(bool)
        if all(isinstance(label, float) for label in labels[estimated]):
            labels[estimated] = labels[estimated].astype(float).round(9)

    def __len__(self) -> int:
        return len(self.columns["dialog"])

    def rows(self, first: int, last: int) -> slice:
        return slice(*np.searchsorted(self.columns["dialog"], [first, last + 1]).tolist())

    def between(self, first: int, last: int) -> Iterator[Entry]:
        study, question, part = self.study.name, self.question, self.rows(first, last)
        rows = zip(*(column[part].tolist() for column in self.columns.values()), strict=True)
        for dialog, turn, label, confidence, n_answers, is_tie, is_decided, mean in rows:
            entry = {
                "study": study,
                "question": question,
                "label": label,
                "confidence": confidence,
                "n_answers": n_answers,
                "is_tie": is_tie,
                "is_decided": is_decided,
            }
            if mean == mean:  # A nominal scale's mean is NaN.
                entry["mean"] = mean
            yield dialog, turn, entry


class Predictions:
    """Of one model."""

    def __init__(self, run: Run) -> None:
        self.run = run
        rows = run.predictions.order_by("dialog_id", "turn").values_list(
            "dialog_id", "turn", "value", "probability", "is_out_of_fold",
            Cast("details", TextField()),
        )  # fmt: skip
        self._rows = np.fromiter(raw_rows(rows), dtype=_PREDICTION)
        self._dialogs = self._rows["dialog"].copy()

    def __len__(self) -> int:
        return len(self._rows)

    def between(self, first: int, last: int) -> Iterator[Entry]:
        run, decode = self.run, self.run.learns.decode
        origin = {"model": run.model, "model_id": run.pk, "source": run.source_name}
        rows = self._within(first, last)
        for dialog, turn, value, probability, is_out_of_fold, details in rows.tolist():
            entry = {"target": run.target, "prediction": decode(value), **origin}
            entry["is_out_of_fold"] = is_out_of_fold
            if probability is not None:
                entry["probability"] = probability
            if details is not None:
                entry["details"] = orjson.loads(details)
            yield dialog, turn, entry

    def decisions(self, first: int, last: int) -> dict[int, Any]:
        """By dialog, for a model that scores whole dialogs."""
        rows = self._within(first, last)
        values = map(self.run.learns.decode, rows["value"].tolist())
        return dict(zip(rows["dialog"].tolist(), values, strict=True))

    def _within(self, first: int, last: int) -> Any:
        return self._rows[slice(*np.searchsorted(self._dialogs, [first, last + 1]))]


def consensus_in(studies: list[Study]) -> list[Consensus]:
    answered = [study for study in studies if study.answers.counted().exists()]
    if not answered:
        return []
    from scoring.results.answers import (
        consensus_of,  # Loads pandas, which an unrated corpus is spared.
    )

    parts = [
        Consensus(study, question, table)
        for study in answered
        for question, table in consensus_of(study).items()
    ]
    return [part for part in parts if len(part)]


def current_predictions(corpus: Corpus) -> list[Predictions]:
    current = corpus.runs.current().select_related("study").order_by("target")
    while True:
        runs = list(current.all())
        predictions = [Predictions(run) for run in runs]
        # A model that was replaced meanwhile may have lost some of its rows.
        if list(current.all()) == runs:
            return predictions
