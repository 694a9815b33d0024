import pytest

from annotation.models import Worker
from hits.batches.lifecycle import create_batch
from hits.marketplaces.sync import sync_all
from hits.models import Assignment
from hits.quality.profiles import profile_of
from scoring.results.answers import consensus_of
from tests.hits.crowds import make_study, start
from tests.hits.quality.helpers import outside


@pytest.fixture
def requester(client, project):
    client.force_login(project.memberships.order_by("-role").first().user)
    return client


def work(batch, later, seconds=30, **fields):
    page = start(batch)
    while page.is_item:
        later(seconds=seconds)
        page = page.answer(**fields)
    return Worker.objects.latest("pk")


def states():
    return list(Assignment.objects.order_by("pk").values_list("status", flat=True))


def test_clean_work_is_approved_and_the_doubtful_waits_in_order(project, later, requester):
    batch = create_batch(make_study(project, n_dialogs=1), channel="link", raters=5)
    work(batch, later)
    work(batch, later, _comment="<b>Odd</b> one")
    work(batch, later, q1=1, q2=1, q3=1, q4=1, q5=1)  # Disagreeing is no doubt.
    work(batch, later, _signs="pasted")
    work(batch, later, seconds=0, _signs="driven")
    sync_all()
    assert states() == ["approved"] * 3 + ["submitted"] * 2

    base = f"/p/{project.slug}/batches/{batch.pk}/"
    queue = requester.get(f"{base}review/").text
    assert queue.index("a program was driving") < queue.index("Faster than") < queue.index("Pasted")
    assert "&lt;b&gt;Odd&lt;/b&gt; one" in requester.get(f"{base}quality/").text


def test_a_requester_can_review_everything(study, later, requester):
    batch = create_batch(study, channel="link")
    requester.post(f"/p/{study.project.slug}/batches/{batch.pk}/quality/", {"review_all": "on"})
    work(batch, later)
    sync_all()
    assert states() == ["submitted"] * 3


def test_straight_lining_and_an_even_rhythm_are_doubts(project, later):
    study = make_study(project, n_dialogs=12)
    worker = work(create_batch(study, channel="link"), later)
    sync_all()
    assert Assignment.objects.last().quality["reasons"] == [
        "The same time on every item",
        "The same answer to their last 12 items",
    ]
    assert profile_of(study, worker).is_straight_lining


def test_leaving_a_worker_out_covers_later_answers_keeps_pay_and_is_undone(study, later, requester):
    page = start(create_batch(study, channel="link", reward=1))
    later(seconds=30)
    page = page.answer()
    sync_all()
    url = f"/p/{study.project.slug}/studies/{study.pk}/workers/{Worker.objects.get().pk}/"
    requester.post(url, {"action": "leave_out", "reason": "A colleague's trial"})
    page = page.answer()
    assert (study.answers.count(), study.answers.counted().count()) == (2, 0)
    assert Assignment.objects.first().ledger.get().amount == 1
    assert "A colleague&#x27;s trial" in requester.get(url).text
    requester.post(url, {"action": "count"})
    requester.post(url, {"action": "bar"})
    assert "no more work for you" in page.answer().text
    assert study.answers.counted().count() == 3


def test_a_workers_agreement_and_bias(study, later):
    batch = create_batch(study, channel="link")
    workers = [work(batch, later, q4=q4) for q4 in (2, 3, 4)]
    q4 = profile_of(study, workers[2]).agreements[3]
    assert (q4.n_items, q4.share, q4.others, q4.bias) == (3, 0.5, 1, 1.5)


def test_a_decision_overrides_the_consensus_until_it_is_withdrawn(project, later, requester):
    study = make_study(project, n_dialogs=1)
    batch = create_batch(study, channel="link")
    for q5 in (7, 6):
        work(batch, later, q5=q5)
    disputes = f"/p/{project.slug}/studies/{study.pk}/disputes/"
    url = f"{disputes}{study.items.get().pk}/"
    assert url in requester.get(disputes).text

    def outcome(name):
        return tuple(consensus_of(study)[name].loc[0, ["label", "is_decided"]])

    assert "valid choice" in requester.post(url, {"answer-q5": 9}).text
    requester.post(url, {"answer-q5": 2, "note": "It hung up."})
    assert [outcome(name) for name in ("q5", "task_success", "q4")] == [
        (2, True),
        (0, True),
        (3, False),
    ]
    assert url not in requester.get(disputes).text
    assert url in requester.get(f"{disputes}?decided").text
    requester.post(url, {"answer-q5": ""})
    assert outcome("task_success") == (1, False)
    assert "It hung up." in requester.get(url).text


def test_a_requester_writes_and_retires_a_check(study, requester):
    outside(study, 10)
    checks = f"/p/{study.project.slug}/studies/{study.pk}/checks/"
    assert "no dialog “nope”" in requester.get(f"{checks}new/?item=nope").text
    assert "A check on known-10" in requester.get(f"{checks}new/").text
    url, form = f"{checks}new/?item=known-10", {"kind": "gold", "tolerance": 1}
    assert "at least one question" in requester.post(url, form).text
    assert "Very good" in requester.post(url, form | {"answer-q4": 5}, follow=True).text
    assert study.checks.get().expected == {"q4": 5}
    retire = {"action": f"retire:{study.checks.get().pk}"}
    assert "No checks yet" in requester.post(checks, retire, follow=True).text
