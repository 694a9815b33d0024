import pytest
from django.urls import reverse

from annotation import forms, studies
from annotation.filters import dialogs_matching
from annotation.models import Answer, Item, Study
from annotation.questionnaires import built_in, from_spec
from annotation.studies import create_study, create_study_job
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from tests.corpora import corpus_of, dialog

DIALOGS = [
    dialog(f"d{n}", "Where to?", f"stop {n}", "Going there.", system="ab"[n % 2]) for n in range(30)
]


@pytest.fixture
def corpus(project):
    return corpus_of(project, DIALOGS)


def keys_of(study):
    return list(study.items.order_by("position").values_list("key", flat=True))


def test_a_study_of_all_has_each_dialog_once_in_a_shuffled_order(corpus):
    study = create_study(corpus, "satisfaction")
    in_file_order = [d["id"] for d in DIALOGS]
    assert sorted(keys_of(study)) == sorted(in_file_order)
    assert keys_of(study) != in_file_order
    assert sorted(study.items.values_list("position", flat=True)) == list(range(30))
    assert (study.name, study.is_random) == ("calls/satisfaction", True)
    assert create_study(corpus, "satisfaction").name == "calls/satisfaction-2"


def test_a_sample_depends_on_its_seed_and_not_on_the_order_of_import(project, corpus):
    backwards = corpus_of(project, DIALOGS[::-1], name="backwards")

    def drawn(corpus, sample, seed):
        return keys_of(create_study(corpus, "satisfaction", sample=sample, seed=seed))

    assert len(drawn(corpus, 10, 1)) == 10
    assert drawn(corpus, 10, 1) == drawn(backwards, 10, 1) == drawn(corpus, 99, 1)[:10]
    assert set(drawn(corpus, 10, 1)) != set(drawn(corpus, 10, 2))


def test_only_a_filter_by_content_makes_a_selection_unrepresentative(corpus):
    of_system = create_study(corpus, "satisfaction", filters={"system": "a"}, sample=4)
    assert set(of_system.items.values_list("dialog__system", flat=True)) == {"a"}
    assert (of_system.selection["n_matching"], of_system.is_random) == (15, True)
    by_words = create_study(corpus, "satisfaction", filters={"search": '"stop 7"'})
    assert (keys_of(by_words), by_words.is_random) == (["d7"], False)


def test_snippets_and_turns_become_items_by_their_original_numbers(project):
    corpus = corpus_of(project, [dialog("x", "S", "U", "S", "U", "S"), dialog("y", "S")])
    assert sorted(keys_of(create_study(corpus, "miscommunication"))) == ["x#2", "x#4"]
    spec = built_in("miscommunication").to_spec() | {"unit": "turn", "speaker": "user"}
    assert sorted(keys_of(create_study(corpus, from_spec(spec)))) == ["x#1", "x#3"]
    with pytest.raises(InputError, match="system turn that answers the user"):
        create_study(corpus, "miscommunication", filters={"max_turns": 1})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample": 0}, "at least one"),
        ({"filters": {"min_turns": 9}}, "No dialog passes"),
        ({"name": "calls/dialogs"}, "kept for ratings"),
        ({"name": "x" * 300}, "at most 220"),
    ],
)
def test_a_refused_study_leaves_nothing(corpus, options, message):
    with pytest.raises(InputError, match=message):
        create_study(corpus, "satisfaction", **options)
    assert not Study.with_unfinished.exists()


def test_a_study_is_unseen_until_whole_and_gone_if_interrupted(corpus, monkeypatch):
    monkeypatch.setattr(studies, "ITEMS_PER_COMMIT", 10)

    def interrupt(done, total, message):
        if done:
            assert (Item.objects.count(), corpus.studies.count()) == (10, 0)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        create_study(corpus, "satisfaction", progress=interrupt)
    assert not Study.with_unfinished.exists() and not Item.objects.exists()


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("AIRPORT", ["heard"]),
        ("fort air", ["heard"]),
        ('"fort air"', []),
        ("ZÜRICH", ["accent"]),
        ("καλημέρα 🚌", ["accent"]),
        ("Z?ürich", []),
        ("ü*", []),
        ("100%", ["signs"]),
        ("_", ["signs"]),
        ('c:\\dir 5"', ["signs"]),
        ("acce", ["accent"]),
        ("speaker", []),
        ("secret", []),
    ],
)
def test_a_search_looks_only_at_ids_and_what_was_said(project, search, found):
    heard = dialog("heard", "Where to?", "air fort")
    heard["turns"][1] |= {"transcript": "Airport", "meta": {"text": "secret"}}
    accent = dialog("accent", "Zürich ΚΑΛΗΜΈΡΑ 🚌")
    corpus = corpus_of(project, [heard, accent, dialog("signs", '100% a_b c:\\dir 5"')])
    assert [d.key for d in dialogs_matching(corpus, {"search": search})] == found


def test_a_requester_sets_up_previews_and_deletes_a_study(client_of, corpus):
    client = client_of(Role.REQUESTER)
    assert "No studies yet" in client.get(reverse("studies", args=["default"])).text
    new = reverse("new_study", args=["default", corpus.pk])
    form = {"questionnaire": "miscommunication", "sample": 5, "system": "b", "name": "<pilot>"}
    overview = client.post(new, form, follow=True).text
    assert "A random 5 of 15" in overview and "&lt;pilot&gt;" in overview
    refused = client.post(new, form).text
    assert "already a study named" in refused and 'value="5"' in refused

    study = Study.objects.get()
    preview = client.get(reverse("preview_study", args=["default", study.pk]), {"page": 2}).text
    assert "item 2 of 5" in preview and " disabled>" in preview
    client.post(reverse("delete_study", args=["default", study.pk]))
    assert not Study.objects.exists()


def test_an_answered_study_cannot_be_deleted(client_of, corpus):
    study = create_study(corpus, "satisfaction")
    Answer.objects.create(study=study, item=study.items.first(), values={"q1": 1})
    refusal = client_of().post(reverse("delete_study", args=["default", study.pk]))
    assert "cannot be deleted" in refusal.text
    assert Answer.objects.count() == 1


def test_a_researcher_cannot_set_up_a_study(client_of, corpus):
    new = reverse("new_study", args=["default", corpus.pk])
    response = client_of(Role.RESEARCHER).post(new, {"questionnaire": "satisfaction"})
    assert response.status_code == 403


def test_a_large_study_is_a_job_that_is_safe_to_repeat(client_of, corpus, run_jobs, monkeypatch):
    monkeypatch.setattr(forms, "MAX_DIALOGS_WITHOUT_A_JOB", 10)
    new = reverse("new_study", args=["default", corpus.pk])
    client_of().post(new, {"questionnaire": "satisfaction"})
    assert not Study.objects.exists()
    job = next(job for job in run_jobs() if job.function.endswith("create_study_job"))
    assert create_study_job(lambda *_: None, **job.arguments) == job.result
    assert Study.objects.get().items.count() == 30
