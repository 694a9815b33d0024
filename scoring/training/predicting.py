"""Scoring dialogs with a trained model, and keeping the predictions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Sum
from django.urls import reverse

from annotation.audio import read_audio
from annotation.formats.dialog import DialogData
from annotation.models import Corpus, Dialog
from annotation.rows import chunks, insert_rows, to_json
from dialjury.jobs.queue import Progress
from dialjury.jobs.sharing import share
from scoring.estimators.targets import Target
from scoring.features.examples import Example, History, as_logged
from scoring.models import Prediction, Run
from scoring.training.histories import histories_around

if TYPE_CHECKING:
    from scoring.estimators.base import Columns, Estimator

Place = tuple[int, int | None]  # A dialog's row, and a turn or None.

# Each chunk is read and written by itself, so that workers' answers never wait long.
N_DIALOGS_PER_CHUNK = 900
N_ROWS_PER_CHUNK = 5000
N_MODELS_KEPT = 16


class Predicted(NamedTuple):
    """The fields of a `Prediction`, without the cost of a model instance."""

    dialog_id: int
    turn: int | None
    value: float
    probability: float | None
    is_out_of_fold: bool
    details: dict[str, Any] | None

    def as_record(self, target: Target) -> dict[str, Any]:
        """As `predict` and the API give it."""
        return {
            "turn": self.turn,
            "prediction": target.decode(self.value),
            **({"probability": self.probability} if target.classes else {}),
            "out_of_fold": int(self.is_out_of_fold),
            **(self.details or {}),
        }


def documents(dialog_ids: Iterable[int]) -> Iterator[tuple[int, DialogData]]:
    for chunk in chunks(dialog_ids, N_DIALOGS_PER_CHUNK):
        yield from list(Dialog.objects.filter(pk__in=chunk).order_by("pk").documents())


def examples_in(
    dialogs: Iterable[tuple[int, DialogData]],
    target: Target,
    estimator: "Estimator",
    histories: Mapping[int, History | None] | None = None,
) -> dict[Place, Example]:
    """All that the target asks about these dialogs, with what the estimator may not see removed."""
    examples, voices = {}, {}
    if estimator.listens:
        from scoring.training.listening import voices_in  # It loads SciPy.

        dialogs = list(dialogs)
        voices = voices_in(dialogs)
    for dialog_id, dialog in dialogs:
        if histories is None:
            histories = histories_around(dialog_id) if estimator.reads_history else {}
        logged = as_logged(dialog, keep=estimator.sees())
        read_file = partial(read_audio, dialog_id)
        heard = voices.get(dialog_id, {})
        for turn in target.places(logged):
            example = Example(logged, turn, read_file, histories.get(dialog_id), heard)
            if estimator.covers(example):
                examples[dialog_id, turn] = example
    return examples


def estimator_of(run: Run) -> "Estimator":
    from scoring.estimators.files import load_model  # Stored predictions need no scikit-learn.

    with default_storage.open(run.file) as file:
        return load_model(file.read())


def as_rows(places: Iterable[Place], columns: "Columns", *, out_of_fold: bool) -> list[Predicted]:
    lists = {name: column.tolist() for name, column in columns.items()}
    values, probabilities = lists.pop("value"), lists.pop("probabilities", None)
    rows = []
    for row, (place, value) in enumerate(zip(places, values, strict=True)):
        details = {name: column[row] for name, column in lists.items()}
        probability = None
        if probabilities and len(probabilities[row]) == 2:
            probability = probabilities[row][1]
        elif probabilities:
            probability, details["probabilities"] = probabilities[row][value], probabilities[row]
        rows.append(Predicted(*place, value, probability, out_of_fold, details or None))
    return rows


def predict(estimator: "Estimator", target: Target, dialog_ids: Sequence[int]) -> list[Predicted]:
    examples = examples_in(documents(dialog_ids), target, estimator)
    if not examples:
        return []
    return as_rows(examples, estimator.predict_columns(list(examples.values())), out_of_fold=False)


@transaction.atomic
def store(run: Run, rows: Iterable[Predicted]) -> None:
    insert_rows(
        Prediction,
        ("dialog", *Predicted._fields[1:]),
        [(*row[:-1], row.details and to_json(row.details)) for row in rows],
        run=run,
    )


def _in_chunks(
    run: Run, estimator: Callable[[], "Estimator"], dialog_ids: Iterable[int], progress: Progress
) -> Iterator[list[Predicted]]:
    """Each chunk's predictions, in order. Idle Celery workers help with a long list."""

    def here(run_id: int, dialog_ids: list[int]) -> list[Predicted]:
        return _stored_or_new(run, estimator, dialog_ids)

    parts = [{"run_id": run.pk, "dialog_ids": c} for c in chunks(dialog_ids, N_DIALOGS_PER_CHUNK)]
    for rows in share(f"{__name__}.score_part", parts, progress, "Scoring the dialogs", here=here):
        yield list(map(Predicted._make, rows))


