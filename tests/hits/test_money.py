import csv
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal
from random import Random

import pytest
from django.db import connection

from dialjury.accounts.models import Role
from dialjury.errors import InputError
from hits.batches.budget import committed
from hits.batches.lifecycle import close_batch, create_batch, extend_batch
from hits.batches.places import add_raters
from hits.batches.planning import cost_of
from hits.marketplaces.sync import sync_all
from hits.models.batches import new_key
from hits.money.earnings import grant_bonus, hourly_pay, top_up
from hits.money.review import approve, reject
from hits.work.allocation import lease_next, release
from hits.work.answering import save_reply, worker_named
from tests.hits.crowds import GOOD, Page, do_hit, make_study, publish, published, start


def paid_link(study, *, budget=None, **options):
    budget = budget and Decimal(budget)
    return create_batch(study, channel="link", reward=Decimal("0.10"), budget=budget, **options)


def work(batch, name, seconds=60):
    if assignment := lease_next(batch, worker_named(batch, name).pk):
        save_reply(assignment, 0, GOOD, seconds=seconds)
    return assignment


def bonus(batch, worker, amount, key=None):
    return grant_bonus(
        batch, worker=worker, amount=Decimal(amount), reason="Good", key=key or new_key(), by=None
    )


def spent(batch):
    promised = batch.ledger.exclude(status__in=["held", "cancelled"])
    return sum(entry.amount + entry.fee for entry in promised)


def test_work_in_progress_counts_against_the_budget_and_raising_it_opens_the_rest(study):
    batch = paid_link(study, budget="0.45")
    assert [start(batch).is_item for _ in range(4)] == [True] * 4
    assert "Nothing to rate" in Page(f"/work/{batch.key}/").text
    with pytest.raises(InputError, match=r"at least 0\.40"):
        extend_batch(batch, budget=Decimal("0.39"))
    extend_batch(batch, budget=Decimal(5))
    assert (batch.n_unfunded, committed(batch)) == (0, Decimal("0.90"))


def test_the_budget_holds_when_workers_and_requesters_spend_at_once(project, transactional_db):
    study = make_study(project, 20)
    batch = paid_link(study, budget="3.00", item_ids=[i.pk for i in study.items.all()[:3]])
    work(batch, "first")

    def spend(n):
        mine = type(batch).objects.get(pk=batch.pk)
        with suppress(InputError):
            bonus(mine, "first", "0.30")
        add_raters(mine, list(study.items.values_list("pk", flat=True)[n : n + 2]))
        while work(mine, f"worker-{n}"):
            approve(mine, mine.assignments.all())
        connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(spend, range(12)))
    approve(batch, batch.assignments.all())
    assert Decimal("2.50") < spent(batch) <= committed(batch) == Decimal("3.00")


@pytest.mark.parametrize("seed", range(4))
def test_no_order_of_events_passes_the_budget(project, seed):
    rng, batch = Random(seed), paid_link(make_study(project, 4), budget="0.80", raters=2)
    lapsed = []
    for _ in range(40):
        name = f"worker-{rng.randrange(8)}"
        with suppress(InputError):
            match rng.choice(["work", "work", "lapse", "late", "reject", "bonus", "close", "open"]):
                case "work":
                    work(batch, name)
                case "lapse" if lease := lease_next(batch, worker_named(batch, name).pk):
                    release(lease), lapsed.append(lease)
                case "late" if lapsed:
                    save_reply(lapsed.pop(), 0, GOOD)
                case "reject":
                    reject(batch, batch.assignments.filter(worker__key=name), reason="No.")
                case "bonus":
                    bonus(batch, name, "0.15")
                case "close":
                    close_batch(batch)
                case "open":
                    extend_batch(batch, days=1, raters=batch.raters + rng.randrange(2))
        batch.refresh_from_db()
        if rng.random() < 0.3:
            approve(batch, batch.assignments.all())
        assert spent(batch) <= committed(batch) <= batch.budget


@pytest.mark.parametrize(("budget", "status"), [(None, "owed"), ("0.10", "held")])
def test_surplus_work_is_paid_as_far_as_the_budget_goes(project, later, budget, status):
    batch = paid_link(make_study(project, 1), raters=1, budget=budget)
    slow = start(batch)
    later(hours=1), start(batch).answer(), slow.answer()
    approve(batch, batch.assignments.all())
    assert batch.ledger.get(assignment__has_place=False).status == status
    extend_batch(batch, budget=Decimal("0.20"))
    assert [entry.status for entry in batch.ledger.all()] == ["owed"] * 2


