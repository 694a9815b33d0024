"""Creating, listing, extending, expiring and deleting HITs."""

import hashlib
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal

import orjson
from django.utils import timezone
from pydantic import Field

from hits.sandbox import market
from hits.sandbox.documents import check_question
from hits.sandbox.errors import ParameterError, RequestError
from hits.sandbox.models import Account, Hit, HitType
from hits.sandbox.operations.protocol import (
    DescriptionText,
    Id,
    KeywordText,
    Money,
    Reply,
    Text,
    Token,
    operation,
    page,
    present,
    use_token,
)
from hits.sandbox.operations.qualifications import Requirements, check_requirement
from hits.sandbox.requirements import MASTERS

YEAR_SECONDS = 31_536_000
MONTH_SECONDS = 2_592_000
MAX_PLACES = 1_000_000_000
OF_THE_HIT = (
    "LifetimeInSeconds",
    "Question",
    "MaxAssignments",
    "RequesterAnnotation",
    "UniqueRequestToken",
)

Seconds = Annotated[int, Field(ge=30, le=YEAR_SECONDS)]
Places = Annotated[int, Field(ge=1, le=MAX_PLACES)]


@operation("GetAccountBalance")
def get_account_balance() -> Reply:
    account = Account.objects.first() or Account()
    return {"AvailableBalance": account.available, "OnHoldBalance": account.on_hold}


@operation("CreateHITType")
def create_hit_type(
    *,
    Title: Annotated[Text, Field(min_length=1, max_length=128)],
    Description: DescriptionText,
    Reward: Money,
    AssignmentDurationInSeconds: Seconds,
    Keywords: KeywordText = "",
    AutoApprovalDelayInSeconds: Annotated[int, Field(ge=0, le=MONTH_SECONDS)] = MONTH_SECONDS,
    QualificationRequirements: Requirements | None = None,
) -> Reply:
    for requirement in QualificationRequirements or []:
        check_requirement(requirement)
    fields = {
        "title": Title,
        "description": Description,
        "keywords": Keywords,
        "reward": f"{Decimal(Reward):.2f}",
        "duration_seconds": AssignmentDurationInSeconds,
        "auto_approval_seconds": AutoApprovalDelayInSeconds,
        "requirements": QualificationRequirements or [],
    }
    digest = hashlib.sha256(orjson.dumps(fields, option=orjson.OPT_SORT_KEYS)).hexdigest()
    hit_type, _ = HitType.objects.get_or_create(pk=f"3{digest[:29].upper()}", defaults=fields)
    return {"HITTypeId": hit_type.pk}


@operation("CreateHITWithHITType")
def create_hit_with_hit_type(
    *,
    HITTypeId: Id,
    LifetimeInSeconds: Seconds,
    Question: str,
    MaxAssignments: Places = 1,
    RequesterAnnotation: Annotated[str, Field(max_length=255, pattern=r"^[\t\n\r -~]*$")] = "",
    UniqueRequestToken: Token = None,
) -> Reply:
    check_question(Question)
    hit_type = HitType.objects.filter(pk=HITTypeId).first()
    if hit_type is None:
        raise RequestError("HITTypeDoesNotExist", f"HITType {HITTypeId} does not exist.")
    now = timezone.now()
    hit = Hit(
        hit_type=hit_type,
        question=Question,
        annotation=RequesterAnnotation,
        places=MaxAssignments,
        cost_per_place=market.with_fee(
            hit_type.reward,
            is_large=MaxAssignments >= market.LARGE_HIT_PLACES,
            for_masters=any(
                each["QualificationTypeId"] in MASTERS and each["Comparator"] != "DoesNotExist"
                for each in hit_type.requirements
            ),
        ),
        created_at=now,
        expires_at=now + timedelta(seconds=LifetimeInSeconds),
    )
    use_token("hit", UniqueRequestToken, new_hit=hit.code)
    market.settle(hit)
    return {"HIT": describe_hit(hit)}


@operation("CreateHIT")
def create_hit(**parameters: Any) -> Reply:
    own = {name: parameters.pop(name) for name in OF_THE_HIT if name in parameters}
    return create_hit_with_hit_type(**create_hit_type(**parameters), **own)


@operation("GetHIT")
def get_hit(*, HITId: Id) -> Reply:
    return {"HIT": describe_hit(find_hit(HITId, even_disposed=True))}


