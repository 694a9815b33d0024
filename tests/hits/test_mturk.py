"""The MTurk channel, against the built-in sandbox over HTTP."""

import sys
from decimal import Decimal
from functools import partial

import pytest

from dialjury.errors import InputError
from hits.batches.lifecycle import close_batch, create_batch, extend_batch
from hits.batches.planning import cost_of, plan_batch
from hits.channels.base import ChannelError, Unavailable
from hits.channels.mturk import MTurk
from hits.marketplaces.publishing import outdated_hits
from hits.marketplaces.sync import sync_all
from hits.money.review import approve, reject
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
    sync,
)


def remote_hits(market):
    return list(market._list("list_hits", "HITs"))


@pytest.fixture
def one(project, market):
    """A published batch of one HIT with one place."""
    return published(make_study(project, 1), raters=1, reward=Decimal("0.50"))


@pytest.fixture
def lose_reply(monkeypatch):
    """The next call of an operation takes effect, but its caller gets a fault instead."""
    call = MTurk._call

    def arm(name, fault, *, after=0):
        outcomes = [None] * after + [fault]

        def lossy(self, operation, **params):
            reply = call(self, operation, **params)
            if operation == name and outcomes and (outcome := outcomes.pop(0)):
                raise outcome
            return reply

        monkeypatch.setattr(MTurk, "_call", lossy)

    return arm


@pytest.mark.parametrize(
    ("reward", "raters", "total"), [("0.50", 9, "5.40"), ("0.50", 10, "7.00"), ("0.01", 1, "0.02")]
)
def test_the_estimate_is_what_the_marketplace_holds_back(project, market, reward, raters, total):
    before = market.balance()
    batch = published(make_study(project, 1), reward=Decimal(reward), raters=raters)
    assert cost_of(batch).total == before - market.balance() == Decimal(total)


def test_hits_carry_the_terms_and_no_dialog(study, market):
    qualifications = {"min_approval_percent": 95, "countries": ["US", "CA"]}
    published(study, items_per_hit=2, minutes=10, qualifications=qualifications)
    hits = remote_hits(market)
    assert len(hits) == 2
    for hit in hits:
        assert (hit["Reward"], hit["MaxAssignments"]) == ("0.20", 3)
        assert hit["AssignmentDurationInSeconds"] == 600
        assert len(hit["QualificationRequirements"]) == 2
        assert "<ExternalURL>" in hit["Question"] and "stop number" not in hit["Question"]


def test_an_emoji_in_the_title_is_named_before_anything_is_sent(study):
    with pytest.raises(InputError, match="🚌 from the title"):
        plan_batch(study, channel="mturk", title="Rate 🚌 calls")


@pytest.mark.parametrize("days_later", [0, 2])
def test_publishing_resumes_after_a_crash_without_a_second_hit(
    study, market, lose_reply, later, days_later
):
    batch = create_batch(study, channel="mturk")
    lose_reply("create_hit", SystemExit(), after=1)
    with pytest.raises(SystemExit):
        publish(batch)
    later(days=days_later)
    publish(batch), publish(batch)
    remote = sorted(hit["HITId"] for hit in remote_hits(market))
    assert remote == sorted(batch.hits.values_list("remote_id", flat=True))


def test_a_resent_creation_adopts_the_first_ones_hit(one, market):
    remote_id = one.hits.get().remote_id
    one.hits.update(is_sent=False, remote_id="", remote_places=0)
    publish(one)
    assert one.hits.get().remote_id == remote_id and len(remote_hits(market)) == 1


def test_throttled_publishing_resumes_by_itself(project, market, settings, later, run_jobs):
    batch = create_batch(make_study(project, 8), channel="mturk")
    settings.SANDBOX_CALLS_PER_SECOND = 1
    with pytest.raises(Unavailable, match="Rate exceeded"):
        publish(batch)
    settings.SANDBOX_CALLS_PER_SECOND = 0
    later(seconds=61)
    sync_all(), run_jobs()
    batch.refresh_from_db()
    assert len(remote_hits(market)) == 8 and not batch.error


def test_a_crash_while_the_schedule_resumes_publishing_loses_no_hit(
    study, market, lose_reply, later, run_jobs, monkeypatch
):
    batch = create_batch(study, channel="mturk")
    lose_reply("create_hit", Unavailable("No reply."), after=1)
    with pytest.raises(Unavailable):
        publish(batch)
    later(seconds=61)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("hits.marketplaces.publishing.enqueue", lambda **job: sys.exit())
        sync_all()
    sync_all(), run_jobs()
    assert len(remote_hits(market)) == batch.n_hits and not outdated_hits(batch).exists()


@pytest.mark.parametrize("change", [close_batch, partial(extend_batch, days=30)])
def test_a_change_reaches_the_marketplace_though_its_process_died(study, market, run_jobs, change):
    batch = create_batch(study, channel="mturk")
    publish(batch)
    before = {hit["Expiration"] for hit in remote_hits(market)}
    change(batch)
    sync_all(), run_jobs()
    assert before.isdisjoint(hit["Expiration"] for hit in remote_hits(market))


def test_a_half_published_batch_can_be_closed(study, market, lose_reply):
    batch = create_batch(study, channel="mturk")
    lose_reply("create_hit", Unavailable("No reply."), after=1)
    with pytest.raises(Unavailable):
        publish(batch)
    close_batch(batch), publish(batch)
    assert [hit["HITStatus"] for hit in remote_hits(market)] == ["Reviewable"] * 2
    assert not outdated_hits(batch).exists()


def test_too_little_money_is_found_before_the_first_hit(study, market, settings):
    settings.SANDBOX_FUNDS = 1
    with pytest.raises(ChannelError, match=r"needs 1\.08 USD .* holds 1\.00"):
        published(study)
    assert not remote_hits(market)


