import pytest

from annotation.importing import import_dialogs
from dialjury.errors import InputError
from scoring.models import Run
from scoring.training import train_now
from scoring.training.ratings import ratings_for
from tests.scoring.auto.test_auto import make_chats


def rated_chats(project, rate, n=30):
    chats, moods = make_chats(n)
    for chat, own in zip(chats, moods, strict=True):
        for number, mood in own.items():
            chat["turns"][number] |= rate(mood)
    return import_dialogs(project, "chats", chats).corpus


def votes(mood):
    given = ((2, 3, 3), (2, 3, 4), (3, 5, 5))[mood]
    return {"answers": [{"values": {"satisfaction": rating}} for rating in given]}


def labels(*values):
    return lambda mood: {"labels": {"satisfaction": values[mood]}}


@pytest.mark.parametrize(
    "rate", [votes, labels(1, 4, 7), labels("dissatisfied", "Neutral", "satisfied")]
)
def test_turn_satisfaction_is_learned_from_studies_and_labels(project, rate):
    run = train_now(rated_chats(project, rate), "turn_satisfaction")
    assert (run.model, run.n_examples, run.metrics["macro_f1"]) == ("auto", 120, 1)
    moods = [mood for own in make_chats(30)[1] for mood in own.values()]
    assert [row.value for row in run.predictions.order_by("dialog", "turn")] == moods


def test_votes_are_shared_out_among_the_three_classes(project):
    corpus = rated_chats(project, votes)
    run = Run(corpus=corpus, study=corpus.studies.get(), target="turn_satisfaction")
    found = {r.value: [round(3 * s) for s in r.shares] for r in ratings_for(run).by_place.values()}
    assert found == {0: [1, 2, 0], 1: [1, 1, 1], 2: [0, 1, 2]}


def test_with_too_few_ratings_it_says_how_many_more(project):
    with pytest.raises(InputError, match=r"at least 30 turns.*Have 22 more"):
        train_now(rated_chats(project, votes, n=2), "turn_satisfaction")
