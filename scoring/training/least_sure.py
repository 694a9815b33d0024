"""A study of the items that a model is least sure of: rating those teaches it most."""

from typing import Any

from django.db.models import Exists, F, FloatField, OuterRef
from django.db.models.fields.json import KT
from django.db.models.functions import Abs, Cast

from annotation.models import Item, Study
from annotation.questionnaires import Questionnaire, built_in, built_in_names
from annotation.studies import create_study_of
from dialjury.errors import InputError
from scoring.models import Run

MAX_ITEMS = 5_000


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
    why = f"Those that model {run.pk} was least sure of"
    return create_study_of(run.corpus, questionnaire, chosen, why=why, name=name)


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
