from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from random import Random

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation.models import Answer, Worker
from dialjury.errors import InputError
from hits.batches.lifecycle import close_batch, create_batch, extend_batch
from hits.marketplaces.sync import sync_all
from hits.models import Assignment
from hits.money.review import approve, reject
from hits.work.allocation import lease_next
from hits.work.answering import save_reply
from hits.work.pages import assignment_path
from tests.hits.crowds import GOOD, Page, make_study, start


def link(study, **options):
    return create_batch(study, channel="link", **options)


def answers_per_item(study):
    return Counter(study.answers.counted().values_list("item_id", flat=True))


def test_each_item_gets_the_answers_asked_for_and_no_more(study):
    batch = link(study, raters=2, items_per_hit=2)
    for _ in range(2):
        page, seen = start(batch).answer_all()
        assert sorted(seen) == [0, 1, 2]
        assert "Nothing is left" in page.text
    assert "Nothing to rate" in Page(f"/work/{batch.key}/").text
    assert list(answers_per_item(study).values()) == [2, 2, 2]
    assert all(answer.values == GOOD for answer in study.answers.all())


def test_fetching_the_link_takes_nothing_and_a_double_start_makes_one_worker(study):
    welcome = Page(f"/work/{link(study).key}/")
    assert not Worker.objects.exists() and not Assignment.objects.exists()
    assert welcome.send().url == welcome.send().url
    assert Worker.objects.count() == Assignment.objects.count() == 1


def test_a_browser_with_cookies_stays_one_worker(study):
    url, browser = f"/work/{link(study).key}/", Client()
    for _ in range(2):
        browser.post(url, Page(url).hidden)
    assert Worker.objects.count() == 1
    assert "/resume/" in browser.get(url).url


def test_the_page_shows_the_words_as_text_and_nothing_about_the_dialog(study):
    page = start(link(study))
    assert "&lt;b&gt;🚌&lt;/b&gt;" in page.text
    assert "secret" not in page.text and "buses" not in page.text


@pytest.mark.parametrize("bad", [0, 6, "", "4.5", "x"])
def test_an_answer_off_the_scale_is_refused_and_the_rest_is_kept(study, bad):
    page = start(link(study)).answer(q2=bad)
    assert page.reply.status_code == 400
    assert page.checked == {name: value for name, value in GOOD.items() if name != "q2"}
    assert not Answer.objects.exists()
    page.answer()
    assert Answer.objects.count() == 1


def test_a_double_submit_stores_one_answer_and_leads_to_the_same_page(study):
    page = start(link(study))
    assert page.answer().url == page.answer(q1=1).url
    assert Answer.objects.get().values == GOOD
    assert Page(page.url).checked == GOOD


def test_back_shows_what_was_saved_and_an_older_page_cannot_erase_it(study):
    first = start(link(study, items_per_hit=3))
    second = first.answer()
    assert Page(first.url).checked == GOOD
    assert Page(first.url).answer(q1=2).url == second.url
    stale = first.answer(q1=1)
    assert "since that page was opened" in stale.text and stale.checked["q1"] == 2
    lease = Assignment.objects.get()
    assert Page(assignment_path(lease.batch, lease, 2)).url == second.url
    assert not Answer.objects.exists()
    second.answer_all()
    assert sorted(answer.values["q1"] for answer in Answer.objects.all()) == [2, 4, 4]


def test_a_changed_address_opens_nothing(study):
    batch, other = link(study), link(study)
    url = start(batch).url
    for changed in (
        f"{url[:-2]}{int(url[-2] == '0')}/",
        url.replace(batch.key, other.key),
        assignment_path(batch, Assignment.objects.get(), 1),
        f"/work/{batch.key}/hit/{batch.hits.first().pk}/",
    ):
        assert Page(changed).reply.status_code == 404


def test_stopping_frees_the_place(project):
    batch = link(make_study(project, 1), raters=1)
    page = start(batch)
    assert "Nothing to rate" in Page(f"/work/{batch.key}/").text
    page.follow("Pause or stop").send(stop=1)
    assert start(batch).is_item


@pytest.mark.parametrize("is_refilled", [True, False])
def test_a_late_answer_counts_unless_its_place_was_refilled(project, later, is_refilled):
    study = make_study(project, 1)
    batch = link(study, raters=1, minutes=5)
    slow = start(batch)
    later(minutes=6)
    sync_all()
    if is_refilled:
        start(batch).answer()
    slow.answer(q1=1)
    assert study.answers.get(values__q1=1).is_surplus == is_refilled
    assert study.answers.counted().count() == 1
    assert batch.hits.get().free_places == 0


