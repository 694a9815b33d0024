from decimal import Decimal

from hits.batches.lifecycle import create_batch
from hits.models import Assignment, Batch, Consent
from hits.quality.standings import set_standing
from tests.hits.crowds import Page, accept, published, start
from tests.hits.quality.helpers import check

WRONG = {"q1": 1, "q2": 1, "q3": 1, "q4": 1, "q5": 1}


def test_consent_is_recorded_by_version_and_a_new_wording_asks_again(study):
    batch = create_batch(study, channel="link", quality={"consent": "We keep <your> answers."})
    form = start(batch)
    assert "We keep &lt;your&gt; answers." in form.text
    assert "You are not taking part" in form.send(decline=1).text
    assert not Consent.objects.exists() and not Assignment.objects.exists()

    item = form.send(agree=1).send()
    Batch.objects.update(quality={"consent": "We publish your answers."})
    second = item.answer()
    assert "Version 2" in second.text
    assert "Version 2" in form.send(agree=1).text  # The old page agrees to nothing new.
    assert second.send(agree=1).send().is_item
    assert [c.form.version for c in Consent.objects.order_by("pk")] == [1, 2]


def test_examples_practice_and_test_come_once_and_count_nowhere(study):
    check(study, "test", 30, explanation="Never shown")
    check(study, "practice", 20, explanation="The bus was found.")
    check(study, "example", 10, explanation="A smooth call.")
    overview = start(create_batch(study, channel="link"))
    assert "1 worked example" in overview.text

    example = overview.send()
    assert (example.stop_number, example.checked["q5"]) == (10, 7)
    assert "A smooth call." in example.text
    practice = example.send()
    assert (practice.stop_number, practice.checked) == (20, {})
    assert (
        "The bus was found." not in Page(f"{practice.url}?feedback={practice.hidden['_step']}").text
    )
    assert practice.send(q1=4).reply.status_code == 400

    feedback = practice.answer(q2=1, q4=4)
    for words in ("Not “Entirely unsuccessful”", "“Good” is close enough", "The bus was found."):
        assert words in feedback.text
    assert practice.answer().text == feedback.text  # Sent twice, it does not answer the test.
    test = feedback.send()
    assert test.stop_number == 30
    ready = test.answer()
    assert "Never shown" not in Page(f"{test.url}?feedback={test.hidden['_step']}").text
    assert sorted(ready.send().answer_all()[1]) == [0, 1, 2]
    assert study.answers.count() == 3


def test_failing_the_test_gives_no_work_until_a_person_allows_it(study):
    check(study, "test", 30)
    failed = start(create_batch(study, channel="link")).send().answer(**WRONG)
    assert "no more work for you" in failed.text
    assert not Assignment.objects.exists()
    standing = study.standings.get()
    assert "with 0 of 1" in standing.note
    set_standing(study, standing.worker_id, is_barred=False, by=None)
    assert Page(failed.url).send().is_item


def test_the_same_steps_lead_into_a_marketplace_hit(study, market):
    check(study, "test", 30)
    batch = published(study, reward=Decimal("0.50"), quality={"consent": "Terms."})
    hit = batch.hits.first()
    item = accept(hit, "ANN").send(agree=1).send().answer()
    assert item.stop_number < 3
    assert "Hand in the HIT" in item.answer().text
    assert "Please return" in accept(hit, "ABE").send(agree=1).send().answer(**WRONG).text
