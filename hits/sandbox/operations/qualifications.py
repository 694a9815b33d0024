"""The requester's own qualification types, who holds them, and what a HIT may require."""

from typing import Annotated, Any, Literal, NotRequired

from django.db.models import Q
from django.utils import timezone
from pydantic import Field
from typing_extensions import TypedDict  # pydantic cannot read the one in Python 3.11.

from hits.sandbox.errors import ParameterError, RequestError
from hits.sandbox.models import Message, Qualification, QualificationType
from hits.sandbox.operations.protocol import (
    DescriptionText,
    Id,
    Int32,
    KeywordText,
    Reply,
    Text,
    WorkerCode,
    operation,
    page,
    present,
)
from hits.sandbox.requirements import LOCALE, ORDERINGS, SYSTEM_NAMES, WORDS

Region = Annotated[str, Field(pattern="^[A-Z]{2}$")]
TypeStatus = Literal["Active", "Inactive"]


class Locale(TypedDict):
    Country: Region
    Subdivision: NotRequired[Region]


class Requirement(TypedDict):
    QualificationTypeId: Id
    Comparator: str
    IntegerValues: NotRequired[Annotated[list[Int32], Field(max_length=15)]]
    LocaleValues: NotRequired[Annotated[list[Locale], Field(max_length=30)]]
    RequiredToPreview: NotRequired[bool]
    ActionsGuarded: NotRequired[Literal["Accept", "PreviewAndAccept", "DiscoverPreviewAndAccept"]]


Requirements = Annotated[list[Requirement], Field(max_length=10)]


def check_requirement(requirement: Requirement) -> None:
    code = requirement["QualificationTypeId"]
    if code not in SYSTEM_NAMES and _find_type(code).status != "Active":
        raise RequestError(
            "InvalidQualificationTypeState", f"QualificationType {code} is inactive."
        )
    if problem := _problem_with(requirement):
        raise ParameterError("QualificationRequirements", problem)


def _problem_with(requirement: Requirement) -> str | None:
    comparator = requirement["Comparator"]
    integers, locales = requirement.get("IntegerValues", []), requirement.get("LocaleValues", [])
    is_locale = requirement["QualificationTypeId"] == LOCALE
    n_values = len(integers) + len(locales)
    if comparator not in WORDS:
        return f"Comparator must be one of {', '.join(WORDS)}"
    if "ActionsGuarded" in requirement and "RequiredToPreview" in requirement:
        return "ActionsGuarded cannot be combined with RequiredToPreview"
    if is_locale and (integers or comparator in ORDERINGS):
        return "A locale is compared with LocaleValues, and has no order"
    if locales and not is_locale:
        return "LocaleValues belong to the locale qualification alone"
    if any("Subdivision" in locale and locale["Country"] != "US" for locale in locales):
        return "Only the US has subdivisions"
    if comparator in ("Exists", "DoesNotExist"):
        return f"{comparator} takes no value" if n_values else None
    if comparator in ("In", "NotIn"):
        return None if n_values else f"{comparator} takes at least one value"
    return None if n_values == 1 else f"{comparator} takes one value"


@operation("CreateQualificationType")
def create_qualification_type(
    *,
    Name: Annotated[Text, Field(min_length=1, max_length=255)],
    Description: DescriptionText,
    QualificationTypeStatus: TypeStatus,
    Keywords: KeywordText = "",
) -> Reply:
    if QualificationType.objects.filter(name=Name, is_deleted=False).exists():
        message = "You have already created a QualificationType with this name."
        raise RequestError("QualificationTypeAlreadyExists", message)
    created = QualificationType.objects.create(
        name=Name,
        description=Description,
        keywords=Keywords,
        status=QualificationTypeStatus,
        created_at=timezone.now(),
    )
    return {"QualificationType": _describe_type(created)}


@operation("GetQualificationType")
def get_qualification_type(*, QualificationTypeId: Id) -> Reply:
    return {"QualificationType": _describe_type(_find_type(QualificationTypeId))}


