import re
from decimal import Decimal

from django.urls import reverse

from dialjury.accounts.models import Role
from hits.batches.lifecycle import create_batch
from hits.marketplaces.sync import sync_all
from hits.models import Batch
from tests.hits.crowds import do_hit, start


def url(name, *arguments):
    return reverse(name, args=["default", *arguments])


def test_publishing_shows_the_cost_first_and_a_double_click_makes_one_batch(
    study, market, client_of, run_jobs
):
    client, form = client_of(Role.REQUESTER), {"channel": "mturk", "reward": "0.25", "raters": 2}
    assert "See the cost" in client.get(url("new_batch", study.pk)).text
    cost = client.post(url("new_batch", study.pk), form)
    assert "1.80 USD" in cost.text and not Batch.objects.exists()
    confirmation = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', cost.text))
    for _ in range(2):
        page = client.post(url("new_batch", study.pk), confirmation, follow=True)
    assert "Sending HITs" in page.text
    run_jobs()
    batch = Batch.objects.get()
    do_hit(batch.hits.first(), "ALICE"), sync_all()
    assert "1 of 6 assignments" in client.get(url("batch", batch.pk)).text
    client.post(url("review", batch.pk), {"action": f"approve:{batch.assignments.get().pk}"})
    run_jobs()
    assert "0.30, confirmed" in client.get(url("batch", batch.pk)).text
    assert "1 of 6" in client.get(url("batches")).text


def test_bad_terms_are_explained_and_the_form_is_kept(study, client_of):
    for bad, words in [
        ({"reward": "0.305"}, "2 decimal places"),
        ({"channel": "mturk", "countries": "us, Germany"}, "GERMANY"),
        ({"channel": "prolific"}, "not connected to Prolific"),
        ({"completion_url": "javascript:alert(1)"}, "valid URL"),
        ({"reward": "1", "budget": "0.50"}, "does not cover one assignment"),
    ]:
        form = {"channel": "link", "title": "My title"} | bad
        page = client_of().post(url("new_batch", study.pk), form)
        assert words in page.text and 'value="My title"' in page.text
    assert not Batch.objects.exists()


def test_reviewing_singly_and_in_bulk(study, client_of, run_jobs):
    batch = create_batch(study, channel="link", raters=2, reward=Decimal("0.20"))
    start(batch).answer_all()
    client, review = client_of(Role.REQUESTER), url("review", batch.pk)
    first = batch.assignments.first().pk
    assert "Reject" in client.get(url("assignment", batch.pk, first)).text
    refused = client.post(review, {"action": "reject", "assignment": first, "reason": " "})
    assert "Give a reason" in refused.text
    client.post(review, {"action": "reject", "assignment": first, "reason": "Not read."})
    approve_all = re.search(r"approve_all:\d+", client.get(review).text)[0]
    start(batch).answer()
    for _ in range(2):
        client.post(review, {"action": approve_all})
    run_jobs()
    statuses = list(batch.assignments.order_by("pk").values_list("status", flat=True))
    assert statuses == ["rejected", "approved", "approved", "submitted", "accepted"]
    assert [entry.amount for entry in batch.ledger.all()] == [Decimal("0.20")] * 2
    assert study.answers.counted().count() == 3
    assert "Not read." in client.get(review, {"status": "rejected"}).text


def test_link_work_is_approved_when_its_time_for_review_is_up(study, later):
    batch = create_batch(study, channel="link", approve_after_days=2)
    start(batch).answer_all()
    later(days=1), sync_all()
    assert not batch.assignments.filter(status="approved").exists()
    later(days=1), sync_all()
    assert batch.assignments.filter(status="approved").count() == 3


def test_extending_and_closing(study, client_of):
    batch = create_batch(study, channel="link")
    client, steer = client_of(Role.REQUESTER), url("steer_batch", batch.pk)
    assert "cannot ask fewer" in client.post(steer, {"action": "extend", "raters": 2}).text
    assert "0 of 12" in client.post(steer, {"action": "extend", "raters": 4}, follow=True).text
    assert "Reopen" in client.post(steer, {"action": "close"}, follow=True).text


def test_a_researcher_follows_a_batch_but_cannot_publish_pay_or_invite(study, client_of):
    batch = create_batch(study, channel="link")
    client = client_of(Role.RESEARCHER)
    page = client.get(url("batch", batch.pk))
    assert "0 of 9" in page.text and batch.key not in page.text
    for name, pk in [("new_batch", study.pk), ("review", batch.pk), ("steer_batch", batch.pk)]:
        assert client.post(url(name, pk)).status_code == 403
