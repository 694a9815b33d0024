"""The Prolific channel, against a stand-in over HTTP."""

import json
from dataclasses import replace
from decimal import Decimal
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from dialjury.accounts.models import Role
from dialjury.errors import InputError
from hits.batches.budget import committed
from hits.batches.lifecycle import close_batch, create_batch, extend_batch, pause_batch
from hits.batches.planning import plan_batch
from hits.channels.base import ChannelError, Unavailable
from hits.channels.prolific import Prolific
from hits.marketplaces.clients import terms_of
from hits.marketplaces.sync import sync_all
from hits.models import Batch, ProlificAccount
from hits.money.review import approve, ask_to_return, reject
from tests.hits.crowds import Page, make_study, publish, sync
from tests.hits.participants import begin, confirmed, on_prolific, take_part
from tests.hits.prolific_stand_in import TOKEN, WORKSPACE

REASON = "Both attention checks were answered wrongly, although each said what to choose. " * 2


@pytest.fixture
def one(study, prolific):
    """One place, for a HIT of three dialogs at 0.45."""
    return on_prolific(study, raters=1)


def test_the_study_carries_the_terms_in_minor_units_and_no_dialog(study, prolific):
    batch = on_prolific(study, raters=2, description="Judge <calls>")
    remote = prolific.study
    assert (remote["status"], remote["total_available_places"]) == ("ACTIVE", 2)
    assert (remote["reward"], remote["estimated_completion_time"]) == (45, 3)
    assert remote["description"] == "<p>Judge &lt;calls&gt;</p>"
    assert "{{%SESSION_ID%}}" in remote["external_study_url"]
    assert "stop number" not in json.dumps(remote)
    assert (batch.currency, batch.budget) == ("GBP", Decimal("1.22"))


def test_work_counts_once_prolific_lists_it_and_is_paid_once_it_says_so(one, prolific):
    submission = prolific.join()
    first = begin(submission)
    assert Page(submission["url"]).stop_number == first.stop_number
    done, _ = first.answer_all()
    assert one.completion_code in done.text and one.completion_code in Page(submission["url"]).text
    sync_all()
    assert not one.study.answers.exists()
    prolific.complete(submission, "WRONG"), sync_all()
    assert one.study.answers.counted().count() == 3
    approve(one, one.assignments.all())
    assert one.ledger.get().status == "owed"
    sync_all()
    assert one.ledger.get().status == "paid" and prolific.paid == [(submission["id"], 45)]


def test_an_arrival_is_checked_against_the_api(one, prolific):
    submission = prolific.join()
    url = submission["url"]
    for changed, status in [
        (url.replace(submission["participant"], "c" * 24), 403),
        (url.replace(submission["id"], "c" * 24), 403),
        (prolific.study["external_study_url"], 400),
    ]:
        assert Page(changed).reply.status_code == status
    prolific.faults = [("GET", "throttled")] * 4
    assert Page(url).reply.status_code == 503
    prolific.give_up(submission)
    assert Page(url).reply.status_code == 403
    submission |= {"status": "ACTIVE", "study_id": "d" * 24}
    assert Page(url).reply.status_code == 403 and not one.assignments.exists()


def test_a_participant_who_comes_again_gets_new_items(study, prolific):
    on_prolific(study, raters=2, items_per_hit=1, max_per_worker=4)
    pages = [begin(prolific.join("e" * 24)) for _ in range(4)]
    assert sorted(page.stop_number for page in pages[:3]) == [0, 1, 2]
    assert "Please return this study" in pages[3].text


def test_pausing_topping_up_and_stopping(one, prolific, later, run_jobs):
    pause_batch(one), publish(one)
    assert prolific.study["status"] == "PAUSED"
    pause_batch(one, is_paused=False), publish(one), take_part(prolific), sync_all()
    extend_batch(one, raters=3), publish(one)
    assert prolific.study["total_available_places"] == 1, "The confirmed total covers no more."
    extend_batch(one, budget=Decimal("1.83")), publish(one)
    assert (prolific.study["status"], prolific.study["total_available_places"]) == ("ACTIVE", 3)
    close_batch(one), publish(one)
    assert prolific.study["status"] == "PAUSED"
    later(minutes=31), sync_all(), run_jobs()
    assert prolific.study["status"] == "COMPLETED"
    with pytest.raises(InputError, match="cannot start again"):
        extend_batch(one, days=1)


