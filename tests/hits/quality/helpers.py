from annotation.models import Dialog
from hits.quality.authoring import add_check
from tests.hits.crowds import GOOD


def outside(study, number, **fields):
    """A dialog of the corpus that is none of the study's items."""
    first = study.corpus.dialogs.first()
    turns = [first.turns[0], {"speaker": "user", "text": f"stop number {number}"}, first.turns[2]]
    return Dialog.objects.create(
        corpus=study.corpus,
        imported_by=first.imported_by,
        key=f"known-{number}",
        n_turns=3,
        turns=turns,
        **fields,
    )


def check(study, kind, number, **options):
    return add_check(study, (outside(study, number), None), kind=kind, expected=GOOD, **options)
