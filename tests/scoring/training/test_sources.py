"""Learning from the users' thumbs, and the reasons given where a source teaches too little."""

import io

import pytest
from django.core.management import call_command
from django.urls import reverse

from dialjury.accounts.models import Role
from dialjury.errors import InputError
from scoring.training import train_now
from tests.corpora import corpus_of, dialog
from tests.scoring.training.calls import make_calls


def chats_with_thumbs():
    chats = make_calls(30, labelled=False)
    for chat in chats:
        for turn in chat["turns"][2::2]:
            turn["feedback"] = "Sorry" not in turn["text"]
    return chats


def test_thumbs_alone_teach_turn_satisfaction(project, client_of):
    chats = chats_with_thumbs()
    corpus = corpus_of(project, chats)
    run = train_now(corpus, "turn_satisfaction")
    # A dialog's last response has no user's turn after it.
    assert run.n_examples == sum(len(chat["turns"][2:-1:2]) for chat in chats)
    assert (run.source_name, run.metrics["uar"]) == ("feedback", 1)
    turns = {chat["id"]: chat["turns"] for chat in chats}
    for key, turn, value in run.predictions.filter(turn__gt=1).values_list(
        "dialog__key", "turn", "value"
    ):
        assert value == (2 if turns[key][turn - 1]["feedback"] else 0)
    client = client_of(Role.RESEARCHER)
    assert "own thumbs" in client.get(reverse("train", args=[project.slug, corpus.pk])).text
    assert "own thumb up" in client.get(reverse("run", args=[project.slug, run.pk])).text
    with pytest.raises(InputError, match="thumbs alone, choose the model auto"):
        train_now(corpus, "turn_satisfaction", model="hybrid")


def test_ratings_come_before_thumbs(project):
    chats = chats_with_thumbs()
    for number, chat in enumerate(chats):
        chat["turns"][1]["labels"] = {"satisfaction": 1 + number % 5}
    corpus = corpus_of(project, chats)
    assert train_now(corpus, "turn_satisfaction").source_name == "labels"
    assert train_now(corpus, "turn_satisfaction", source="feedback").source_name == "feedback"


def test_more_ratings_are_not_asked_for_where_the_model_cannot_use_them(project):
    calls = make_calls(12)
    for number, call in enumerate(calls):
        call["turns"][1]["labels"] = {"asr_error": number % 2}
    with pytest.raises(InputError, match=r"only barge-in turns\. That leaves 0 of the 12 in"):
        train_now(corpus_of(project, calls), "asr_error", model="barge_in")


def test_a_class_of_one_caller_is_named_as_that(project):
    calls = make_calls(12)
    for number, call in enumerate(calls):
        call.update(caller="ann" if number > 1 else f"c{number}")
        call["labels"]["task_success"] = number > 1
    with pytest.raises(InputError, match=r"“success” has 10 of the 12 .*, all of one caller"):
        train_now(corpus_of(project, calls), "task_success")


def test_a_vast_label_is_refused(project):
    calls = make_calls(12)
    calls[3]["labels"]["satisfaction"] = 1e200
    with pytest.raises(InputError, match=r"“call-3”.*a number within"):
        train_now(corpus_of(project, calls), "satisfaction")


def test_no_predictions_still_have_their_columns(project):
    calls = make_calls(12)
    for number, call in enumerate(calls):
        call["turns"][2]["labels"] = {"miscommunication": number % 2}
    run = train_now(corpus_of(project, calls), "miscommunication", model="logistic")
    corpus_of(project, [dialog("alone", "Hello")], name="other")
    call_command("predict", run.pk, "--corpus=other", stdout=(out := io.StringIO()))
    assert out.getvalue() == "dialog,turn,prediction,probability,out_of_fold\n"
