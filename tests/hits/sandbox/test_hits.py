import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from botocore.exceptions import ClientError
from django.db import connection
from django.utils import timezone

from tests.hits.sandbox.helpers import DAY, TERMS, question, refused


@pytest.fixture
def state(mturk):
    """A HIT's status, and its places: available, pending and completed."""

    def read(hit_id):
        hit = mturk.get_hit(HITId=hit_id)["HIT"]
        kinds = ("Available", "Pending", "Completed")
        return hit["HITStatus"], *(hit[f"NumberOfAssignments{kind}"] for kind in kinds)

    return read


def test_a_hit_comes_back_as_it_was_made(mturk):
    type_id = mturk.create_hit_type(**TERMS)["HITTypeId"]
    assert mturk.create_hit_type(**TERMS | {"Reward": "0.5"})["HITTypeId"] == type_id
    assert mturk.create_hit_type(**TERMS | {"Reward": "0.6"})["HITTypeId"] != type_id
    made = mturk.create_hit_with_hit_type(
        HITTypeId=type_id, LifetimeInSeconds=DAY, Question=question(), RequesterAnnotation="b7"
    )["HIT"]
    assert mturk.get_hit(HITId=made["HITId"])["HIT"] == made
    assert re.fullmatch("3[A-Z0-9]{29}", made["HITId"])
    assert made.items() >= (TERMS | {"Question": question(), "RequesterAnnotation": "b7"}).items()
    assert (made["MaxAssignments"], made["AutoApprovalDelayInSeconds"]) == (1, 30 * DAY)
    assert made["Expiration"] - made["CreationTime"] == timedelta(days=1)


def test_a_hit_goes_through_its_states(mturk, publish, person, state):
    hit_id, alice = publish(), person()
    assert state(hit_id) == ("Assignable", 1, 0, 0)
    first_id = alice.accept(hit_id)
    assert state(hit_id) == ("Unassignable", 0, 1, 0)
    assert mturk.list_assignments_for_hit(HITId=hit_id)["Assignments"] == []
    with refused("InvalidHITState", "currently in the state 'Unassignable'"):
        mturk.delete_hit(HITId=hit_id)
    alice.post(f"hits/{hit_id}/return/")
    assert state(hit_id) == ("Assignable", 1, 0, 0)
    assert person("ABOB").do(hit_id) == first_id
    assert state(hit_id) == ("Reviewable", 0, 0, 0)
    with refused("InvalidHITState", "Approve or reject"):
        mturk.delete_hit(HITId=hit_id)
    mturk.update_hit_review_status(HITId=hit_id)
    assert mturk.list_reviewable_hits()["HITs"] == []
    assert mturk.list_reviewable_hits(Status="Reviewing")["NumResults"] == 1
    mturk.update_hit_review_status(HITId=hit_id, Revert=True)
    mturk.reject_assignment(AssignmentId=first_id, RequesterFeedback="Empty")
    assert state(hit_id) == ("Reviewable", 0, 0, 1)
    mturk.delete_hit(HITId=hit_id)
    assert mturk.list_hits()["HITs"] == []
    with refused("InvalidHITState", "'Disposed'"):
        mturk.delete_hit(HITId=hit_id)
    with refused("HITDoesNotExist", f"Hit {hit_id} does not exist. (1"):
        mturk.list_assignments_for_hit(HITId=hit_id)
    with refused("AssignmentDoesNotExist"):
        mturk.approve_assignment(AssignmentId=first_id, OverrideRejection=True)


def test_expiring_stops_arrivals_but_not_work_in_hand(mturk, publish, person, state, balance):
    hit_id = publish(MaxAssignments=3)
    assignment_id = person().accept(hit_id)
    mturk.update_expiration_for_hit(HITId=hit_id, ExpireAt=0)
    with refused("DuplicateCall", "has already been processed"):
        mturk.update_expiration_for_hit(HITId=hit_id, ExpireAt=datetime(1970, 1, 1, tzinfo=UTC))
    assert state(hit_id) == ("Unassignable", 2, 1, 0)
    assert balance() == ("9999.40", "0.60")
    assert person("ABOB").accept(hit_id) is None
    assert person().submit(assignment_id).status_code == 200
    assert state(hit_id) == ("Reviewable", 2, 0, 0)
    mturk.update_expiration_for_hit(HITId=hit_id, ExpireAt=timezone.now() + timedelta(days=2))
    assert state(hit_id) == ("Assignable", 2, 0, 0)
    assert balance() == ("9998.20", "1.80")