@operation("UpdateQualificationType")
def update_qualification_type(
    *,
    QualificationTypeId: Id,
    Description: DescriptionText | None = None,
    QualificationTypeStatus: TypeStatus | None = None,
) -> Reply:
    found = _find_type(QualificationTypeId)
    found.description = Description or found.description
    found.status = QualificationTypeStatus or found.status
    found.save()
    return {"QualificationType": _describe_type(found)}


@operation("DeleteQualificationType")
def delete_qualification_type(*, QualificationTypeId: Id) -> None:
    found = _find_type(QualificationTypeId)
    found.is_deleted = True
    found.save()


@operation("ListQualificationTypes")
def list_qualification_types(
    *, MustBeRequestable: bool, MustBeOwnedByCaller: bool = False, Query: Text = "", **paging: Any
) -> Reply:
    # There is one requester, who owns every type, and workers cannot request any.
    matches = Q(name__icontains=Query) | Q(description__icontains=Query)
    types = QualificationType.objects.filter(
        matches | Q(keywords__icontains=Query), is_deleted=False
    )
    return page(
        "QualificationTypes", types.none() if MustBeRequestable else types, _describe_type, paging
    )


@operation("AssociateQualificationWithWorker")
def associate_qualification(
    *,
    QualificationTypeId: Id,
    WorkerId: WorkerCode,
    IntegerValue: Int32 = 1,
    SendNotification: bool = True,
) -> None:
    found, now = _find_type(QualificationTypeId), timezone.now()
    grant = {"value": IntegerValue, "status": "Granted", "granted_at": now}
    found.grants.update_or_create(worker_id=WorkerId, defaults=grant)
    if SendNotification:
        subject, text = "You were granted a qualification", f"{found.name}: {IntegerValue}"
        Message.objects.create(worker_id=WorkerId, subject=subject, text=text, sent_at=now)


@operation("DisassociateQualificationFromWorker")
def disassociate_qualification(
    *, QualificationTypeId: Id, WorkerId: WorkerCode, Reason: Text = ""
) -> None:
    grant = _find_grant(QualificationTypeId, WorkerId)
    if grant.status != "Granted":
        message = "This operation can be called with a status of: Granted"
        raise RequestError("InvalidQualificationState", message)
    grant.status = "Revoked"
    grant.save()
    if Reason:
        subject, text = "A qualification was revoked", f"{grant.type.name}: {Reason}"
        Message.objects.create(
            worker_id=WorkerId, subject=subject, text=text, sent_at=timezone.now()
        )


@operation("GetQualificationScore")
def get_qualification_score(*, QualificationTypeId: Id, WorkerId: WorkerCode) -> Reply:
    return {"Qualification": _describe_grant(_find_grant(QualificationTypeId, WorkerId))}


@operation("ListWorkersWithQualificationType")
def list_workers_with_qualification(
    *, QualificationTypeId: Id, Status: Literal["Granted", "Revoked"] = "Granted", **paging: Any
) -> Reply:
    grants = _find_type(QualificationTypeId).grants.filter(status=Status)
    return page("Qualifications", grants, _describe_grant, paging)


def _find_type(code: str) -> QualificationType:
    found = QualificationType.objects.filter(code=code, is_deleted=False).first()
    if found is None:
        message = f"QualificationType {code} does not exist."
        raise RequestError("QualificationTypeDoesNotExist", message)
    return found


def _find_grant(code: str, worker_id: str) -> Qualification:
    grant = _find_type(code).grants.filter(worker_id=worker_id).first()
    if grant is None:
        message = "You requested a Qualification that does not exist."
        raise RequestError("QualificationDoesNotExist", message)
    return grant


def _describe_type(found: QualificationType) -> Reply:
    return present(
        QualificationTypeId=found.code,
        CreationTime=found.created_at,
        Name=found.name,
        Description=found.description,
        Keywords=found.keywords,
        QualificationTypeStatus=found.status,
        IsRequestable=False,
        AutoGranted=False,
    )


def _describe_grant(grant: Qualification) -> Reply:
    return {
        "QualificationTypeId": grant.type.code,
        "WorkerId": grant.worker_id,
        "GrantTime": grant.granted_at,
        "IntegerValue": grant.value,
        "Status": grant.status,
    }