def test_a_rejection_reopens_the_place_on_both_sides_at_no_cost(one, prolific, run_jobs):
    take_part(prolific), sync_all()
    with pytest.raises(InputError, match="at least 100"):
        reject(one, one.assignments.all(), reason="No.")
    reject(one, one.assignments.all(), reason=REASON, category="FAILED_CHECK")
    sync_all(), run_jobs()
    second = take_part(prolific)
    sync_all()
    assert {a.worker.key for a in one.study.answers.counted()} == {second["participant"]}
    assert prolific.study["total_available_places"] == 1 and committed(one) == one.budget


def test_a_rejection_does_not_set_a_closed_study_recruiting(one, prolific, run_jobs):
    take_part(prolific), sync_all(), close_batch(one), publish(one)
    reject(one, one.assignments.all(), reason=REASON), sync_all(), run_jobs()
    assert prolific.study["status"] == "PAUSED"


def test_work_that_is_returned_on_request_stops_counting(one, prolific, later):
    submission = take_part(prolific)
    sync_all()
    assert ask_to_return(one, one.assignments.all(), reason="Wrong language.") == 1
    later(days=5), sync_all(), sync_all()
    assert submission["return_requested"] == ["Wrong language."] and not prolific.paid
    prolific.give_up(submission), sync(one)
    assert not one.study.answers.counted().exists() and one.hits.get().free_places == 1


@pytest.mark.parametrize("call", ["POST studies/", "/transition/"])
@pytest.mark.parametrize("fault", ["dropped", "broken", "throttled"])
def test_publishing_resumes_by_itself_with_one_study(study, prolific, later, run_jobs, call, fault):
    batch, prolific.faults = confirmed(study), [(call, fault)]
    with pytest.raises(Unavailable):
        publish(batch)
    later(seconds=61), sync_all(), run_jobs()
    assert prolific.study["status"] == "ACTIVE"


@pytest.mark.parametrize(
    ("change", "words"), [({"balance": 100}, r"holds 1\.00"), ({"fee_rate": 0.43}, "now asks")]
)
def test_nothing_is_made_without_the_money_or_at_a_higher_price(study, prolific, change, words):
    vars(prolific).update(change)
    with pytest.raises(ChannelError, match=words):
        on_prolific(study)
    assert not prolific.studies


def test_terms_that_prolific_would_refuse_are_named_first(study, prolific):
    for options, words in [
        ({"reward": Decimal("0.29")}, "at least 6 GBP an hour"),
        ({"minutes": 11}, "at least 12 minutes"),
    ]:
        with pytest.raises(InputError, match=words):
            plan_batch(study, channel="prolific", **options)


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "localhost", "[::1]", "0.0.0.0", "10.0.0.5"])
def test_the_real_service_is_never_given_an_address_on_this_machine(study, prolific, host):
    terms = terms_of(plan_batch(study, channel="prolific"))
    rules = Prolific("https://api.prolific.invalid/", f"http://{host}")
    with pytest.raises(InputError, match="DIALJURY_URL"):
        rules.check(terms)
    replace(rules, site_url="https://ratings.invalid").check(terms)


def test_money_is_spent_only_once_the_total_is_confirmed(study, prolific, client_of):
    with pytest.raises(InputError, match="Confirm that total"):
        create_batch(study, channel="prolific")
    arguments = ["publish", "--study=buses/satisfaction", "--channel=prolific"]
    for given in ([], ["--confirm-total=1.82"], ["--confirm-total=yes"]):
        with pytest.raises(CommandError, match=r"--confirm-total 1\.83"):
            call_command(*arguments, *given)
    form = {"channel": "prolific", "key": "f" * 24, "total": "1.00"}
    page = client_of().post(f"/p/default/studies/{study.pk}/publish/", form)
    assert "Confirm that total" in page.text
    assert not Batch.objects.exists() and not prolific.studies
    call_command(*arguments, "--confirm-total=1.83", stdout=StringIO())
    assert prolific.study["status"] == "ACTIVE"


def test_a_token_is_not_shown_logged_or_stored_as_it_is(project, prolific, client_of, caplog):
    url, client = "/p/default/batches/prolific/", client_of()
    client.post(url, {"disconnect": ""})
    with pytest.raises(InputError, match="not connected"):
        plan_batch(make_study(project), channel="prolific")
    refused = client.post(url, {"token": "mistyped-token", "workspace_id": WORKSPACE})
    assert "(401)" in refused.text and "mistyped" not in refused.text
    page = client.post(url, {"token": f" {TOKEN}\n", "workspace_id": WORKSPACE}, follow=True)
    assert "33.3% on top" in page.text
    assert TOKEN not in page.text + caplog.text + str(ProlificAccount.objects.values().get())
    assert client_of(Role.REQUESTER).get(url).status_code == 403
