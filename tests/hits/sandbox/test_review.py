from datetime import timedelta
from xml.etree.ElementTree import fromstring

from hypothesis import given
from hypothesis import strategies as st

from hits.sandbox.documents import NOT_IN_XML, write_answers
from tests.hits.sandbox.helpers import DAY, SCHEMAS, refused


def read_answers(xml):
    root = fromstring(xml)
    assert root.tag == f"{{{SCHEMAS}2005-10-01/QuestionFormAnswers.xsd}}QuestionFormAnswers"
    return {name.text or "": value.text or "" for name, value in root}


@given(st.text())
def test_any_answer_makes_ascii_xml_that_reads_back(text):
    xml = write_answers([("note", text)])
    assert xml.isascii()
    assert read_answers(xml) == {"note": NOT_IN_XML.sub("\ufffd", text)}


def test_a_submitted_form_becomes_the_answer(mturk, publish, person):
    hit_id = publish()
    assignment_id = person().do(hit_id, note="<b>é & 😀", boxes=["a", "b", "c"], hitId=hit_id)
    assert person().submit(assignment_id, note="Sent twice").status_code == 200
    [assignment] = mturk.list_assignments_for_hit(HITId=hit_id)["Assignments"]
    answers = read_answers(assignment["Answer"])
    assert answers == {"workerId": "ALICE", "note": "<b>é & 😀", "boxes": "a|b|c"}
    assert (assignment["WorkerId"], assignment["AssignmentStatus"]) == ("ALICE", "Submitted")
    assert assignment["AutoApprovalTime"] - assignment["SubmitTime"] == timedelta(days=30)


def test_work_is_decided_once_and_only_after_it_is_submitted(mturk, publish, person, balance):
    hit_id = publish()
    assignment_id = person().accept(hit_id)
    with refused("InvalidAssignmentState", "status of: null"):
        mturk.approve_assignment(AssignmentId=assignment_id)
    person().submit(assignment_id)
    for feedback in ("", "x" * 1025, "\x07"):
        with refused("ParameterValidationError", "RequesterFeedback"):
            mturk.reject_assignment(AssignmentId=assignment_id, RequesterFeedback=feedback)
    mturk.approve_assignment(AssignmentId=assignment_id)
    with refused("InvalidAssignmentState", "status of: Submitted"):
        mturk.approve_assignment(AssignmentId=assignment_id, OverrideRejection=True)
    with refused("InvalidAssignmentState", "status of: Submitted"):
        mturk.reject_assignment(AssignmentId=assignment_id, RequesterFeedback="No")
    with refused("AssignmentDoesNotExist", "does not exist"):
        mturk.get_assignment(AssignmentId="3NONE")
    assert balance() == ("9999.40", "0.00")
    for status, expected in (("Approved", 1), ("Submitted", 0)):
        found = mturk.list_assignments_for_hit(HITId=hit_id, AssignmentStatuses=[status])
        assert found["NumResults"] == expected


def test_a_rejection_is_free_and_can_be_undone_for_30_days(mturk, publish, person, wait, balance):
    early, late = (person().do(publish()) for _ in range(2))
    for assignment_id in (early, late):
        mturk.reject_assignment(AssignmentId=assignment_id, RequesterFeedback="Rushed")
    assert balance() == ("10000.00", "0.00")
    with refused("InvalidAssignmentState"):
        mturk.approve_assignment(AssignmentId=early)
    mturk.approve_assignment(AssignmentId=early, OverrideRejection=True)
    wait(30 * DAY + 1)
    with refused("InvalidAssignmentState", "30 days"):
        mturk.approve_assignment(AssignmentId=late, OverrideRejection=True)
    assert balance() == ("9999.40", "0.00")


def test_work_is_approved_by_itself_after_the_delay(mturk, publish, person, wait):
    def read(assignment_id):
        return mturk.get_assignment(AssignmentId=assignment_id)["Assignment"]

    at_once, later = (person().do(publish(AutoApprovalDelayInSeconds=s)) for s in (0, 3600))
    assert read(at_once)["AssignmentStatus"] == "Approved"
    assert read(later)["AssignmentStatus"] == "Submitted"
    wait(7200)
    assert read(later)["ApprovalTime"] - read(later)["SubmitTime"] == timedelta(hours=1)


def test_bonuses_cost_a_fee_and_their_tokens_last_a_day(mturk, publish, person, wait, balance):
    hit_id = publish(MaxAssignments=10)
    assignment_id = person().do(hit_id)
    mturk.update_expiration_for_hit(HITId=hit_id, ExpireAt=0)
    bonus = {"WorkerId": "ALICE", "AssignmentId": assignment_id, "BonusAmount": "1.00"}
    bonus["Reason"] = "Careful work"
    mturk.send_bonus(**bonus, UniqueRequestToken="t")
    with refused("DuplicateCall", 'The idempotency token "t" has already been processed.'):
        mturk.send_bonus(**bonus, UniqueRequestToken="t")
    with refused("AssignmentDoesNotExist"):
        mturk.send_bonus(**bonus | {"WorkerId": "ABOB"})
    with refused("InsufficientFunds"):
        mturk.send_bonus(**bonus | {"BonusAmount": "9000"})
    assert balance() == ("9998.10", "0.70")
    [paid] = mturk.list_bonus_payments(HITId=hit_id)["BonusPayments"]
    assert paid.items() > bonus.items()
    wait(DAY)
    mturk.send_bonus(**bonus, UniqueRequestToken="t")
    assert mturk.list_bonus_payments(AssignmentId=assignment_id)["NumResults"] == 2
    wait(183 * DAY)
    with refused("InvalidAssignmentState", "six months"):
        mturk.send_bonus(**bonus)


def test_only_workers_who_were_reviewed_get_messages(mturk, publish, person):
    mturk.approve_assignment(AssignmentId=person().do(publish()))
    reply = mturk.notify_workers(Subject="More", MessageText="<Soon>", WorkerIds=["ALICE", "ABOB"])
    [failure] = reply["NotifyWorkersFailureStatuses"]
    assert (failure["WorkerId"], failure["NotifyWorkersFailureCode"]) == ("ABOB", "HardFailure")
    assert "&lt;Soon&gt;" in person().get("earnings/").text
    assert "Soon" not in person("ABOB").get("earnings/").text
