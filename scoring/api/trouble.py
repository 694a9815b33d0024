from datetime import datetime
from typing import Annotated, Any

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from annotation.api.studies import StudyOut, get_study
from annotation.lookups import corpus_of
from dialjury.accounts.access import ProjectRequest
from dialjury.api.access import REQUESTER, RESEARCHER
from dialjury.api.bodies import one_of
from dialjury.api.paging import Page, Paging, by_position
from dialjury.jobs.api import JobOut
from scoring.models.trouble import TroubleSpot
from scoring.trouble.kept import VERSION, report_of
from scoring.trouble.kinds import KINDS
from scoring.trouble.spots import cases_of, ranked_spots, study_of_spot

router = Router(tags=["Trouble spots"], auth=RESEARCHER)


class Narrowing(Schema):
    system: str = Field("", description="If empty: all systems together.")
    kind: Annotated[str, one_of(["", *KINDS])] = Field("", description="If empty: every kind.")


class NarrowedPaging(Narrowing, Paging):
    pass


class TroubleOut(Schema):
    sources: dict[str, Any] = Field(description="By kind of trouble: what flagged it.")
    periods: list[str]
    totals: dict[str, Any] = Field(description='By system, "" for all: `counts` and `timeline`.')
    computed_at: datetime
    updating: JobOut | None = Field(description="The job at work, if the corpus has changed.")


class SpotOut(Schema):
    key: str = Field(description="Digits, as text: too many for some JSON readers.")
    pattern: str
    example: str
    n_uses: int
    counts: dict[str, tuple[int, int]] = Field(description="By kind: turns flagged, and judged.")
    timeline: list[Any] = Field(description="The counts of each period.")

    @staticmethod
    def resolve_key(spot: TroubleSpot) -> str:
        return str(spot.key)


class CaseOut(Schema):
    dialog: int = Field(validation_alias="dialog_id")
    turn: int
    kind: str


@router.get("/corpora/{int:id}/trouble", response={200: TroubleOut, 202: JobOut})
def get_trouble_rates(request: ProjectRequest, id: int) -> Any:
    report, job = report_of(corpus_of(request, id))
    return vars(report) | {"updating": job} if report else Status(202, job)


@router.get("/corpora/{int:id}/trouble/spots", response={200: Page[SpotOut], 202: JobOut})
def list_trouble_spots(request: ProjectRequest, id: int, query: Query[NarrowedPaging]) -> Any:
    """Prompts, those with the most flagged turns first."""
    report, job = report_of(corpus_of(request, id))
    if report is None:
        return Status(202, job)
    return by_position(request, ranked_spots(report, system=query.system, kind=query.kind), query)


@router.get("/corpora/{int:id}/trouble/spots/{int:key}/turns", response=Page[CaseOut])
def list_flagged_turns(
    request: ProjectRequest, id: int, key: int, query: Query[NarrowedPaging]
) -> Any:
    """The surest ones."""
    return by_position(request, cases_of(_spot(request, id, key, query.system), query.kind), query)


@router.post(
    "/corpora/{int:id}/trouble/spots/{int:key}/study", response={201: StudyOut}, auth=REQUESTER
)
def create_study_of_spot(
    request: ProjectRequest, id: int, key: int, query: Query[Narrowing]
) -> Any:
    return get_study(request, study_of_spot(_spot(request, id, key, query.system), query.kind).pk)


def _spot(request: ProjectRequest, id: int, key: int, system: str) -> TroubleSpot:
    spots = TroubleSpot.objects.filter(
        report__corpus=corpus_of(request, id), report__version=VERSION
    )
    return get_object_or_404(spots, system=system, key=key)