@operation("ListHITs")
def list_hits(**paging: Any) -> Reply:
    return page("HITs", Hit.objects.kept().select_related("hit_type"), describe_hit, paging)


@operation("ListReviewableHITs")
def list_reviewable_hits(
    *,
    HITTypeId: Id | None = None,
    Status: Literal["Reviewable", "Reviewing"] = "Reviewable",
    **paging: Any,
) -> Reply:
    hits = Hit.objects.kept().filter(is_open=False, n_pending=0, is_reviewing=Status == "Reviewing")
    if HITTypeId:
        hits = hits.filter(hit_type=HITTypeId)
    return page("HITs", hits.select_related("hit_type"), describe_hit, paging)


@operation("CreateAdditionalAssignmentsForHIT")
def create_additional_assignments(
    *, HITId: Id, NumberOfAdditionalAssignments: Places, UniqueRequestToken: Token = None
) -> None:
    hit = find_hit(HITId)
    use_token("places", UniqueRequestToken)
    limit = MAX_PLACES if hit.places >= market.LARGE_HIT_PLACES else market.LARGE_HIT_PLACES - 1
    hit.places += NumberOfAdditionalAssignments
    if hit.places > limit:
        message = f"This HIT cannot be extended to more than {limit:,} assignments."
        raise RequestError("InvalidMaximumAssignmentsIncrease", message)
    market.settle(hit)


@operation("UpdateExpirationForHIT")
def update_expiration(*, HITId: Id, ExpireAt: float) -> None:
    hit, now = find_hit(HITId), timezone.now()
    if ExpireAt > now.timestamp() + YEAR_SECONDS:
        raise ParameterError("ExpireAt", "A HIT expires within a year")
    asked = datetime.fromtimestamp(max(ExpireAt, 0), UTC)
    use_token("expiry", f"{HITId}{asked.isoformat()}")
    hit.expires_at = asked if asked > now else min(hit.expires_at, now)
    market.settle(hit)


@operation("UpdateHITReviewStatus")
def update_review_status(*, HITId: Id, Revert: bool = False) -> None:
    hit = find_hit(HITId)
    _require_status(hit, "Reviewing" if Revert else "Reviewable")
    hit.is_reviewing = not Revert
    hit.save()


@operation("DeleteHIT")
def delete_hit(*, HITId: Id) -> None:
    hit = find_hit(HITId, even_disposed=True)
    _require_status(hit, "Reviewing", "Reviewable")
    if hit.n_submitted:
        message = "This HIT has submitted assignments. Approve or reject them first."
        raise RequestError("InvalidHITState", message)
    hit.is_deleted = True
    hit.save()
    hit.assignments.update(answer="")


def find_hit(code: str, *, even_disposed: bool = False) -> Hit:
    hit = Hit.objects.select_related("hit_type").filter(code=code).first()
    if hit is None or (hit.status == "Disposed" and not even_disposed):
        raise RequestError("HITDoesNotExist", f"Hit {code} does not exist.")
    return hit


def describe_hit(hit: Hit) -> Reply:
    return present(
        HITId=hit.code,
        HITTypeId=hit.hit_type.pk,
        HITGroupId=hit.hit_type.pk,
        CreationTime=hit.created_at,
        Title=hit.hit_type.title,
        Description=hit.hit_type.description,
        Question=hit.question,
        Keywords=hit.hit_type.keywords,
        HITStatus=hit.status,
        MaxAssignments=hit.places,
        Reward=hit.hit_type.reward,
        AutoApprovalDelayInSeconds=hit.hit_type.auto_approval_seconds,
        Expiration=hit.expires_at,
        AssignmentDurationInSeconds=hit.hit_type.duration_seconds,
        RequesterAnnotation=hit.annotation,
        QualificationRequirements=hit.hit_type.requirements,
        HITReviewStatus="NotReviewed",
        NumberOfAssignmentsPending=hit.n_pending,
        NumberOfAssignmentsAvailable=hit.n_available,
        NumberOfAssignmentsCompleted=hit.n_approved + hit.n_rejected,
    )


def _require_status(hit: Hit, *allowed: str) -> None:
    if hit.status not in allowed:
        raise RequestError(
            "InvalidHITState",
            f"This HIT is currently in the state '{hit.status}'."
            f" This operation can be called with a status of: {', '.join(allowed)}",
        )
