"""A study of the items that a model is least sure of: rating those teaches it most."""

from typing import Any

from django.db.models import Exists, F, FloatField, OuterRef
from django.db.models.fields.json import KT
from django.db.models.functions import Abs, Cast

from annotation.models import Item, Study
from annotation.questionnaires import Questionnaire, built_in, built_in_names
from annotation.studies import create_study_of, is_slow_to_search, job_result, name_for_study
from dialjury.errors import InputError
from dialjury.jobs.models import Job
from dialjury.jobs.queue import Progress, enqueue
from scoring.models import Run

MAX_ITEMS = 5_000


def start_least_sure(run: Run, n_items: int, *, name: str | None = None) -> Study | Job:
    """The study, or for a large corpus the job that sets it up."""
    if not is_slow_to_search(run.corpus):
        return study_of_least_sure(run, n_items, name=name)
    name = name_for_study(run.corpus, questionnaire_for(run), name)
    return enqueue(
        f"{__name__}.least_sure_job",
        project=run.corpus.project,
        title=f"Set up the study {name}",
        arguments={"run_id": run.pk, "n_items": n_items, "name": name},
    )


def least_sure_job(progress: Progress, *, run_id: int, n_items: int, name: str) -> dict[str, Any]:
    run = Run.objects.filter(pk=run_id).first()
    if run is None:
        raise InputError("The model was deleted.")
    earlier = run.corpus.studies.filter(name=name, selection__why=_why(run)).first()
    return job_result(earlier or study_of_least_sure(run, n_items, name=name))


def study_of_least_sure(run: Run, n_items: int, *, name: str | None = None) -> Study:
    """Items that the model learned from, or that a study already asks this about, are left out."""
    if not 1 <= n_items <= MAX_ITEMS:
        raise InputError(f"Choose 1 to {MAX_ITEMS:,} items.")
    if not run.is_current:
        raise InputError(f"Model {run.pk} is not in use, so it keeps no scores of unrated items.")
    questionnaire = questionnaire_for(run)
    asking = [s for s in run.corpus.studies.all() if s.questionnaire.name == questionnaire.name]
    asked = Item.objects.filter(study__in=asking, dialog=OuterRef("dialog"))
    unrated = run.predictions.filter(~Exists(asked), is_out_of_fold=False)
    chosen = list(unrated.order_by(*_doubt(run), "pk").values_list("dialog", "turn")[:n_items])
    if not chosen:
        raise InputError("Every dialog of this corpus is rated or already in a study.")
    return create_study_of(run.corpus, questionnaire, chosen, why=_why(run), name=name)


def _why(run: Run) -> str:
    return f"Those that model {run.pk} was least sure of"


def questionnaire_for(run: Run) -> Questionnaire:
    """The one that the model learned from, or else a built-in one that teaches its target."""
    if run.study and not run.study.questionnaire.inferred:
        return run.study.questionnaire
    for name in sorted(built_in_names(), key=lambda name: name not in (run.target, "satisfaction")):
        questionnaire = built_in(name)
        is_of_dialogs = questionnaire.unit == "dialog"
        if questionnaire.target(run.target) and is_of_dialogs == (run.learns.unit == "dialog"):
            return questionnaire
    raise InputError(f"No built-in questionnaire asks about {run.target}.")


def _doubt(run: Run) -> list[Any]:
    """An ordering, least sure first."""
    if len(run.learns.classes) == 2:
        return [Abs(F("probability") - 0.5)]
    if run.learns.classes:
        return ["probability"]
    # Without intervals: ratings vary most in the middle of their scale.
    low, high = (Cast(KT(f"details__{end}"), FloatField()) for end in ("low", "high"))
    return [(high - low).desc(), Abs(F("value") - (run.scale["low"] + run.scale["high"]) / 2)]
