from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.hits.sandbox.helpers import question


def test_without_the_key_nothing_shows(client, publish, person, settings):
    hit_id = publish()
    pages = ["", "earnings/", "qualifications/"]
    pages += [f"hits/{hit_id}/{action}" for action in ("", "accept/", "return/")]
    for path in pages:
        for query in ("worker=ALICE", "worker=ALICE&key=wrong", "key="):
            for send in (client.get, client.post):
                reply = send(f"/sandbox/{path}?{query}")
                assert reply.status_code == 403
                assert "Rate a call" not in reply.text
    receipt = person().submit(person().accept(hit_id))
    assert settings.SANDBOX_WORKER_KEY not in receipt.text


def test_the_question_gets_its_own_query_and_the_marketplaces(publish, person):
    hit_id, alice = publish(), person()
    own = {"batch": "7", "x": "y", "hitId": hit_id}
    preview = alice.get(f"hits/{hit_id}/")
    assert alice.frame(preview) == own | {"assignmentId": "ASSIGNMENT_ID_NOT_AVAILABLE"}
    assert preview["Referrer-Policy"] == "no-referrer"
    assert not preview.cookies
    assert alice.get(f"hits/{hit_id}/accept/").status_code == 302
    assert "In progress" not in alice.get().text
    assert alice.frame(alice.post(f"hits/{hit_id}/accept/")) == own | {
        "assignmentId": alice.accept(hit_id),
        "workerId": "ALICE",
        "turkSubmitTo": "http://testserver/sandbox",
    }
    assert "In progress" in alice.get().text


def test_a_preview_or_a_lone_assignment_id_is_refused(client, mturk, publish, person):
    hit_id = publish()
    assert "Accept the HIT" in person().submit("ASSIGNMENT_ID_NOT_AVAILABLE").text
    form = {"assignmentId": person().accept(hit_id), "hitId": hit_id}
    assert client.post("/sandbox/mturk/externalSubmit", form).status_code == 400
    assert mturk.list_assignments_for_hit(HITId=hit_id)["Assignments"] == []


def test_a_late_worker_cannot_submit_for_the_one_who_took_their_place(publish, person, wait):
    hit_id = publish()
    assignment_id = person().accept(hit_id)
    wait(601)
    assert person("ABOB").accept(hit_id) == assignment_id
    assert "not yours any more" in person().submit(assignment_id).text
    assert person("ABOB").submit(assignment_id).status_code == 200


def test_a_worker_does_each_hit_once_and_is_moved_on_from_a_full_one(publish, person):
    first, second = publish(), publish(MaxAssignments=2)
    person().do(first)
    assert person().accept(first) is None
    bob = person("ABOB")
    assert bob.frame(bob.post(f"hits/{first}/accept/"))["hitId"] == second
    assert "1 HIT<" in person().get().text
    assert "No HIT matches" in person().get(search="trains").text


def test_a_bad_worker_id_gets_a_message(person):
    assert "A worker id starts with A" in person("bob smith").get().text
    assert "<code>ALICE</code>" in person(" alice ").get().text


def test_earnings_add_up(mturk, publish, person):
    good, bad, _ = (person().do(publish(Reward=reward)) for reward in ("0.50", "0.30", "0.07"))
    mturk.approve_assignment(AssignmentId=good)
    mturk.reject_assignment(AssignmentId=bad, RequesterFeedback="Too quick")
    for amount in ("1.00", "0.25"):
        mturk.send_bonus(WorkerId="ALICE", AssignmentId=good, BonusAmount=amount, Reason="Thanks")
    text = person().get("earnings/").text
    assert "in play money</dt><dd>$1.75<" in text
    assert "Awaiting review</dt><dd>$0.07<" in text
    assert "Too quick" in text


@pytest.fixture
def question_site():
    """A requester's page on another origin, which hands its form to `turkSubmitTo`."""
    referrers = []

    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            referrers.append(self.headers["Referer"])
            query = dict(parse_qsl(urlsplit(self.path).query))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(
                f"""<form method="post" action="{query.get("turkSubmitTo")}/mturk/externalSubmit">
                <input name="assignmentId" value="{query.get("assignmentId")}">
                <button name="q1" value="4">Send</button></form>""".encode()
            )

    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", referrers
        server.shutdown()


def test_a_person_works_in_a_cross_origin_frame(
    mturk, publish, question_site, live_server, settings, page
):
    url, referrers = question_site
    hit_ids = [publish(Question=question(url)) for _ in range(2)]
    page.goto(f"{live_server.url}/sandbox/?key={settings.SANDBOX_WORKER_KEY}")
    page.get_by_role("button", name="Start working").click()
    page.get_by_role("link", name="Preview").click()
    page.get_by_role("button", name="Accept").click()
    page.get_by_role("timer").wait_for()
    page.frame_locator("iframe").get_by_role("button", name="Send").click()
    page.get_by_role("button", name="Accept the next HIT").click()
    page.get_by_role("button", name="Return").click()
    page.get_by_role("link", name="Earnings").click()
    page.get_by_role("cell", name="Submitted", exact=True).wait_for()
    found = [mturk.list_assignments_for_hit(HITId=each)["NumResults"] for each in hit_ids]
    assert found == [1, 0]
    assert set(referrers) == {None}
    assert page.context.cookies() == []