def test_time_frees_places_then_expires_then_disposes(mturk, publish, person, state, wait, balance):
    hit_id = publish()
    assignment_id = person().accept(hit_id)
    wait(601)
    assert person().submit(assignment_id).status_code == 400
    assert state(hit_id) == ("Assignable", 1, 0, 0)
    wait(DAY)
    assert state(hit_id) == ("Reviewable", 1, 0, 0)
    assert balance() == ("10000.00", "0.00")
    wait(120 * DAY)
    assert state(hit_id)[0] == "Disposed"
    assert mturk.list_hits()["HITs"] == []


def test_a_small_hit_grows_to_nine_and_no_further(mturk, publish, state):
    def grow(hit_id, by, **token):
        mturk.create_additional_assignments_for_hit(
            HITId=hit_id, NumberOfAdditionalAssignments=by, **token
        )

    small, large = publish(MaxAssignments=3), publish(MaxAssignments=10)
    grow(small, 6, UniqueRequestToken="t")
    with refused("DuplicateCall"):
        grow(small, 6, UniqueRequestToken="t")
    with refused("InvalidMaximumAssignmentsIncrease"):
        grow(small, 1)
    grow(large, 5)
    assert (state(small)[1], state(large)[1]) == (9, 15)


def test_a_request_token_is_remembered_for_a_day(publish, wait):
    hit_id = publish(UniqueRequestToken="t")
    wait(DAY - 60)
    with refused("HitAlreadyExists", f'The HIT with ID "{hit_id}" already exists.'):
        publish(UniqueRequestToken="t")
    wait(60)
    assert publish(UniqueRequestToken="t") != hit_id


def test_fees_are_held_with_the_rewards(publish, balance):
    masters = [{"QualificationTypeId": "2ARFPLSP75KLA8M8DH1HTEQVJT3SY6", "Comparator": "Exists"}]
    total = Decimal(0)
    for cost, terms in [
        ("5.40", {"MaxAssignments": 9}),
        ("7.00", {"MaxAssignments": 10}),
        ("0.02", {"Reward": "0.01"}),
        ("0.14", {"Reward": "0.11"}),
        ("1.25", {"Reward": "1.00", "QualificationRequirements": masters}),
    ]:
        publish(**terms)
        total += Decimal(cost)
        assert balance() == (str(10_000 - total), str(total))


def test_running_dry_refuses_the_hit_and_keeps_its_token_free(mturk, publish, settings):
    settings.SANDBOX_FUNDS = 1
    publish()
    with refused("InsufficientFunds", "insufficient funds"):
        publish(UniqueRequestToken="t")
    with refused("InsufficientFunds"):
        publish(Reward="999999999", MaxAssignments=10**9)
    settings.SANDBOX_FUNDS = 2
    publish(UniqueRequestToken="t")
    assert mturk.list_hits()["NumResults"] == 2


def test_simultaneous_arrivals_never_exceed_the_places(publish, person, state):
    def arrive(n):
        try:
            return person(f"A{n}").accept(hit_id)
        finally:
            connection.close()

    hit_id = publish(MaxAssignments=3)
    with ThreadPoolExecutor(8) as pool:
        taken = [each for each in pool.map(arrive, range(16)) if each]
    assert len(set(taken)) == len(taken) == 3
    assert state(hit_id) == ("Unassignable", 0, 3, 0)


def test_whatever_happens_only_approved_work_is_paid_for(mturk, publish, person, wait, balance):
    rng = random.Random(7)
    hit_ids = [publish(MaxAssignments=4, LifetimeInSeconds=life) for life in (900, 1500, DAY)]
    submitted = []
    for _ in range(50):
        worker, hit_id = person(f"A{rng.randrange(8)}"), rng.choice(hit_ids)
        step = rng.choice(["submit", "submit", "accept", "return", "wait", "approve", "reject"])
        if step == "wait":
            wait(301)
        elif step == "return":
            worker.post(f"hits/{hit_id}/return/")
        elif step in ("accept", "submit"):
            assignment_id = worker.accept(hit_id)
            if assignment_id and step == "submit":
                worker.submit(assignment_id)
                submitted.append(assignment_id)
        elif submitted:
            with suppress(ClientError):
                decide = getattr(mturk, f"{step}_assignment")
                decide(AssignmentId=rng.choice(submitted), RequesterFeedback="Seen")
    wait(31 * DAY)
    statuses = [
        mturk.get_assignment(AssignmentId=each)["Assignment"]["AssignmentStatus"]
        for each in submitted
    ]
    assert set(statuses) == {"Approved", "Rejected"}
    assert balance() == (str(10_000 - Decimal("0.60") * statuses.count("Approved")), "0.00")
