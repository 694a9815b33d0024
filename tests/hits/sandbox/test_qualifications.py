import pytest

from hits.sandbox.requirements import LOCALE, MASTERS, NUMBER_APPROVED, PERCENT_APPROVED
from tests.hits.sandbox.helpers import refused

PASSED = {"Name": "Passed", "Description": "Passed our test", "QualificationTypeStatus": "Active"}


def need(type_id, comparator, **rest):
    return {"QualificationTypeId": type_id, "Comparator": comparator, **rest}


@pytest.fixture
def type_id(mturk):
    return mturk.create_qualification_type(**PASSED)["QualificationType"]["QualificationTypeId"]


def test_a_type_keeps_its_name_until_it_is_deleted(mturk, publish, type_id):
    with refused("QualificationTypeAlreadyExists", "already created a QualificationType with"):
        mturk.create_qualification_type(**PASSED)
    [found] = mturk.list_qualification_types(MustBeRequestable=False, Query="passed")[
        "QualificationTypes"
    ]
    assert found == mturk.get_qualification_type(QualificationTypeId=type_id)["QualificationType"]
    mturk.update_qualification_type(QualificationTypeId=type_id, QualificationTypeStatus="Inactive")
    with refused("InvalidQualificationTypeState"):
        publish(QualificationRequirements=[need(type_id, "Exists")])
    mturk.delete_qualification_type(QualificationTypeId=type_id)
    with refused("QualificationTypeDoesNotExist"):
        publish(QualificationRequirements=[need(type_id, "Exists")])
    mturk.create_qualification_type(**PASSED)


def test_a_grant_excludes_a_worker_until_it_is_revoked(mturk, publish, person, type_id):
    hit_id = publish(QualificationRequirements=[need(type_id, "DoesNotExist")])
    grant = {"QualificationTypeId": type_id, "WorkerId": "ALICE"}
    with refused("QualificationDoesNotExist"):
        mturk.get_qualification_score(**grant)
    mturk.associate_qualification_with_worker(**grant, IntegerValue=0, SendNotification=False)
    held = mturk.list_workers_with_qualification_type(QualificationTypeId=type_id)["Qualifications"]
    assert held == [mturk.get_qualification_score(**grant)["Qualification"]]
    assert person().accept(hit_id) is None
    assert "Needs: Passed has not been granted" in person().get().text
    assert "Passed our test" in person().get("qualifications/").text
    assert "granted" not in person().get("earnings/").text
    mturk.disassociate_qualification_from_worker(**grant)
    assert person().accept(hit_id)


def test_every_comparator_compares(mturk, publish, person, type_id):
    mturk.associate_qualification_with_worker(
        QualificationTypeId=type_id, WorkerId="ALICE", IntegerValue=5
    )
    for comparator, met, unmet in [
        ("LessThan", [6], [5]),
        ("LessThanOrEqualTo", [5], [4]),
        ("GreaterThan", [4], [5]),
        ("GreaterThanOrEqualTo", [5], [6]),
        ("EqualTo", [5], [4]),
        ("NotEqualTo", [4], [5]),
        ("In", [4, 5], [4, 6]),
        ("NotIn", [4, 6], [4, 5]),
    ]:
        yes, no = (
            publish(QualificationRequirements=[need(type_id, comparator, IntegerValues=values)])
            for values in (met, unmet)
        )
        assert not person("ABOB").accept(yes), comparator
        assert person().accept(yes) and not person().accept(no), comparator


def test_a_worker_chooses_their_location_and_experience(publish, person):
    hit_id = publish(
        QualificationRequirements=[
            need(LOCALE, "In", LocaleValues=[{"Country": "US"}, {"Country": "CA"}]),
            need(NUMBER_APPROVED, "GreaterThanOrEqualTo", IntegerValues=[100]),
            need(PERCENT_APPROVED, "GreaterThanOrEqualTo", IntegerValues=[95]),
            need(MASTERS[0], "Exists"),
        ]
    )
    profile = {"locale": "us-pa", "n_approved_elsewhere": 100, "is_master": "on"}
    for change in ({"locale": "GB"}, {"n_approved_elsewhere": 99}, {"is_master": ""}):
        person().post("qualifications/", profile | change)
        assert person().accept(hit_id) is None
    assert (
        "two letters, like GB, or a state" in person().post("qualifications/", {"locale": "x"}).text
    )
    person().post("qualifications/", profile)
    assert person().accept(hit_id)


def test_a_requirement_guards_what_it_says(publish, person, type_id):
    for guarded, is_listed, has_preview in [
        ("Accept", True, True),
        ("PreviewAndAccept", True, False),
        ("DiscoverPreviewAndAccept", False, False),
    ]:
        requirement = need(type_id, "Exists", ActionsGuarded=guarded)
        hit_id = publish(Title=f"[{guarded}]", QualificationRequirements=[requirement])
        assert (f"[{guarded}]" in person().get().text) == is_listed
        assert bool(person().frame(person().get(f"hits/{hit_id}/"))) == has_preview


def test_a_requirement_that_makes_no_sense_is_refused(publish, type_id):
    for requirements in [
        [need(type_id, "Exists")] * 11,
        [need(type_id, "Like", IntegerValues=[1])],
        [need(type_id, "EqualTo")],
        [need(type_id, "Exists", IntegerValues=[1])],
        [need(type_id, "In", IntegerValues=list(range(16)))],
        [need(type_id, "LessThan", LocaleValues=[{"Country": "US"}])],
        [need(LOCALE, "LessThan", LocaleValues=[{"Country": "US"}])],
        [need(LOCALE, "In", LocaleValues=[{"Country": "US"}] * 31)],
        [need(type_id, "Exists", ActionsGuarded="Accept", RequiredToPreview=True)],
    ]:
        with refused("ParameterValidationError", "QualificationRequirements"):
            publish(QualificationRequirements=requirements)
