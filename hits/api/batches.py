from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils.crypto import salted_hmac
from ninja import Field, Query, Router, Schema

from annotation.lookups import study_of
from dialjury.accounts.access import ProjectRequest
from dialjury.accounts.models import Role
from dialjury.api.access import OWNER, REQUESTER, RESEARCHER
from dialjury.api.bodies import Body, body_of, cleaned
from dialjury.api.errors import InvalidFields
from dialjury.api.paging import Id, Page, Paging, by_id
from dialjury.jobs.api import JobOut
from dialjury.jobs.models import Job
from dialjury.site import site_url
from hits.batches import lifecycle, planning
from hits.batches.lifecycle import MAX_ITEMS_IN_REQUEST
from hits.batches.tallies import spending_of, tallies_of
from hits.forms import BatchForm, ExtendForm
from hits.lookups import batch_of
from hits.marketplaces.clients import entry_url
from hits.marketplaces.prolific.accounts import connect
from hits.marketplaces.publishing import start_publishing
from hits.marketplaces.sync import start_sync
from hits.models import Batch, Invitation, ProlificAccount
from hits.models.batches import new_key
from hits.quality.forms import QualityFields, save_quality
from hits.work import identities
from hits.work.pages import personal_path

router = Router(tags=["Batches"], auth=REQUESTER)

Terms = body_of(BatchForm)


class QualityIn(body_of(QualityFields)):  # type: ignore[misc]
    pass


class PublishIn(Terms):  # type: ignore[misc,valid-type]
    key: str = Field(min_length=1, description="The quote's. A repeat with it publishes nothing.")
    confirmed_total: Decimal = Field(description="The quote's `total`.")


class ExtendIn(body_of(ExtendForm)):  # type: ignore[misc]
    confirmed_total: Decimal | None = Field(None, description="The new `total`, if it rises.")


class Cost(Schema):
    n_assignments: int
    rewards: Decimal
    fees: Decimal
    total: Decimal = Field(description="Rewards and fees, capped by the budget; on Prolific, that.")
    currency: str


class Quote(Cost):
    n_items: int
    n_hits: int
    reward: Decimal
    key: str


class BatchOut(Schema):
    id: int
    study: int
    channel: str
    title: str
    state: str
    n_done: int = Field(description="Finished assignments whose answers count.")
    n_places: int
    n_items: int
    n_hits: int
    assignments: dict[str, int] = Field(description="How many have each status.")
    raters: int
    items_per_hit: int
    reward: Decimal
    budget: Decimal | None
    currency: str
    created_at: datetime
    expires_at: datetime
    error: str = Field(description="Why publishing stopped.")
    sync_error: str


class BatchDetail(BatchOut):
    cost: Cost
    spending: dict[str, Decimal] = Field(description="By the ledger's status.")
    quality: dict[str, Any]
    url: str | None = Field(description="Where workers start. Researchers do not get it.")


class InvitationOut(Schema):
    id: int
    name: str
    url: str

    @staticmethod
    def resolve_url(invitation: Invitation) -> str:
        return site_url() + personal_path(invitation.batch, invitation.worker_id)


class InvitationsIn(Body):
    names: list[str]


class Invited(Schema):
    n_new: int


class AccountIn(Body):
    token: str
    workspace_id: str
    remote_project_id: str = ""


class AccountOut(Schema):
    workspace_id: str
    remote_project_id: str
    currency: str
    fee_rate: Decimal


def key_from(given: str, *scope: object) -> str:
    """A client's own key may be guessable or used elsewhere, and ours must be neither."""
    return salted_hmac("API keys", repr((*scope, given)), algorithm="sha256").hexdigest()[:24]


@router.get("/batches", response=Page[BatchOut], auth=RESEARCHER)
def list_batches(request: ProjectRequest, paging: Query[Paging], study: Id | None = None) -> Any:
    rows = Batch.objects.filter(study__project=request.project)
    found = by_id(request, rows.filter(study=study) if study else rows, paging)
    return found | {"items": _tallied(found["items"])}


@router.post("/studies/{int:id}/quote", response=Quote)
def quote_batch(request: ProjectRequest, id: int, body: Terms) -> Any:  # type: ignore[valid-type]
    """What a batch would cost. Nothing is published."""
    batch = planning.plan_batch(study_of(request, id), **_options(body))
    return vars(batch) | _cost(batch) | {"key": new_key()}


@router.post("/studies/{int:id}/batches", response={201: BatchDetail})
def publish_batch(request: ProjectRequest, id: int, body: PublishIn) -> Any:
    """Send the terms of a quote again, with its `key` and its total."""
    study, options = study_of(request, id), _options(body)
    key = key_from(body.key, "batch", study.pk)
    if not (batch := study.batches.filter(key=key).first()):
        planned = planning.plan_batch(study, **options)
        _confirm(planned, body.confirmed_total)
        batch = lifecycle.create_batch(
            study,
            key=key,
            created_by=request.user,
            confirmed_total=body.confirmed_total,
            defer=planned.n_items > MAX_ITEMS_IN_REQUEST,
            **options,
        )
    return _published(request, batch)


