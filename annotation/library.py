"""The questionnaires that a project can choose from: ours and its own."""

from django.db import IntegrityError, transaction

from annotation.models import OwnQuestionnaire
from annotation.questionnaires import Questionnaire, built_in, built_in_names, from_argument
from annotation.rows import to_json
from dialjury.accounts.models import Project
from dialjury.errors import InputError


def questionnaires_of(project: Project) -> dict[str, Questionnaire]:
    own = {row.name: row.questionnaire for row in project.questionnaires.order_by("name")}
    return {name: built_in(name) for name in built_in_names()} | own


def questionnaire_for_command(project: Project, name_or_path: str) -> Questionnaire:
    own = project.questionnaires.filter(name=name_or_path).first()
    return own.questionnaire if own else from_argument(name_or_path)


def save_questionnaire(
    project: Project, questionnaire: Questionnaire, *, replacing: OwnQuestionnaire | None = None
) -> OwnQuestionnaire:
    row = replacing or OwnQuestionnaire(project=project)
    row.name, row.spec = questionnaire.name, questionnaire.to_spec()
    to_json(row.spec)  # Refuses what cannot be stored.
    taken = InputError(f"There is already a questionnaire named “{row.name}”. Choose another name.")
    if row.name in built_in_names():
        raise taken
    try:
        with transaction.atomic():
            row.save()
    except IntegrityError:
        raise taken from None
    return row