def test_closing_gives_the_open_places_money_back(study):
    batch = paid_link(study, budget="0.90")
    work(batch, "ann")
    with pytest.raises(InputError, match=r"only 0\.00"):
        bonus(batch, "ann", "0.50")
    close_batch(batch), bonus(batch, "ann", "0.50")
    with pytest.raises(InputError, match=r"at least 1\.40"):
        extend_batch(batch, days=1)


def test_one_action_tops_everyone_up_at_the_median_time_and_only_once(study, client_of):
    batch = paid_link(study, budget="0.90")
    for name, seconds in [("ann", 50), ("ann", 60), ("bob", 9000)]:
        work(batch, name, seconds)
    approve(batch, batch.assignments.all())
    assert hourly_pay(batch).hourly == 6
    with pytest.raises(InputError, match=r"now comes to 0\.30"):
        top_up(batch, confirmed_total=Decimal("0.20"), by=None)
    client, url = client_of(Role.REQUESTER), f"/p/default/batches/{batch.pk}/money/"
    assert "raises the budget to 1.20" in client.get(url).text
    for _ in range(2):
        client.post(url, {"action": "top_up", "total": "0.30", "raise_budget": 1})
    top_ups = batch.ledger.filter(kind="top_up").values_list("assignment__worker__key", "amount")
    assert sorted(top_ups) == [("ann", Decimal("0.20")), ("bob", Decimal("0.10"))]
    assert hourly_pay(batch).hourly == 12


@pytest.mark.parametrize("at_once", [100, 1])
def test_a_link_lists_who_is_owed_what_until_it_is_settled(
    study, client_of, at_once, monkeypatch, run_jobs
):
    monkeypatch.setattr("hits.money.debts.MAX_SETTLED_AT_ONCE", at_once)
    batch, client = paid_link(study), client_of(Role.REQUESTER)
    work(batch, "=ann"), work(batch, "=ann"), work(batch, "zoë")
    approve(batch, batch.assignments.all())
    key = new_key()
    assert bonus(batch, "zoë", "1", key) == bonus(batch, "zoë", "1", key)
    url = f"/p/default/batches/{batch.pk}/money/"
    form = dict(re.findall(r'name="(until|total)" value="(.*?)"', client.get(url).text)[:2])

    def owed():
        lines = client.get(f"{url}owed.csv").getvalue().decode("utf-8-sig").splitlines()
        return [(row["worker"], row["owed"]) for row in csv.DictReader(lines)]

    assert owed() == [("'=ann", "0.20"), ("zoë", "1.10")]
    work(batch, "zoë"), approve(batch, batch.assignments.all())
    client.post(url, form | {"action": "settle"}), client.post(url, form | {"action": "settle"})
    assert [job.status for job in run_jobs()] == (["done", "done"] if at_once == 1 else [])
    assert batch.events.filter(action="settled").count() == 1
    assert owed() == [("zoë", "0.10")] and not batch.ledger.filter(status="paid").exists()
    assert client_of(Role.RESEARCHER).get(f"{url}owed.csv").status_code == 403


def test_the_log_says_who_approved_rejected_and_paid(project, market, owner, client_of):
    batch = published(make_study(project, 1), raters=2)
    do_hit(batch.hits.get(), "ALICE"), do_hit(batch.hits.get(), "ABOB"), sync_all()
    reject(batch, batch.assignments.filter(worker__key="ABOB"), reason="Empty.", reviewer=owner)
    approve(batch, batch.assignments.all(), reviewer=owner), sync_all()
    assert list(batch.events.order_by("pk").values_list("actor", "action")) == [
        ("(a command)", "published"),
        (owner.username, "rejected"),
        (owner.username, "approved"),
        ("(the marketplace)", "paid"),
    ]
    assert "Empty." in client_of().get(f"/p/default/batches/{batch.pk}/log/").text


def test_mturk_is_offered_only_what_the_budget_covers(study, market):
    batch = published(study, budget=Decimal("0.50"))

    def places():
        return sorted(hit["MaxAssignments"] for hit in market._list("list_hits", "HITs"))

    assert places() == [1, 3] and cost_of(batch).total == Decimal("1.08")
    extend_batch(batch, budget=Decimal("1.20")), publish(batch)
    chosen = [hit.item_ids[0] for hit in batch.hits.all()]
    assert add_raters(batch, chosen) == chosen[:1]
    publish(batch)
    assert places() == [3, 3, 4] and 10_000 - market.balance() == committed(batch)


def test_an_adaptive_batch_is_budgeted_at_its_most_raters(study):
    assert paid_link(study, raters=2, max_raters=5).budget == Decimal("1.50")
    assert create_batch(study, channel="link", raters=2, max_raters=5).budget is None
    with pytest.raises(InputError, match="start with 2 or more"):
        paid_link(study, raters=1, max_raters=5)
