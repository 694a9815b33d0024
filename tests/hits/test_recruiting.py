"""Who comes in through a link, and which items they are given."""

import csv
from collections import Counter
from decimal import Decimal

import pytest

from annotation.models import Worker
from dialjury.errors import InputError
from hits.batches import lifecycle
from hits.batches.lifecycle import create_batch, extend_batch
from hits.batches.places import add_raters
from hits.models import Batch
from hits.money.earnings import grant_bonus
from tests.hits.crowds import Page, accept, do_hit, make_study, published, start


def link(study, **options):
    return create_batch(study, channel="link", **options)


def exhaust(batch):
    """Answers per item, once newcomers have done all that there is."""
    while "Start" in Page(f"/work/{batch.key}/").text:
        start(batch).answer_all()
    return Counter(batch.study.answers.counted().values_list("item_id", flat=True))


def test_a_name_is_one_worker_however_it_is_typed(study):
    batch = link(study)
    url = f"/work/{batch.key}/"
    Page(url).send(name="Zoë  Ray").answer()
    asked = Page(url).send(name=" zoe\u0308 ray\u200b")
    assert "If that was you" in asked.text
    assert len(asked.send(name="zoë ray").answer_all()[1]) == 2
    assert Worker.objects.get().key == "named:zoë ray"
    assert list(study.batches.self_declared()) == [batch]


def test_a_double_click_on_start_does_not_find_its_own_name_taken(study):
    url = f"/work/{link(study).key}/"
    welcome, namesakes = Page(url), Page(url)
    first = welcome.send(name="Ann")
    assert first.is_item and welcome.send(name="Ann").url == first.url
    assert "If that was you" in namesakes.send(name="Ann").text


def test_a_bonus_finds_a_worker_by_the_name_that_they_gave(study):
    batch = link(study)
    Page(f"/work/{batch.key}/").send(name="Ann Lee").answer()
    bonus = grant_bonus(
        batch, worker="Ann Lee", amount=Decimal(1), reason="Thanks", key="k", by=None
    )
    assert bonus.assignment.worker.key == "named:ann lee"


def test_only_the_invited_get_in(study, client_of):
    batch, other, client = link(study, invite_only=True), link(study), client_of()
    url = f"/p/default/batches/{batch.pk}/invitations/"
    client.post(url, {"names": "Ann\r\n\r\n ann \r\nbob@example.org"})
    _, (_, ann), (_, bob) = csv.reader(client.get(f"{url}?csv").getvalue().decode().splitlines())
    assert "bob@example.org" in client.get(url).text
    assert len(Page(ann).send().answer_all()[1]) == 3
    assert not study.batches.self_declared().exists()
    assert Page(f"/work/{batch.key}/").reply.status_code == 403
    stranger = start(other).follow("Pause or stop").url
    assert Page(stranger.replace(other.key, batch.key)).reply.status_code == 404
    client.post(url, {"revoke": batch.invitations.last().pk})
    assert Page(bob).reply.status_code == 404


def test_a_panel_passes_an_id_and_gets_its_people_back_after_their_share(study):
    back = "https://panel.invalid/done?who={id}&ok=1"
    batch = link(
        study, id_parameter="pid", completion_code="C0DE", completion_url=back, max_per_worker=2
    )
    for query in ("", "?pid=", "?pid=ID", "?pid={{pid}}", "?pid=[%25RID%25]"):
        assert Page(f"/work/{batch.key}/{query}").reply.status_code == 400
    url = f"/work/{batch.key}/?pid=a%2B1"
    Page(url).send().answer()
    assert "C0DE" not in Page(url).text
    done, seen = Page(url).send().answer_all()
    assert len(seen) == 1 and "C0DE" in done.text and "who=a%2B1&amp;ok=1" in done.text
    assert Worker.objects.get().key == "panel:a+1"


def test_the_cap_holds_on_mturk(study, market):
    first, second, _ = published(study, max_per_worker=1).hits.all()
    do_hit(first, "ALICE")
    assert "as many of these HITs" in accept(second, "ALICE").text


def test_an_overlap_gets_more_raters(project):
    batch = link(make_study(project, 5), raters=1, overlap_items=2, overlap_raters=4)
    assert batch.n_places == 11
    extend_batch(batch, raters=2)
    assert sorted(exhaust(batch).values()) == [2, 2, 2, 4, 4] and batch.n_places == 14


def test_the_order_is_random_and_follows_the_seed(project):
    study = make_study(project, 12)
    first, again, other = (
        list(link(study, seed=seed).hits.order_by("pk").values_list("item_ids", flat=True))
        for seed in (1, 1, 2)
    )
    assert first == again != other and first != sorted(first) == sorted(other)


@pytest.mark.parametrize("items_per_hit", [1, 2])
def test_raters_are_added_for_just_the_chosen_items(project, items_per_hit):
    study = make_study(project, 6)
    a, b, c, d, new, _ = ids = list(study.items.values_list("pk", flat=True))
    batch = link(study, item_ids=ids[:4], raters=1, items_per_hit=items_per_hit)
    assert sorted(add_raters(batch, [a, b, c, new], n=2)) == sorted([a, b, c, new])
    assert exhaust(batch) == {a: 3, b: 3, c: 3, d: 1, new: 2}
    assert (batch.n_items, batch.n_places) == (5, batch.assignments.count())
    with pytest.raises(InputError, match="items of the batch's study"):
        add_raters(batch, [0])


def test_a_large_batch_is_set_up_by_a_job_that_resumes(project, client_of, run_jobs, monkeypatch):
    study, insert, calls = make_study(project, 5), lifecycle.insert_rows, []

    def killed_once(*arguments, **options):
        calls.append(insert(*arguments, **options))
        if len(calls) == 2:
            raise SystemExit

    monkeypatch.setattr("hits.views.batches.MAX_ITEMS_IN_REQUEST", 4)
    monkeypatch.setattr(lifecycle, "HITS_PER_COMMIT", 2)
    monkeypatch.setattr(lifecycle, "insert_rows", killed_once)
    form = {"channel": "link", "key": "f" * 24, "raters": 1, "countries": "hidden, so ignored"}
    page = client_of().post(f"/p/default/studies/{study.pk}/publish/", form, follow=True)
    batch = Batch.objects.get()
    with pytest.raises(SystemExit):
        lifecycle.store_hits(batch)
    assert "Setting up" in page.text and batch.hits.count() == 2
    assert "being set up" in Page(f"/work/{batch.key}/").text
    run_jobs()
    assert list(exhaust(batch).values()) == [1] * 5