def test_extending_adds_places_once_and_clones_past_nine(one, market, lose_reply):
    extend_batch(one, raters=9)
    lose_reply("create_additional_assignments_for_hit", SystemExit())
    with pytest.raises(SystemExit):
        publish(one)
    publish(one)
    assert [hit["MaxAssignments"] for hit in remote_hits(market)] == [9]
    extend_batch(one, raters=12), publish(one)
    assert sorted(hit["MaxAssignments"] for hit in remote_hits(market)) == [3, 9]
    original, clone = one.hits.order_by("pk")
    do_hit(original, "ALICE")
    assert "Please return this HIT" in accept(clone, "ALICE").text


def test_closing_expires_the_hits_and_whoever_is_at_work_is_still_paid(one, market):
    page = accept(one.hits.get(), "ALICE")
    extend_batch(one, raters=2), publish(one)
    for _ in range(2):
        close_batch(one), publish(one)
        assert remote_hits(market)[0]["HITStatus"] == "Unassignable"
        extend_batch(one, days=1), publish(one)
        assert remote_hits(market)[0]["HITStatus"] == "Assignable"
    close_batch(one), publish(one)
    page.answer().send(), sync_all()
    assert one.study.answers.counted().count() == 1


def test_a_preview_can_be_framed_but_not_submitted(one):
    preview = frame_of(in_sandbox(one.hits.get(), "ALICE"))
    assert preview.is_item and "<form" not in preview.text
    assert Page(preview.url, GOOD).reply.status_code == 403
    assert "X-Frame-Options" not in preview.reply and not preview.reply.cookies
    assert "frame-ancestors 'self' http://127.0.0.1:" in preview.reply["Content-Security-Policy"]
    assert not one.assignments.exists()


def test_answers_count_only_once_the_marketplace_confirms_them(one):
    hit, answers = one.hits.get(), one.study.answers
    page = accept(hit, "ALICE")
    assert page.answer().hidden == page.answer().hidden
    sync_all()
    assert one.assignments.get().status == "saved" and not answers.exists()
    frame_of(in_sandbox(hit, "ALICE")).send()
    sync_all(), sync(one)
    assert one.assignments.get().status == "submitted"
    assert answers.counted().get().values == GOOD


def test_the_worker_whom_the_marketplace_names_gets_a_reused_assignment_id(one):
    hit = one.hits.get()
    accept(hit, "ALICE").answer(q1=1)
    in_sandbox(hit, "ALICE", "return/", {})
    do_hit(hit, "ABOB"), sync_all()
    assert len(set(one.assignments.values_list("remote_id"))) == 1
    answer = one.study.answers.get()
    assert (answer.worker.key, answer.values) == ("ABOB", GOOD)


def test_an_approval_is_owed_first_and_paid_once_though_its_reply_is_lost(one, market, lose_reply):
    do_hit(one.hits.get(), "ALICE"), sync_all()
    assert [approve(one, one.assignments.all()) for _ in range(2)] == [1, 0]
    assert one.ledger.get().status == "owed"
    lose_reply("approve_assignment", SystemExit())
    with pytest.raises(SystemExit):
        sync_all()
    assert one.ledger.get().status == "owed"
    sync_all()
    entry = one.ledger.get()
    assert (entry.status, entry.amount, entry.fee) == ("paid", Decimal("0.50"), Decimal("0.10"))
    assert market.balance() == Decimal("9999.40")


def test_a_rejection_uncounts_the_answers_and_reopens_the_place(one, run_jobs):
    hit = one.hits.get()
    do_hit(hit, "ALICE"), sync_all()
    reject(one, one.assignments.all(), reason="Not read.")
    assert not one.study.answers.counted().exists()
    sync_all(), run_jobs()
    do_hit(hit, "ABOB"), sync_all()
    assert one.study.answers.counted().get().worker.key == "ABOB"
    assert one.study.answers.count() == 2 and not one.ledger.exists()


@pytest.mark.parametrize("is_rejected_too_late", [False, True])
def test_the_marketplaces_own_approval_stands(one, later, is_rejected_too_late):
    do_hit(one.hits.get(), "ALICE"), sync_all()
    later(days=4)
    if is_rejected_too_late:
        reject(one, one.assignments.all(), reason="Not read.")
    sync_all()
    assert (one.assignments.get().status, one.ledger.get().status) == ("approved", "paid")
    assert one.study.answers.counted().count() == one.hits.get().places == 1


def test_a_submission_without_ratings_waits_for_a_person(one, market, client_of, run_jobs, later):
    accept(one.hits.get(), "ALICE")
    form = {"assignmentId": one.assignments.get().remote_id, "workerId": "ALICE", "note": "done"}
    Page(market.submit_url, form), later(minutes=6), sync_all()
    assert "No ratings here" in client_of().get(f"/p/default/batches/{one.pk}/review/").text
    reject(one, one.assignments.all(), reason="No ratings."), sync_all(), run_jobs()
    do_hit(one.hits.get(), "ABOB"), sync_all()
    assert one.study.answers.counted().count() == 1 and one.hits.get().free_places == 0


def test_a_vanished_hit_does_not_stop_the_sync(study, market):
    batch = published(study, raters=1)
    first, *_, last = batch.hits.order_by("pk")
    do_hit(last, "ALICE")
    batch.hits.filter(pk=first.pk).update(remote_id="3PURGED")
    sync(batch)
    assert batch.hits.get(is_gone=True) == first and study.answers.count() == 1


def test_without_an_endpoint_and_keys_no_client_is_made():
    with pytest.raises(ChannelError, match="needs an endpoint"):
        MTurk("", "", "", "")._client  # noqa: B018