def test_nobody_gets_an_item_twice_across_batches(project):
    study = make_study(project, 6)
    first, second = link(study), link(study, items_per_hit=2)
    page = start(first)
    done = page.stop_number
    page = page.answer()
    resume = page.follow("Pause or stop").url.replace(first.key, second.key)
    _, seen = Page(resume).send().answer_all()
    assert seen and not {done, page.stop_number} & set(seen)
    assert sorted([done, *seen, *page.answer_all()[1]]) == list(range(6))


def test_answering_an_item_again_through_a_lapsed_lease_adds_nothing(project):
    study = make_study(project, 1)
    batch = link(study, raters=2)
    old = start(batch)
    old.follow("Pause or stop").send(stop=1).send().answer()
    old.answer(q1=1)
    assert study.answers.get().values == GOOD
    reject(batch, batch.assignments.filter(has_place=False), reason="Twice")
    assert study.answers.counted().count() == batch.hits.get().free_places == 1


def test_a_repeat_through_a_lapsed_lease_is_paid_only_by_a_persons_choice(project, owner, later):
    batch = link(make_study(project, 1), raters=2, reward=Decimal(1))
    old = start(batch)
    old.follow("Pause or stop").send(stop=1).send().answer()
    old.answer()
    later(days=4)
    sync_all()
    assert batch.ledger.count() == 1
    repeat = batch.assignments.get(status="submitted")
    assert "already answered" in repeat.quality["reasons"][0]
    assert approve(batch, batch.assignments.all(), reviewer=owner) == 1


def test_closing_stops_arrivals_but_lets_people_finish_and_extending_reopens(study):
    batch = link(study, raters=1, items_per_hit=2)
    page = start(batch)
    close_batch(batch)
    assert "has closed" in Page(f"/work/{batch.key}/").text
    assert len(page.answer_all()[1]) == study.answers.count() == 2
    with pytest.raises(InputError, match="closed"):
        extend_batch(batch, raters=2)
    for _ in range(2):
        extend_batch(batch, raters=2, days=1)
    start(batch).answer_all(), start(batch).answer_all()
    assert list(answers_per_item(study).values()) == [2, 2, 2]


def test_a_simulated_worker_cannot_answer_in_a_real_study(study):
    worker = Worker.objects.create(project=study.project, channel=Worker.SIMULATED, key="sim")
    with pytest.raises(InputError, match="simulated"):
        save_reply(lease_next(link(study), worker.pk), 0, GOOD)


def test_a_cycle_makes_the_same_queries_early_and_late(project):
    page, counts = start(link(make_study(project, 30))), []
    for _ in range(25):
        with CaptureQueriesContext(connection) as queries:
            Client().post(page.url, GOOD)
        counts.append(len(queries))
        page = page.answer()
    # One cycle in ten also looks for a check to slip in.
    assert max(counts[1:]) - min(counts[1:]) <= 1 and max(counts[1:]) < 25


def test_a_concurrent_crowd_that_quits_and_submits_twice_fills_every_item(
    project, transactional_db
):
    study = make_study(project, 12)
    batch = link(study, raters=3, items_per_hit=2)

    def work(seed):
        rng = Random(seed)
        page = Page(f"/work/{batch.key}/")
        page = page.send() if "Start" in page.text else page
        while page.is_item and rng.random() > 0.1:
            page = [page.answer() for _ in range(rng.randint(1, 2))][-1]
        if page.is_item:
            page = page.follow("Pause or stop").send(stop=1)
        connection.close()
        return page.reply.status_code

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(work, range(16))) == {200}
    while "Start" in Page(f"/work/{batch.key}/").text:
        start(batch).answer_all()
    assert list(answers_per_item(study).values()) == [3] * 12
    assert study.answers.count() == 36


def test_finished_batches_cost_the_frequent_round_nothing(study):
    def n_queries():
        with CaptureQueriesContext(connection) as queries:
            sync_all(only_lively=True)
        return len(queries)

    at_rest, batch = n_queries(), link(study, raters=1, approve_after_days=0)
    start(batch).answer_all()
    assert n_queries() > at_rest
    assert set(batch.assignments.values_list("status", flat=True)) == {"approved"}
    assert n_queries() == at_rest
