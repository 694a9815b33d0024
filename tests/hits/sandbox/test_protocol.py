import time
from types import SimpleNamespace

import pytest
from botocore import UNSIGNED

from hits.sandbox import api, signature
from tests.hits.sandbox.helpers import DAY, TERMS, question, refused


def test_only_the_right_keys_get_in(connect):
    for path in ("/sandbox/api/", "/sandbox/api"):
        assert connect(path).get_account_balance()["AvailableBalance"] == "10000.00"
    with refused("InvalidSignatureException"):
        connect(secret_key="wrong").get_account_balance()
    with refused("UnrecognizedClientException"):
        connect(access_key="WRONG").get_account_balance()
    with refused("MissingAuthenticationTokenException"):
        connect(signature_version=UNSIGNED).get_account_balance()


def change_body(request, **_):
    request.body = request.body.replace(b"10", b"11")


def change_operation(request, **_):
    request.headers["X-Amz-Target"] = "MTurkRequesterServiceV20170117.ListReviewableHITs"


@pytest.mark.parametrize("change", [change_body, change_operation])
def test_a_request_changed_after_signing_is_refused(mturk, change):
    mturk.meta.events.register("before-send", change)
    with refused("InvalidSignatureException", "does not match"):
        mturk.list_hits(MaxResults=10)


def test_an_old_signature_is_refused(mturk, monkeypatch):
    monkeypatch.setattr(signature, "time", SimpleNamespace(time=lambda: time.time() + 16 * 60))
    with refused("InvalidSignatureException", "expired"):
        mturk.get_account_balance()


def test_it_throttles_when_told_to(mturk, settings, monkeypatch):
    settings.SANDBOX_CALLS_PER_SECOND = 2
    monkeypatch.setattr(api, "time", SimpleNamespace(time=lambda: 1000.5))
    mturk.list_hits()
    mturk.list_hits()
    with refused("ThrottlingException", "Rate exceeded"):
        mturk.list_hits()
    monkeypatch.setattr(api, "time", SimpleNamespace(time=lambda: 1001.0))
    assert mturk.list_hits()["HITs"] == []


def test_what_is_not_supported_is_refused_by_name(mturk, publish):
    with refused("UnknownOperationException", "CreateWorkerBlock"):
        mturk.create_worker_block(WorkerId="ALICE", Reason="Spam")
    with refused("ParameterValidationError", "HITLayoutId"):
        publish(HITLayoutId="3ABC")


def test_values_past_a_limit_are_refused_and_leave_nothing(connect, balance):
    mturk = connect(parameter_validation=False)
    too_much = {
        "Title": ["", "x" * 129, "a\x00"],
        "Description": ["x" * 2001],
        "Keywords": ["x" * 1001],
        "Reward": [".5", "$1", "0.305", 0.5, "1\n", "9" * 40],
        "LifetimeInSeconds": [29, 365 * DAY + 1, "60"],
        "AssignmentDurationInSeconds": [29, 365 * DAY + 1],
        "AutoApprovalDelayInSeconds": [-1, 30 * DAY + 1],
        "MaxAssignments": [0, 10**9 + 1, True],
        "RequesterAnnotation": ["x" * 256, "é"],
        "UniqueRequestToken": ["", "x" * 65],
        "Question": [
            "",
            "<ExternalQuestion/>",
            '<!DOCTYPE x [<!ENTITY a "b">]><x>&a;</x>',
            question().replace("&amp;", "&"),
            question().replace("<FrameHeight>0</FrameHeight>", ""),
            question("https://example.org/😀"),
            question("https://example.org/" + "é" * 33_000),
            question("http://example.org/"),
            question("http://127.0.0.1.example.org/"),
            question("javascript://127.0.0.1/%0Aalert(1)"),
        ],
    }
    valid = {**TERMS, "LifetimeInSeconds": DAY, "Question": question()}
    for name, values in too_much.items():
        for value in values:
            with refused("ParameterValidationError", f"not valid for the parameter {name}"):
                mturk.create_hit(**valid | {name: value})
    with refused("ParameterValidationError", "Title"):
        mturk.create_hit(LifetimeInSeconds=DAY)
    assert mturk.list_hits()["HITs"] == []
    assert balance() == ("10000.00", "0.00")


def test_values_at_the_limits_pass(mturk, publish, settings):
    settings.SITE_URL = "http://lab.example:8000"
    publish(Title="é" * 128, Description="x" * 2000, Keywords="x" * 1000, Reward="1.")
    publish(LifetimeInSeconds=365 * DAY, AssignmentDurationInSeconds=30, Reward="0")
    for url in ("https://example.org", "http://localhost:1", "http://[::1]/", settings.SITE_URL):
        publish(Question=question(url))
    assert mturk.list_hits()["NumResults"] == 6


def test_every_page_with_rows_has_a_token_and_the_last_is_empty(mturk, publish):
    created = [publish() for _ in range(21)]
    pages = list(mturk.get_paginator("list_hits").paginate())
    assert [page["NumResults"] for page in pages] == [10, 10, 1, 0]
    assert [hit["HITId"] for page in pages for hit in page["HITs"]] == created
    with refused("ParameterValidationError", "MaxResults"):
        mturk.list_hits(MaxResults=101)
    with refused("ParameterValidationError", "NextToken"):
        mturk.list_hits(NextToken="nonsense")
