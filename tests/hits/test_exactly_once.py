"""Each marketplace's own books, after a fault at every call that paying a worker makes."""

from collections import Counter
from decimal import Decimal

import pytest
from botocore.exceptions import ConnectionClosedError
from botocore.httpsession import URLLib3Session

from hits.channels.prolific import Prolific
from hits.marketplaces.clients import prolific_of
from hits.marketplaces.sync import sync_all
from hits.models.batches import new_key
from hits.money.earnings import grant_bonus
from hits.money.payments import advance_bonus, bonuses_due, open_questions, resolve_payment
from hits.money.review import approve
from hits.sandbox.errors import ApiError
from tests.hits.crowds import do_hit, make_study, published, sync
from tests.hits.participants import on_prolific, take_part

FAULTS = ["killed before", "killed after", "dropped", "throttled"]


class Striker:
    """Says which fault, if any, strikes each call."""

    def __init__(self):
        self.faults = []

    def __call__(self):
        return self.faults.pop(0) if self.faults else None

    def at_each_call(self, fault, owe, recover):
        """Returns how many workers it took until the job ended before the fault could strike."""
        for n in range(20):
            owe(n)
            self.faults = [None] * n + [fault]
            try:
                sync_all()
            except SystemExit:
                assert fault.startswith("killed")
            is_unstruck, self.faults = bool(self.faults), []
            recover()
            if is_unstruck:
                return n + 1
        raise AssertionError("The job never ends.")


def owe(batch, worker, n_bonuses=1):
    approve(batch, batch.assignments.all())
    for _ in range(n_bonuses):
        grant_bonus(
            batch, worker=worker, amount=Decimal("1.50"), reason="Thanks", key=new_key(), by=None
        )


@pytest.mark.parametrize("fault", FAULTS)
def test_on_mturk(project, market, monkeypatch, later, fault):
    batch = published(make_study(project, 1), raters=9, reward=Decimal("0.50"))
    strike, send = Striker(), URLLib3Session.send

    def throttle():
        raise ApiError("ThrottlingException", "Rate exceeded")

    def faulty(session, request):
        struck = strike()
        if struck == "killed before":
            raise SystemExit
        with monkeypatch.context() as patch:
            if struck == "throttled":
                patch.setattr("hits.sandbox.api._throttle", throttle)
            reply = send(session, request)
        if struck == "killed after":
            raise SystemExit
        if struck == "dropped":
            raise ConnectionClosedError(endpoint_url=request.url)
        return reply

    def work(n):
        do_hit(batch.hits.get(), f"AWORKER{n}"), sync(batch)
        owe(batch, f"AWORKER{n}")

    def recover():
        later(hours=25)  # The marketplace has forgotten its request tokens.
        sync_all(), sync_all()

    monkeypatch.setattr(URLLib3Session, "send", faulty)
    n_workers = strike.at_each_call(fault, work, recover)
    assert n_workers > 3
    hit_id = batch.hits.get().remote_id
    bonuses = market._list("list_bonus_payments", "BonusPayments", HITId=hit_id)
    assert sorted(b["WorkerId"] for b in bonuses) == [f"AWORKER{n}" for n in range(n_workers)]
    assert [found.status for found in market.submissions(hit_id)] == ["approved"] * n_workers
    assert list(batch.ledger.values_list("status", flat=True)) == ["paid"] * 2 * n_workers
    on_hold = (9 - n_workers) * Decimal("0.60")
    assert 10_000 - market.balance() - on_hold == sum(e.amount + e.fee for e in batch.ledger.all())


@pytest.mark.parametrize("fault", [*FAULTS, "broken"])
def test_on_prolific(project, prolific, monkeypatch, later, fault):
    batch = on_prolific(make_study(project, 1), raters=20, budget=Decimal(200))
    strike, call, decisions = Striker(), Prolific._call, []

    def faulty(client, *arguments):
        struck = strike()
        if struck == "killed before":
            raise SystemExit
        if struck and struck != "killed after":
            prolific.faults = [("", struck)]
        reply = call(client, *arguments)
        if struck == "killed after":
            raise SystemExit
        return reply

    def work(n):
        submission = take_part(prolific)
        sync(batch)
        owe(batch, submission["participant"], n_bonuses=2)

    def recover():
        later(hours=25), sync_all(), sync_all()
        for entry in open_questions(batch)[1]:
            decisions.append(entry)
            resolve_payment(batch, entry.pk, send_again=True, by="a person")
        sync_all(), sync_all()

    monkeypatch.setattr(Prolific, "_call", faulty)
    assert strike.at_each_call(fault, work, recover) > 6
    assert Counter(prolific.paid) == {
        (submission_id, amount): times
        for submission_id in prolific.submissions
        for amount, times in [(15, 1), (150, 2)]
    }
    assert set(batch.ledger.values_list("status", flat=True)) == {"paid"}
    # Only a kill between the record and the call leaves nothing to tell whether it was sent.
    assert len(decisions) == (fault == "killed before")


@pytest.fixture
def owed(project, prolific):
    batch = on_prolific(make_study(project, 1), budget=Decimal(10))
    submission = take_part(prolific)
    sync(batch), owe(batch, submission["participant"])
    return batch


def test_the_stand_in_pays_a_repeated_bonus_call_twice(owed, prolific):
    sync_all()
    prolific_of(owed).send_bonus(None, next(iter(prolific.bulks)))
    assert [amount for _, amount in prolific.paid] == [15, 150, 150]


def test_two_processes_that_read_the_same_bonus_send_it_once(owed, prolific):
    for entry in bonuses_due(owed) + bonuses_due(owed):
        advance_bonus(owed, entry, prolific_of(owed))
    assert [amount for _, amount in prolific.paid] == [150]


def test_a_slow_bonus_goes_to_a_person_and_is_not_sent_again_if_it_turns_up(
    owed, prolific, later, client_of
):
    prolific.pays_at_once, url = False, f"/p/default/batches/{owed.pk}/money/"
    sync_all(), sync_all()
    entry = owed.ledger.get(kind="bonus")
    assert entry.status == "sent"
    later(minutes=31), sync_all()
    assert "Send again" in client_of().get(url).text
    prolific.pay_out()
    client_of().post(url, {"action": "send_again", "id": entry.pk}), sync_all()
    assert owed.ledger.get(kind="bonus").status == "paid" and not prolific.queued