def score_part(run_id: int, dialog_ids: list[int]) -> list[tuple[Any, ...]]:
    """A helper's side of `_in_chunks`."""
    run = Run.objects.defer("sections").get(pk=run_id)
    estimator = partial(kept_estimator, run.file)
    return [tuple(row) for row in _stored_or_new(run, estimator, dialog_ids)]


@lru_cache(N_MODELS_KEPT)
def kept_estimator(file: str) -> "Estimator":
    """By its file, whose name is never used again; a restored site may reuse a run's id."""
    return estimator_of(Run(file=file))


def _stored_or_new(
    run: Run, estimator: Callable[[], "Estimator"], dialog_ids: list[int]
) -> list[Predicted]:
    stored = run.predictions.filter(dialog__in=dialog_ids).values_list(*Predicted._fields)
    rows = list(map(Predicted._make, stored))
    if missing := set(dialog_ids) - {row.dialog_id for row in rows}:
        rows += predict(estimator(), run.learns, sorted(missing))
    return sorted(rows, key=lambda row: (row.dialog_id, row.turn or 0))


def score_the_rest(run: Run, estimator: "Estimator", progress: Progress) -> None:
    n_imported = _n_imported(run)
    scored = run.predictions.filter(dialog=OuterRef("pk"))
    unscored = run.corpus.dialogs.visible().exclude(Exists(scored)).order_by("pk")
    dialog_ids = list(unscored.values_list("pk", flat=True))
    for rows in _in_chunks(run, lambda: estimator, dialog_ids, progress):
        store(run, rows)
    Run.objects.filter(pk=run.pk).update(n_imported=n_imported)


def _n_imported(run: Run) -> int:
    complete = run.corpus.imports.filter(is_complete=True)
    return complete.aggregate(n=Sum("n_dialogs", default=0))["n"]


def make_current(run: Run, *, instead_of: Run | None = None) -> None:
    """With `instead_of`, only if nobody has chosen another model than that one in the meantime."""
    with transaction.atomic():
        Corpus.objects.select_for_update().get(pk=run.corpus_id)
        rivals = run.corpus.runs.current().filter(target=run.target).exclude(pk=run.pk)
        retired = rivals.first()
        takes_over = instead_of is None or instead_of == retired
        if takes_over:
            rivals.update(is_current=False)
        else:
            retired = run
        Run.objects.filter(pk=run.pk).update(is_complete=True, is_current=takes_over)
    if retired:
        # Its file can give these again, but not those out of fold.
        delete_predictions(retired.predictions.filter(is_out_of_fold=False, run__is_current=False))


def delete_predictions(predictions: QuerySet[Prediction]) -> None:
    while Prediction.objects.filter(pk__in=predictions.values("pk")[:N_ROWS_PER_CHUNK]).delete()[0]:
        pass


def delete_run(run: Run) -> None:
    Run.objects.filter(pk=run.pk).update(is_complete=False, is_current=False)
    delete_predictions(run.predictions.all())
    run.delete()
    if run.file:
        default_storage.delete(run.file)


def score(progress: Progress, *, run_id: int, take_over: bool) -> Mapping[str, Any]:
    """The job of `use_run`."""
    run = Run.objects.complete().filter(pk=run_id).first()
    if run is None or not (take_over or run.is_current):
        return {"summary": "Another model has taken over."}
    # Noted first, so that a failure is not tried again at every poll.
    Run.objects.filter(pk=run.pk).update(n_imported=_n_imported(run))
    score_the_rest(run, estimator_of(run), progress)
    if take_over:
        make_current(run)
    return {"url": reverse("run", args=[run.corpus.project.slug, run.pk])}


def predictions_for(run: Run, corpus: Corpus) -> Iterator[tuple[str, Predicted]]:
    """Each prediction with its dialog's own id, in the corpus's order. Nothing is stored.

    Stored ones are used where they exist, so a dialog that the model trained on is out of fold.
    """
    keys = dict(corpus.dialogs.visible().order_by("pk").values_list("pk", "key"))
    for rows in _in_chunks(run, cache(partial(estimator_of, run)), keys, Progress()):
        yield from ((keys[row.dialog_id], row) for row in rows)
