import re

import pytest
from django.urls import reverse
from django.utils import translation

from annotation.models import Dialog, Item, Study
from annotation.presenting import worker_view
from annotation.questionnaires import built_in, from_spec
from annotation.studies import create_study
from tests.corpora import corpus_of, dialog

TURNS = [
    {"speaker": "user", "text": "air fort", "transcript": "airport", "acts": ["to(Fair Oaks)"]},
    {"speaker": "system", "text": "One moment."},
    {"speaker": "system", "text": "To Fair Oaks?"},
    {"speaker": "user", "text": "<b>no</b>"},
    {"speaker": "system", "text": "Goodbye."},
]


def item_of(questionnaire, turns=TURNS, turn=None, **fields):
    study = Study(spec=questionnaire.to_spec())
    return Item(pk=1, study=study, turn=turn, dialog=Dialog(turns=turns, **fields))


def words_in(markup):
    return " ".join(re.sub("<[^>]+>", " ", markup).split())


def test_a_snippet_merges_turns_and_shows_what_the_system_made_of_the_user():
    first = words_in(worker_view(item_of(built_in("miscommunication"), turn=1)))
    assert (
        "Start of the dialog User airport System heard: air fort System understood: to(Fair Oaks) "
        "System Judge this turn One moment. To Fair Oaks? User &lt;b&gt;no&lt;/b&gt; Is the"
    ) in first
    last = words_in(worker_view(item_of(built_in("miscommunication"), turn=4)))
    assert "Judge this turn Goodbye. End of the dialog" in last
    assert "air fort" not in last


@pytest.mark.parametrize(("name", "turn"), [("satisfaction", None), ("miscommunication", 1)])
def test_a_worker_sees_nothing_about_the_dialog_but_its_turns(name, turn):
    private = {"labels": {"SECRET": 1}, "meta": {"a": "SECRET"}, "annotated_acts": ["SECRET"]}
    turns = [turn | private for turn in TURNS]
    fields = dict.fromkeys(["key", "system", "caller"], "SECRET") | {"labels": {"SECRET": 1}}
    markup = worker_view(item_of(built_in(name), turns, turn, **fields))
    assert "SECRET" not in markup
    assert "confidence" not in markup  # The questions' aims are not shown either.


def test_a_refused_form_comes_back_filled_in_and_leaves_the_blank_one_blank():
    item = item_of(built_in("satisfaction"))
    markup = worker_view(item, form={"q1": "4", "q5": 7}, errors={"q2": "missing"})
    assert re.findall(r'name="(q\d)" value="(\d)"[^>]* checked', markup) == [
        ("q1", "4"),
        ("q5", "7"),
    ]
    assert markup.count("Please answer this question.") == 1
    assert " checked" not in worker_view(item)


def test_a_requesters_words_stay_text_and_numbers_are_not_localised():
    question = {"name": 'a"b', "text": "<cut>", "kind": "number", "maximum": 1000.5}
    spec = {"name": "x", "instructions": "<cut>\n- <script>", "questions": [question]}
    with translation.override("de"):
        markup = worker_view(item_of(from_spec(spec)), submit_label="<cut>")
    assert markup.count("&lt;cut&gt;") == 3 and "<script>" not in markup
    assert 'name="a&quot;b"' in markup and 'max="1000.5"' in markup


@pytest.fixture
def preview(live_server, project, client_of, page):
    texts = [f"This is turn {n} of a call that goes on for rather a long time." for n in range(40)]
    corpus = corpus_of(project, [dialog("a", *texts), dialog("b", *texts)])
    study = create_study(corpus, "satisfaction")
    cookies = client_of().cookies.values()
    page.context.add_cookies(
        [{"name": c.key, "value": c.value, "url": live_server.url} for c in cookies]
    )
    return live_server.url + reverse("preview_study", args=["default", study.pk])


def test_the_page_fits_the_first_screen_and_stacks_on_a_phone(page, preview):
    responses = []
    page.on("response", lambda response: responses.append(response))
    page.goto(preview)
    assert sum(len(response.body()) for response in responses) < 50_000
    assert page.evaluate("document.documentElement.scrollHeight") <= 800
    assert page.evaluate("document.documentElement.scrollWidth") <= 1280
    turns, questions = page.locator(".transcript"), page.locator(".questions")
    assert turns.bounding_box()["width"] < questions.bounding_box()["x"]
    group = page.get_by_role("group", name="Overall, do you think that this is a good system?")
    assert group.get_by_role("radio", name="Very poor", exact=True).count() == 1

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert turns.bounding_box()["height"] < questions.bounding_box()["y"]


def test_number_keys_answer_and_replies_outlive_reload_and_back_without_storage(page, preview):
    def chosen():
        return page.eval_on_selector_all(":checked", "all => all.map(e => e.name + e.value)")

    page.add_init_script(
        "Object.defineProperty(window, 'sessionStorage', {get() { throw new Error('blocked') }})"
    )
    page.goto(preview)
    page.get_by_role("radio", name="Mostly", exact=True).click()
    page.keyboard.type("37215")  # Question 3 has no seventh option, so that key does nothing.
    replies = ["q14", "q23", "q32", "q41", "q55"]
    assert chosen() == replies
    page.reload()
    assert chosen() == replies
    page.get_by_role("link", name="Next").click()
    page.get_by_text("item 2 of 2").wait_for()
    assert chosen() == []
    page.go_back()
    assert chosen() == replies
