from typing import Any, Literal

from ninja import Field, Router, Schema

from dialjury.accounts.access import ProjectRequest
from dialjury.api.access import OWNER
from dialjury.api.bodies import Body
from dialjury.api.paging import Id
from dialjury.jobs.api import JobOut
from dialjury.jobs.models import Job
from hits.lookups import thing_of
from hits.removal.deleting import holdings_of, start_deleting
from hits.removal.erasing import find_person, start_erasing

router = Router(tags=["Deleting and erasing"], auth=OWNER)


class ThingIn(Body):
    kind: Literal["corpus", "study", "batch", "model", "project"]
    id: Id = Field(0, description="Not for the project.")


class DeletionIn(ThingIn):
    confirm: str = Field("", description="The preview's `phrase`.")


class HoldingsOut(Schema):
    title: str
    counts: dict[str, int]
    phrase: str = Field(description="What confirms the deletion, if it needs that.")
    obstacle: str = Field(description="Why it cannot be deleted yet, if so.")


class PersonIn(Body):
    kind: Literal["worker", "caller"]
    name: str = Field(description="Their real id.")
    channel: str = Field("", description="Where several channels know a worker's id.")


class ErasureIn(PersonIn):
    confirm: str = Field(description="Their id again.")


class PersonOut(Schema):
    places: list[str] = Field(description="A worker's channels, or a caller's corpora.")
    counts: dict[str, int]
    obstacle: str = Field(description="Why they cannot be erased yet, if so.")


@router.post("/deletions/preview", response=HoldingsOut)
def preview_deletion(request: ProjectRequest, body: ThingIn) -> Any:
    return holdings_of(thing_of(request, body.kind, body.id))


@router.post("/deletions", response={202: JobOut})
def delete_for_good(request: ProjectRequest, body: DeletionIn) -> Job:
    """With all that is within it. A deleted project takes its tokens and this job along."""
    return start_deleting(thing_of(request, body.kind, body.id), body.confirm)


@router.post("/erasures/preview", response=PersonOut)
def preview_erasure(request: ProjectRequest, body: PersonIn) -> Any:
    """A POST, which keeps the person's id out of addresses and logs."""
    return find_person(request.project, **body.given())


@router.post("/erasures", response={202: JobOut})
def erase_person(request: ProjectRequest, body: ErasureIn) -> Job:
    person = find_person(request.project, body.kind, body.name, channel=body.channel)
    return start_erasing(person, body.confirm)