@router.get("/batches/{int:id}", response=BatchDetail, auth=RESEARCHER)
def get_batch(request: ProjectRequest, id: int) -> Any:
    batch = batch_of(request, id)
    # The workers' address lets anyone spend the budget.
    has_url = request.role >= Role.REQUESTER and (batch.remote_id or not batch.is_prolific)
    return _tallied([batch])[0] | {
        "cost": _cost(batch),
        "spending": spending_of(batch),
        "url": entry_url(batch) if has_url else None,
    }


@router.post("/batches/{int:id}/extend", response=BatchDetail)
def extend_batch(request: ProjectRequest, id: int, body: ExtendIn) -> Any:
    """More raters, more days or another budget. A refusal names the total to confirm."""
    batch = batch_of(request, id)
    with transaction.atomic():
        before = _cost(batch)["total"]
        lifecycle.extend_batch(batch, by=request.user, **cleaned(ExtendForm(body.given())))
        batch.refresh_from_db()
        if _cost(batch)["total"] > before:
            _confirm(batch, body.confirmed_total)
    return _published(request, batch)


@router.post("/batches/{int:id}/close", response=BatchDetail)
def close_batch(request: ProjectRequest, id: int) -> Any:
    """Whoever is at work can still finish."""
    batch = batch_of(request, id)
    lifecycle.close_batch(batch, by=request.user)
    return _published(request, batch)


@router.post("/batches/{int:id}/pause", response=BatchDetail)
def pause_batch(request: ProjectRequest, id: int) -> Any:
    """Only on Prolific."""
    batch = batch_of(request, id)
    lifecycle.pause_batch(batch)
    return _published(request, batch)


@router.post("/batches/{int:id}/resume", response=BatchDetail)
def resume_batch(request: ProjectRequest, id: int) -> Any:
    """After a pause, or after publishing was interrupted."""
    batch = batch_of(request, id)
    if batch.is_paused:
        lifecycle.pause_batch(batch, is_paused=False)
    return _published(request, batch)


@router.post("/batches/{int:id}/sync", response={202: JobOut})
def sync_batch(request: ProjectRequest, id: int) -> Job:
    """Ask the marketplace now."""
    return start_sync(batch_of(request, id), everything=True)


@router.patch("/batches/{int:id}/quality", response=BatchDetail)
def change_quality_options(request: ProjectRequest, id: int, body: QualityIn) -> Any:
    """What is left out stays as it is."""
    batch = batch_of(request, id)
    form = QualityFields(batch.quality | body.given(), initial=batch.quality)
    cleaned(form)
    save_quality(batch, form, by=request.user)
    return get_batch(request, id)


@router.get("/batches/{int:id}/invitations", response=Page[InvitationOut])
def list_invitations(request: ProjectRequest, id: int, paging: Query[Paging]) -> Any:
    return by_id(request, batch_of(request, id).invitations.filter(is_revoked=False), paging)


@router.post("/batches/{int:id}/invitations", response=Invited)
def invite_workers(request: ProjectRequest, id: int, body: InvitationsIn) -> Any:
    names = "\n".join(map(identities.tidy_name, body.names))
    return {"n_new": identities.invite(batch_of(request, id), names)}


@router.delete("/batches/{int:id}/invitations/{int:invitation}", response={204: None})
def revoke_invitation(request: ProjectRequest, id: int, invitation: int) -> None:
    found = get_object_or_404(batch_of(request, id).invitations, pk=invitation)
    found.is_revoked = True
    found.save(update_fields=["is_revoked"])


@router.get("/prolific", response=AccountOut, auth=OWNER)
def get_prolific_account(request: ProjectRequest) -> ProlificAccount:
    return get_object_or_404(ProlificAccount, project=request.project)


@router.put("/prolific", response=AccountOut, auth=OWNER)
def connect_prolific(request: ProjectRequest, body: AccountIn) -> ProlificAccount:
    return connect(request.project, **body.given())


@router.delete("/prolific", response={204: None}, auth=OWNER)
def disconnect_prolific(request: ProjectRequest) -> None:
    get_prolific_account(request).delete()


def _options(body: Body) -> dict[str, Any]:
    form = BatchForm(body.given())
    cleaned(form)
    return form.options()


def _cost(batch: Batch) -> dict[str, Any]:
    cost = planning.cost_of(batch)
    total = cost.total
    if batch.budget is not None and (batch.is_prolific or batch.budget < total):
        total = batch.budget
    return vars(cost) | {"total": round(total, 2), "currency": batch.currency}


def _confirm(batch: Batch, confirmed_total: Decimal | None) -> None:
    if confirmed_total != (total := _cost(batch)["total"]):
        cause = f"The batch would cost {total} {batch.currency}. Confirm that total."
        raise InvalidFields({"confirmed_total": cause})


def _published(request: ProjectRequest, batch: Batch) -> Any:
    start_publishing(batch)
    return get_batch(request, batch.pk)


def _tallied(rows: list[Batch]) -> list[dict[str, Any]]:
    return [
        vars(tally.batch)
        | {"study": tally.batch.study_id, "state": tally.state[0].lower(), "n_done": tally.n_done}
        | {"assignments": tally.by_status}
        for tally in tallies_of(rows)
    ]
