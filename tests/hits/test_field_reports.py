"""What has gone wrong for people who ran crowds with other tools, a test for each."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from threading import Barrier

import pytest
from django.db import connection

from annotation.models import Worker
from hits.batches.lifecycle import close_batch, create_batch
from hits.channels.base import ChannelError, Unavailable
from hits.channels.mturk import MTurk
from hits.marketplaces.sync import sync_all
from hits.models.batches import new_key
from hits.money.earnings import grant_bonus
from hits.money.review import approve
from tests.hits.crowds import (
    GOOD,
    Page,
    accept,
    do_hit,
    frame_of,
    in_sandbox,
    make_study,
    publish,
    published,
    start,
    sync,
)
from tests.hits.participants import begin, on_prolific, take_part


@pytest.fixture
def single(project):
    return make_study(project, 1)


@pytest.fixture
def hit(single, market):
    """A HIT on MTurk with one place."""
    return published(single, raters=1).hits.get()


@pytest.fixture
def fail(monkeypatch):
    """Have calls of one MTurk operation meet these faults in turn, before or after they act."""
    call = MTurk._call

    def arm(name, faults, *, after_acting=False):
        def faulty(self, operation, **params):
            fault = faults.pop(0) if operation == name and faults else None
            reply = call(self, operation, **params) if after_acting or not fault else None
            if fault:
                raise fault
            return reply

        monkeypatch.setattr(MTurk, "_call", faulty)

    return arm


def money_page(client, batch, **form):
    url = f"/p/default/batches/{batch.pk}/money/"
    return (client.post(url, form, follow=True) if form else client.get(url)).text


def thank(batch, worker):
    grant_bonus(batch, worker=worker, amount=Decimal(1), reason="Thanks", key=new_key(), by=None)


def remote(market, operation, key, **params):
    return list(market._list(operation, key, **params))


def test_simultaneous_arrivals_never_exceed_the_target(single, transactional_db):
    batch, together = create_batch(single, channel="link", raters=1), Barrier(8)

    def arrive(welcome):
        together.wait()
        page = welcome.send()
        connection.close()
        return page.is_item

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(arrive, [Page(f"/work/{batch.key}/") for _ in range(8)])) == 1


def test_items_held_by_people_who_quit_come_free(single, later):
    batch = create_batch(single, channel="link", raters=1)
    start(batch).follow("Pause or stop").send(stop=1)
    start(batch), later(minutes=31)
    start(batch).answer()
    assert single.answers.counted().count() == 1


def test_a_reload_restores_the_answers_and_an_older_save_erases_nothing(study):
    first = start(create_batch(study, channel="link", items_per_hit=2))
    first.answer()
    reloaded = Page(first.url)
    assert (reloaded.stop_number, reloaded.checked) == (first.stop_number, GOOD)
    reloaded.answer(q1=2), first.answer(q1=1)
    assert Page(first.url).checked["q1"] == 2


def test_a_double_submit_gives_one_result_one_approval_and_one_finish_page(study, prolific):
    batch, submission = on_prolific(study, items_per_hit=1), prolific.join()
    page = begin(submission)
    assert page.answer().text == page.answer().text
    prolific.complete(submission), sync_all()
    for _ in range(2):
        approve(batch, batch.assignments.all()), sync_all()
    assert study.answers.count() == len(prolific.paid) == batch.ledger.count() == 1


def test_a_reused_assignment_id_pays_the_worker_whom_the_marketplace_names(hit, market):
    accept(hit, "ALICE").answer(q1=1), in_sandbox(hit, "ALICE", "return/", {})
    do_hit(hit, "ABOB"), sync_all(), thank(hit.batch, "ABOB"), sync_all()
    (paid,) = remote(market, "list_bonus_payments", "BonusPayments", HITId=hit.remote_id)
    assert paid["WorkerId"] == "ABOB" and hit.batch.study.answers.get().values == GOOD
    assert hit.assignments.get(worker__key="ALICE").remote_id == paid["AssignmentId"]


def test_work_saved_here_but_not_confirmed_there_is_listed_and_can_be_handed_in(hit, client_of):
    accept(hit, "ALICE").answer(), sync_all()
    assert "1 finished assignment" in money_page(client_of(), hit.batch)
    frame_of(in_sandbox(hit, "ALICE")).send(), sync_all()
    assert hit.assignments.get().status == "submitted"


def test_the_hand_back_carries_a_receipt(hit, market):
    page = accept(hit, "ALICE").answer()
    lone = {"assignmentId": page.hidden["assignmentId"]}
    assert Page(market.submit_url, lone).reply.status_code == 400
    assert page.hidden["receipt"] and page.send().reply.status_code == 200


def test_the_whole_flow_needs_no_cookie(hit):
    item = accept(hit, "ALICE")
    pages = [item, item.answer()]
    assert not any(page.reply.cookies or "X-Frame-Options" in page.reply for page in pages)
    pages[-1].send(), sync_all()
    assert hit.batch.study.answers.count() == 1


def test_identity_survives_consent_instructions_and_a_validation_error(study, prolific):
    batch, submission = on_prolific(study, quality={"consent": "May we?"}), prolific.join()
    page = begin(submission)
    assert "May we?" in page.text
    page = page.send(agree="1").send().answer(q1=99)
    assert page.reply.status_code == 400
    assert batch.completion_code in page.answer_all()[0].text
    prolific.complete(submission), sync_all()
    assert Worker.objects.get(answers__item=study.items.first()).key == submission["participant"]


@pytest.mark.parametrize(("n_refusals", "status"), [(3, "paid"), (5, "owed")])
def test_an_early_approval_is_tried_later_and_at_last_goes_to_a_person(
    hit, fail, later, client_of, n_refusals, status
):
    batch, faults = hit.batch, [ChannelError("…with a status of: null")] * n_refusals
    do_hit(hit, "ALICE"), sync_all(), fail("approve_assignment", faults)
    approve(batch, batch.assignments.all()), sync_all(), sync_all()
    assert len(faults) == n_refusals - 1
    for _ in range(6):
        later(minutes=9), sync_all()
    assert batch.ledger.get().status == status
    assert ("keeps refusing" in money_page(client_of(), batch)) == (status == "owed")
    money_page(client_of(), batch, action="retry", id=hit.assignments.get().pk), sync_all()
    assert batch.ledger.get().status == "paid"


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_a_batch_whose_money_ran_out_halfway_is_resumed_or_cancelled(
    study, market, fail, is_cancelled
):
    batch = create_batch(study, channel="mturk")
    fail("create_hit", [None, None, ChannelError("This Requester has insufficient funds")])
    with pytest.raises(ChannelError):
        publish(batch)
    assert batch.hits.exclude(remote_id="").count() == 2
    if is_cancelled:
        close_batch(batch)
    publish(batch)
    states = [found["HITStatus"] for found in remote(market, "list_hits", "HITs")]
    assert states == (["Reviewable"] * 2 if is_cancelled else ["Assignable"] * 3)


def test_a_hundred_hits_get_past_the_rate_limit_with_no_duplicate(
    project, market, fail, later, run_jobs
):
    batch = create_batch(make_study(project, 101), channel="mturk")
    fail("create_hit", [*[None] * 59, Unavailable("Rate exceeded")], after_acting=True)
    with pytest.raises(Unavailable):
        publish(batch)
    later(seconds=61), sync_all(), run_jobs()
    keys = [found["RequesterAnnotation"] for found in remote(market, "list_hits", "HITs")]
    assert len(keys) == len(set(keys)) == 101


@pytest.mark.parametrize("hours", [0, 25])
def test_a_bonus_whose_reply_was_dropped_is_paid_once(hit, market, fail, later, hours):
    do_hit(hit, "ALICE"), sync_all(), thank(hit.batch, "ALICE")
    fail("send_bonus", [Unavailable("No reply.")], after_acting=True)
    sync_all()
    assert hit.batch.ledger.get().status == "sent"
    later(hours=hours), sync_all()
    assert len(remote(market, "list_bonus_payments", "BonusPayments", HITId=hit.remote_id)) == 1
    assert hit.batch.ledger.get().status == "paid"


def test_closing_lets_those_who_have_a_place_finish_and_be_paid(study, prolific):
    batch, submission = on_prolific(study), prolific.join()
    close_batch(batch), publish(batch)
    begin(submission).answer_all(), prolific.complete(submission), sync_all()
    approve(batch, batch.assignments.all()), sync_all()
    assert prolific.paid == [(submission["id"], 45)]


def test_a_vanished_hit_keeps_its_results_and_does_not_stop_the_sync(study, market):
    batch = published(study, raters=1)
    first, _, last = batch.hits.order_by("pk")
    do_hit(first, "ALICE"), sync_all(), do_hit(last, "ALICE")
    batch.hits.filter(pk=first.pk).update(remote_id="3PURGED")
    sync(batch)
    assert batch.hits.get(is_gone=True) == first and study.answers.counted().count() == 2


@pytest.mark.parametrize("n", [20, 21, 100, 250])
def test_every_page_of_submissions_is_read(project, prolific, n):
    batch = on_prolific(make_study(project, 3), raters=100, items_per_hit=1)
    for _ in range(n - 1):
        prolific.join()
    last = take_part(prolific)
    sync(batch)
    assert batch.assignments.get(status="submitted").remote_id == last["id"]


@pytest.mark.parametrize("is_approved_first", [False, True])
def test_finished_work_that_timed_out_goes_to_a_person_and_is_not_shown_as_paid(
    single, prolific, client_of, is_approved_first
):
    batch, submission = on_prolific(single, raters=1, budget=Decimal(1)), prolific.join()
    begin(submission).answer()
    if is_approved_first:
        prolific.complete(submission), sync_all(), approve(batch, batch.assignments.all())
    prolific.give_up(submission, "TIMED-OUT"), sync_all()
    assert not batch.ledger.filter(status="paid").exists()
    assert "Pay as a bonus" in money_page(client_of(), batch)
    for _ in range(2):
        money_page(client_of(), batch, action="bonus", id=batch.assignments.get().pk), sync(batch)
    assert batch.ledger.get().status == "paid" and prolific.paid == [(submission["id"], 15)]
    assert single.answers.counted().count() == 1


def test_a_replacement_gets_the_returned_items_and_no_work_pauses_the_study(
    single, prolific, run_jobs, later
):
    on_prolific(single, raters=1)
    quitter = prolific.join()
    begin(quitter), prolific.give_up(quitter)
    replacement = prolific.join()
    assert begin(replacement).is_item
    sync_all(), run_jobs()
    assert prolific.study["status"] == "PAUSED"
    prolific.give_up(replacement), later(seconds=31), sync_all(), run_jobs()
    assert prolific.study["status"] == "ACTIVE"


def test_a_submission_without_ratings_is_never_decided_silently(
    study, prolific, later, client_of, owner, run_jobs
):
    batch = on_prolific(study, raters=2, budget=Decimal(5))
    absent, unfinished = prolific.join(), prolific.join()
    begin(unfinished).answer(), prolific.complete(absent), prolific.complete(unfinished)
    sync_all(), later(days=20), sync_all(), sync_all()
    assert {absent["status"], unfinished["status"]} == {"AWAITING REVIEW"}
    page = client_of().get(f"/p/default/batches/{batch.pk}/review/")
    assert absent["participant"] in page.text and "No ratings here" in page.text
    approve(batch, batch.assignments.all(), reviewer=owner), sync_all(), run_jobs()
    take_part(prolific), take_part(prolific), sync_all()
    assert study.answers.counted().count() == 6
