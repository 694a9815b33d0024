"""Scoring one dialog within a request. Nothing is stored."""

from typing import Any

from annotation.formats.dialog import validate_dialog
from annotation.models import Corpus
from dialjury.errors import InputError
from scoring.estimators.registry import entry_named
from scoring.training.histories import history_in
from scoring.training.predicting import as_rows, examples_in, kept_estimator

_NO_ROW = 0  # So it has no recordings either.


def score_dialog(corpus: Corpus, raw: object, *, target: str) -> dict[str, Any]:
    """With the corpus's current model of the target."""
    dialog = validate_dialog(raw)
    current = corpus.runs.current().only("corpus", "target", "model", "file", "scale")
    run = current.filter(target=target).first()
    if run is None:
        others = ", ".join(current.values_list("target", flat=True)) or "none yet"
        raise InputError(f"“{corpus.name}” has no model of “{target}”. It has: {others}.")
    if (entry := entry_named(run.model, run.target)).extra:
        raise InputError(
            f"The model in use ({entry.title}) runs only in the background. Send the dialog to the "
            "corpus and read its predictions, or use another model."
        )
    for holder in (dialog, *dialog["turns"]):
        holder.pop("audio", None)
    estimator, rows = kept_estimator(run.file), []
    histories = {_NO_ROW: history_in(corpus, dialog) if estimator.reads_history else None}
    if examples := examples_in([(_NO_ROW, dialog)], run.learns, estimator, histories):
        columns = estimator.predict_columns(list(examples.values()))
        rows = as_rows(examples, columns, out_of_fold=False)
    predictions = [row.as_record(run.learns) for row in rows]
    return {"model": run.pk, "target": target, "scale": run.scale, "predictions": predictions}
