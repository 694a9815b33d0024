from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from dialjury.accounts.access import ProjectRequest
from dialjury.api.access import REQUESTER
from dialjury.api.bodies import Body, body_of, cleaned, one_of
from dialjury.api.paging import Id, Page, Paging, by_id, by_position
from dialjury.jobs.api import JobOut
from hits.api.batches import key_from
from hits.batches.budget import committed
from hits.batches.tallies import spending_of
from hits.forms import BonusForm
from hits.lookups import batch_of
from hits.marketplaces.sync import tell_marketplace
from hits.models import LedgerEntry
from hits.money import earnings
from hits.money.debts import debts_of, start_settling
from hits.money.payments import resolve_payment

router = Router(tags=["Money"], auth=REQUESTER)

StatusName = Annotated[str, one_of(LedgerEntry.Status.values)]


class Pay(Schema):
    n_timed: int
    median_seconds: float
    hourly: Decimal
    top_up_total: Decimal = Field(description="What it takes to reach the target rate.")


class MoneyOut(Schema):
    currency: str
    budget: Decimal | None
    committed: Decimal
    spending: dict[str, Decimal] = Field(description="By the ledger's status.")
    hourly_target: Decimal
    pay: Pay | None
    last_entry: int = Field(description="The ledger's, for `until`.")


class EntryOut(Schema):
    id: int
    assignment: int = Field(validation_alias="assignment_id")
    worker_key: str = Field(validation_alias="assignment.worker.key")
    kind: str
    status: str
    amount: Decimal
    fee: Decimal
    currency: str
    reason: str
    problem: str
    created_at: datetime
    paid_at: datetime | None


class DebtOut(Schema):
    worker_key: str = Field(validation_alias="worker")
    n_assignments: int
    rewards: Decimal
    bonuses: Decimal
    total: Decimal


class EventOut(Schema):
    id: int
    assignment: int | None = Field(validation_alias="assignment_id")
    actor: str
    action: str
    detail: str
    created_at: datetime


class BonusIn(body_of(BonusForm, without=("key",))):  # type: ignore[misc]
    key: str = Field(min_length=1, description="Any text. A repeat with it pays nothing more.")


class TopUpIn(Body):
    confirmed_total: Decimal = Field(description="The `top_up_total` that you saw.")
    raise_budget: bool = False


class SettleIn(Body):
    until: Id = Field(description="The last ledger entry that you have paid.")
    confirmed_total: Decimal = Field(description="What is owed up to it.")


class PaymentDecision(Body):
    send_again: bool = Field(description="False cancels it.")


@router.get("/batches/{int:id}/money", response=MoneyOut)
def get_money(request: ProjectRequest, id: int) -> Any:
    batch = batch_of(request, id)
    return vars(batch) | {
        "committed": committed(batch),
        "spending": spending_of(batch),
        "pay": earnings.hourly_pay(batch),
        "last_entry": batch.ledger.order_by("-pk").values_list("pk", flat=True).first() or 0,
    }


@router.get("/batches/{int:id}/ledger", response=Page[EntryOut])
def list_ledger(
    request: ProjectRequest,
    id: int,
    paging: Query[Paging],
    status: StatusName | None = None,
) -> Any:
    entries = batch_of(request, id).ledger.select_related("assignment__worker")
    return by_id(request, entries.filter(status=status) if status else entries, paging)


@router.post("/batches/{int:id}/ledger/{int:entry}/resolve", response=EntryOut)
def resolve_unclear_payment(
    request: ProjectRequest, id: int, entry: int, body: PaymentDecision
) -> Any:
    batch = batch_of(request, id)
    found = get_object_or_404(batch.ledger, pk=entry)
    resolve_payment(batch, entry, send_again=body.send_again, by=request.user)
    tell_marketplace(batch)
    found.refresh_from_db()
    return found


@router.get("/batches/{int:id}/debts", response=Page[DebtOut])
def list_debts(
    request: ProjectRequest, id: int, paging: Query[Paging], until: Id | None = None
) -> Any:
    """Who is owed what, up to the ledger entry `until`."""
    return by_position(request, debts_of(batch_of(request, id), until=until), paging)


@router.post("/batches/{int:id}/settle", response={200: MoneyOut, 202: JobOut})
def settle_debts(request: ProjectRequest, id: int, body: SettleIn) -> Any:
    """Note that you have paid a link's workers. A job does it for over 20,000 entries."""
    job = start_settling(batch_of(request, id), by=request.user, **body.given())
    return Status(202, job) if job else get_money(request, id)


@router.post("/batches/{int:id}/bonuses", response={201: EntryOut})
def grant_bonus(request: ProjectRequest, id: int, body: BonusIn) -> LedgerEntry:
    batch = batch_of(request, id)
    # With the worker in it, one key for a round of bonuses pays each of them, and each once.
    key = key_from(body.key, "bonus", batch.pk, body.worker.strip())
    chosen = cleaned(BonusForm(body.given() | {"key": key}))
    entry = earnings.grant_bonus(batch, by=request.user, **chosen)
    tell_marketplace(batch)
    return entry


@router.post("/batches/{int:id}/top-up", response=MoneyOut)
def top_up(request: ProjectRequest, id: int, body: TopUpIn) -> Any:
    """Bring all approved work up to the target rate."""
    batch = batch_of(request, id)
    earnings.top_up(batch, by=request.user, **body.given())
    tell_marketplace(batch)
    return get_money(request, id)


@router.get("/batches/{int:id}/events", response=Page[EventOut])
def list_audit_events(request: ProjectRequest, id: int, paging: Query[Paging]) -> Any:
    return by_id(request, batch_of(request, id).events.all(), paging)
