"""Studies with given answers, for the tests of results."""

from annotation.models import Answer, Item, Study, Worker
from annotation.questionnaires import built_in


def study_with(project, answers, questionnaire="satisfaction", name="ratings"):
    """`answers` are (item's key, worker's key or None, values)."""
    spec = built_in(questionnaire).to_spec() if isinstance(questionnaire, str) else questionnaire
    study = Study.objects.create(project=project, name=name, spec=spec)
    add_answers(study, answers)
    return study


def add_answers(study, answers, **fields):
    for key, worker, values in answers:
        item, _ = Item.objects.get_or_create(study=study, key=key)
        if worker:
            worker, _ = Worker.objects.get_or_create(project=study.project, key=worker)
        Answer.objects.create(study=study, item=item, worker=worker, values=values, **fields)
    study.touch()
    study.refresh_from_db()


def form(*replies):
    return {f"q{number}": reply for number, reply in enumerate(replies, 1)}
