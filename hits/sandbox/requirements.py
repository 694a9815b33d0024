"""Qualification requirements: whether a worker meets them, and how to say them in words."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Count

from hits.sandbox.models import (
    Assignment,
    HitType,
    Qualification,
    QualificationType,
    Status,
    Worker,
)

PERCENT_APPROVED = "000000000000000000L0"
NUMBER_APPROVED = "00000000000000000040"
ADULT = "00000000000000000060"
LOCALE = "00000000000000000071"
MASTERS = ("2F1QJWKUDD8XADTFD2Q0G6UTO95ALH", "2ARFPLSP75KLA8M8DH1HTEQVJT3SY6")  # Live, sandbox.
SYSTEM_NAMES = {
    PERCENT_APPROVED: "Approval rate (%)",
    NUMBER_APPROVED: "Number of HITs approved",
    ADULT: "Adult content",
    LOCALE: "Location",
    **dict.fromkeys(MASTERS, "Masters"),
}
ORDERINGS = {
    "LessThan": operator.lt,
    "LessThanOrEqualTo": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanOrEqualTo": operator.ge,
}
WORDS = {
    "LessThan": "is less than",
    "LessThanOrEqualTo": "is at most",
    "GreaterThan": "is more than",
    "GreaterThanOrEqualTo": "is at least",
    "EqualTo": "is",
    "NotEqualTo": "is not",
    "In": "is one of",
    "NotIn": "is none of",
    "Exists": "has been granted",
    "DoesNotExist": "has not been granted",
}

Scores = Mapping[str, int | str]
Requirement = Mapping[str, Any]


@dataclass(frozen=True)
class Access:
    """What one worker may do with the HITs of one type."""

    unmet: list[Requirement]

    @property
    def may_accept(self) -> bool:
        return not self.unmet

    @property
    def may_preview(self) -> bool:
        return all(_guarded(requirement) == "Accept" for requirement in self.unmet)

    @property
    def may_discover(self) -> bool:
        return all(not _guarded(each).startswith("Discover") for each in self.unmet)

    @property
    def needs(self) -> list[str]:
        return [_in_words(requirement) for requirement in self.unmet]


def access_to(hit_type: HitType, scores: Scores) -> Access:
    return Access([each for each in hit_type.requirements if not _is_met(each, scores)])


def scores_of(worker: Worker) -> Scores:
    """A worker's qualifications by type id, the marketplace's own included."""
    assignments = Assignment.objects.filter(worker_id=worker.pk)
    counts = dict(assignments.values_list("status").annotate(Count("pk")))
    n_approved = worker.n_approved_elsewhere + counts.get(Status.APPROVED, 0)
    n_decided = n_approved + counts.get(Status.REJECTED, 0)
    granted = Qualification.objects.filter(worker_id=worker.pk, status="Granted")
    return {
        **dict(granted.values_list("type__code", "value")),
        **dict.fromkeys(MASTERS if worker.is_master else (), 1),
        PERCENT_APPROVED: 100 if n_decided < 100 else 100 * n_approved // n_decided,
        NUMBER_APPROVED: n_approved,
        ADULT: 1,
        LOCALE: worker.locale,
    }


def _is_met(requirement: Requirement, scores: Scores) -> bool:
    comparator, score = requirement["Comparator"], scores.get(requirement["QualificationTypeId"])
    if score is None:
        return comparator == "DoesNotExist"
    if comparator in ("Exists", "DoesNotExist"):
        return comparator == "Exists"
    values = _values(requirement)
    if comparator in ORDERINGS:
        return ORDERINGS[comparator](score, values[0])
    # Someone in US-PA is also in the US.
    is_listed = score in values or (isinstance(score, str) and score[:2] in values)
    return is_listed == (comparator in ("EqualTo", "In"))


def _values(requirement: Requirement) -> list[Any]:
    return requirement.get("IntegerValues") or [
        "-".join(locale[part] for part in ("Country", "Subdivision") if part in locale)
        for locale in requirement.get("LocaleValues", [])
    ]


def _guarded(requirement: Requirement) -> str:
    default = "PreviewAndAccept" if requirement.get("RequiredToPreview") else "Accept"
    return requirement.get("ActionsGuarded", default)


def _in_words(requirement: Requirement) -> str:
    code = requirement["QualificationTypeId"]
    name = SYSTEM_NAMES.get(code) or QualificationType.objects.get(code=code).name
    values = ", ".join(map(str, _values(requirement)))
    return f"{name} {WORDS[requirement['Comparator']]} {values}".strip()
