"""When a model's scores for the unrated dialogs may narrow a comparison."""

import pandas as pd
from django.db.models.functions import Coalesce

from annotation.models import Corpus
from scoring.comparing.choices import Choice
from scoring.models import Run


class Declined(Exception):
    """The reason why only the rated dialogs are used."""


def with_predictions(
    corpus: Corpus, choice: Choice, dialogs: pd.DataFrame, rated: pd.Series, *, is_random: bool
) -> tuple[pd.DataFrame, Run]:
    """The dialogs that the rated ones were drawn from, each with a `prediction`.

    A run's predictions for the dialogs that it learned from are out of fold, so any current run
    will do, whatever its source. `is_random` vouches for a sample that we did not draw.
    """
    study = choice.study
    if study and study.questionnaire.unit != "dialog":
        raise Declined("this is done for ratings of whole dialogs only")
    if dialogs.index.isin(rated).all():
        raise Declined("every dialog is rated")
    if study and "is_random" in study.selection:
        if not study.is_random:
            raise Declined("the study's dialogs were picked by their content, not at random")
        # Dialogs of other systems, or imported since, had no chance of being drawn.
        then = corpus.imports.filter(created_at__lte=study.created_at).values_list("pk", flat=True)
        dialogs = dialogs[dialogs["imported_by"].isin(list(then)) | dialogs.index.isin(rated)]
        if system := study.selection["filters"].get("system"):
            dialogs = dialogs[dialogs["system"] == system]
        if dialogs.index.isin(rated).all():
            raise Declined("every dialog that the study could draw is rated")
    elif not is_random:
        raise Declined("it is not known that the rated dialogs were drawn at random")

    runs = corpus.runs.current()
    run = runs.filter(target=choice.question).first() or runs.filter(target="satisfaction").first()
    if run is None or run.learns.unit != "dialog":
        raise Declined("no model scores them yet; train one on this corpus")
    scores = dict(run.predictions.values_list("dialog", Coalesce("probability", "value")))
    dialogs = dialogs.assign(prediction=pd.Series(scores, dtype=float))
    if dialogs["prediction"].isna().any():
        raise Declined(f"model {run.pk} has not scored them all yet")
    return dialogs, run
