import re

import pytest
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.importing import import_dialogs
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from scoring.features.date.entities import prompt_pattern, tokens_of
from scoring.features.date.learned import DateTagger, utterances_in
from scoring.features.date.patterns import compile_pattern
from scoring.features.date.scheme import Tag
from scoring.features.date.tagger import Tagger, coverage, tagger_for
from scoring.models.patterns import patterns_of
from scoring.training import train_now
from scoring.training.predicting import estimator_of


def acts(text, tagger=None):
    return [u.tag and u.tag.speech_act for u in (tagger or tagger_for()).tag(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("And, which town are you driving to?", ["request_info"]),
        ("The fare for this ride is 12 dollars.", ["present_info"]),
        ("Would you like me to keep that seat?", ["offer"]),
        ("Hold on. Let me check that.", ["status_report", "status_report"]),
        ("Leaving from Oslo.", ["implicit_confirm"]),
        ("Try saying one word.", ["instruction"]),
        ("I didn't catch that. Where do you want to go?", ["apology", "request_info"]),
        ("Would you like one that is cheap?", ["offer"]),
    ],
)
def test_general_patterns_are_blind_to_case_and_punctuation(text, expected):
    assert acts(text) == acts(re.sub(r"[^\w\s]", "", text).upper()) == expected


def test_a_tag_has_three_dimensions():
    (utterance,) = tagger_for().tag("Leaving from Oslo.")
    assert utterance.tag == Tag("about_comm", "implicit_confirm", "origin")


def test_the_longest_pattern_goes_first_and_own_ones_before_all():
    own = [
        ("leaving at <time>", "about_comm", "implicit_confirm", ""),
        ("I have one ferry leaving at 9:15", "about_task", "offer", "ferry"),
    ]
    assert acts("I have one ferry, leaving at 10 p.m.", Tagger(own)) == ["offer"]
    assert acts("Leaving at 7:05!", Tagger(own)) == ["implicit_confirm"]


def test_context_and_then_the_learned_tagger_take_the_rest():
    texts = ["The 61B. Is this correct?", "Your pizza is on its way.", "Pizza on its way."]
    dialogs = [{"turns": [{"speaker": "system", "text": text}]} for text in texts]
    tagged = DateTagger().fit(dialogs).transform(dialogs)
    assert [(u.stage, u.tag.speech_act) for turns in tagged for u in turns[0]] == [
        ("context", "explicit_confirm"),
        ("pattern", "explicit_confirm"),
        ("pattern", "present_info"),
        ("learned", "present_info"),
    ]
    assert coverage(utterances_in(tagged))["learned"] == pytest.approx(13 / 51)


def test_prompts_of_one_template_share_a_pattern():
    first = prompt_pattern("The 61B leaves Oak Street at 10:26 p.m. for $2.50.")
    assert first == prompt_pattern("the 5C leaves Mill Lane at 9 am, for three dollars")
    assert first == "the <code> leaves <name> at <time> for <price>"
    assert prompt_pattern("thai food it is", ["inform(food=thai)"]) == "<food> food it is"


WORDS = "what would you like is the sorry ok or right there no 5 pm Zed . ? , \n * ( | [ <x>"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=14).map(" ".join) | st.text())
def test_utterances_hold_every_word_once_and_any_pattern_compiles_or_is_refused(text):
    try:
        tagger = Tagger([(text, "about_task", "offer", "")])
    except InputError:
        tagger = tagger_for()
    found = [word for utterance in tagger.tag(text) for word in utterance.words]
    assert found == [token.word for token in tokens_of(text)]


@pytest.mark.parametrize("text", ["*", "[a] <name>", "a * " * 8, "a [b] " * 8, "a" * 501])
def test_patterns_that_say_nothing_or_cost_too_much_are_refused(text):
    with pytest.raises(InputError):
        compile_pattern(text, Tag("about_task", "offer"))


def test_a_requester_tags_an_untagged_prompt(labelled, project, client_of):
    turns = [{"speaker": "system", "text": "Gate 12 <b>closing</b>."}]
    corpus = import_dialogs(project, "gates", [{"id": "a", "turns": turns}]).corpus
    url = reverse("prompts", args=["default", corpus.pk])
    client = client_of(Role.REQUESTER)
    page = client.get(url)
    assert "<b>closing" not in page.text
    (prompt,) = page.context["survey"].untagged
    data = {"text": prompt.pattern, "speech_act": "status_report", "subtask": "Boarding gate"}
    assert client_of(Role.RESEARCHER).post(url, data).status_code == 403
    assert "at least one word" in client.post(url, data | {"text": "*"}).text
    after = client.post(url, data, follow=True).context["survey"]
    assert (after.untagged, after.tagged[0].label) == ([], "status_report:boarding_gate")
    run = train_now(labelled, "task_success", model="cart")
    assert estimator_of(run).patterns == run.patterns == patterns_of(project) != []
    client.post(url, {"remove": prompt.pattern})
    assert patterns_of(project) == []
