import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation.models import Answer, Worker
from annotation.studies import create_study
from dialjury.accounts.models import Project, Role
from scoring.models import Prediction, Run
from scoring.views import dialogs as views
from tests.corpora import corpus_of, dialog

SCORES = {"a": 3.0, "b": 1.5, "c": 4.25}


@pytest.fixture
def corpus(project):
    corpus = corpus_of(
        project,
        [
            dialog("a", "Where to?", "<airport>", "When?", system="v1", caller="555-0100"),
            dialog("b", "Where to?", "downtown", system="v2", labels={"items": 2}),
            dialog("c", "Where to?", "the airport", "When?", "now", system="v2"),
        ],
    )
    run = current_run(corpus, "satisfaction")
    for row in corpus.dialogs.all():
        Prediction.objects.create(run=run, dialog=row, value=SCORES[row.key])
    return corpus


def current_run(corpus, target):
    return Run.objects.create(corpus=corpus, target=target, is_complete=True, is_current=True)


def list_page(client, corpus, **query):
    return client.get(reverse("dialogs", args=["default", corpus.pk]), query).text


def keys_in(page):
    return "".join(re.findall(r'/dialogs/\d+/">(\w+)</a>', page))


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ({}, "abc"),
        ({"sort": "satisfaction"}, "bac"),
        ({"sort": "-satisfaction"}, "cab"),
        ({"sort": "-satisfaction", "system": "v2"}, "cb"),
        ({"sort": "-satisfaction", "search": "AIRPORT"}, "ca"),
        ({"sort": "turns"}, "bac"),
        ({"sort": "nonsense", "page": "x"}, "abc"),
        ({"system": "v9"}, ""),
        ({"search": "a\0b"}, ""),
    ],
)
def test_the_list_searches_filters_and_sorts(client_of, corpus, query, keys):
    assert keys_in(list_page(client_of(), corpus, **query)) == keys


def test_a_yes_or_no_model_sorts_by_its_probability(client_of, corpus):
    run = current_run(corpus, "task_success")
    for row, probability in zip(corpus.dialogs.order_by("key"), [0.9, 0.6, 0.1], strict=True):
        Prediction.objects.create(
            run=run, dialog=row, value=round(probability), probability=probability
        )
    page = list_page(client_of(), corpus, sort="task_success")
    assert keys_in(page) == "cba" and "90%" in page


def test_a_search_marks_its_match_and_pages_past_what_it_counted(client_of, corpus, monkeypatch):
    client = client_of()
    assert "&lt;<mark>airport</mark>&gt;" in list_page(client, corpus, search="Airport")
    monkeypatch.setattr(views, "PAGE_SIZE", 1)
    monkeypatch.setattr(views, "PAGES_AHEAD", 2)
    assert "More than 2 dialogs" in list_page(client, corpus, search="where")
    assert keys_in(list_page(client, corpus, search="where", page=3)) == "c"


def test_the_lists_queries_do_not_grow_with_its_rows(client_of, corpus):
    client, counts = client_of(), []
    for system in ("v1", "v2"):
        with CaptureQueriesContext(connection) as queries:
            list_page(client, corpus, system=system)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_transcript_keeps_answers_consensus_and_predictions_apart(client_of, project, corpus):
    row = corpus.dialogs.get(key="a")
    Prediction.objects.create(
        run=current_run(corpus, "miscommunication"), dialog=row, turn=2, value=0, probability=0.2
    )
    ratings = {"satisfaction": {"q3": 4, "q4": 5}, "miscommunication": {"miscommunication": 1}}
    worker = Worker.objects.create(project=project, channel="link", key="ada")
    for name, values in ratings.items():
        study = create_study(corpus, name)
        item = study.items.get(dialog=row)
        Answer.objects.create(study=study, item=item, worker=worker, values=values)
        Answer.objects.create(study=study, item=item, values={"q3": 1}, state="rejected")
        study.touch()
    url = reverse("dialog", args=["default", row.pk])
    page = client_of().get(url).text
    assert "<dt>Satisfaction</dt><dd>4.5</dd>" in page
    assert "Satisfaction</a></dt><dd>3.00</dd>" in page
    assert "Consensus: problematic" in page
    assert "Predicted: not problematic · P(problematic) = 0.20" in page
    assert "rejected" in page and "&lt;airport&gt;" in page
    assert "<td>ada" in page and "555-0100" in page
    for_researcher = client_of(Role.RESEARCHER).get(url).text
    assert "<td>ada" not in for_researcher and "555-0100" not in for_researcher


def test_a_transcript_shows_labels_of_any_name(client_of, corpus):
    page = client_of().get(reverse("dialog", args=["default", corpus.dialogs.get(key="b").pk]))
    assert "<dt>items</dt><dd>2</dd>" in page.text


def test_another_projects_dialog_is_not_found(client_of):
    other = corpus_of(Project.objects.create(name="Other", slug="other"), [dialog("x", "Hello")])
    client = client_of()
    assert (
        client.get(reverse("dialog", args=["default", other.dialogs.get().pk])).status_code == 404
    )
    assert client.get(reverse("dialogs", args=["default", other.pk])).status_code == 404
