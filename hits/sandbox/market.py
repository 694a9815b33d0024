"""Money and time: what HITs cost, and what happens to them when nobody acts."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import ROUND_UP, Decimal

from django.db import transaction
from django.db.models import Count, F
from django.utils import timezone

from hits.sandbox.errors import RequestError
from hits.sandbox.models import Account, Assignment, Hit, Status

CENT = Decimal("0.01")
BASE_FEE = Decimal("0.20")
MASTERS_FEE = Decimal("0.05")
LARGE_HIT_FEE = Decimal("0.20")
LARGE_HIT_PLACES = 10


def with_fee(amount: Decimal, *, is_large: bool = False, for_masters: bool = False) -> Decimal:
    rate = BASE_FEE + is_large * LARGE_HIT_FEE + for_masters * MASTERS_FEE
    return amount + max(CENT, (amount * rate).quantize(CENT, ROUND_UP))


@contextmanager
def changing() -> Iterator[Account]:
    """One all-or-nothing change. Changes take turns, which keeps places and money exact."""
    with transaction.atomic():
        account, _ = Account.objects.select_for_update().get_or_create(pk=1)
        yield account


def charge(*, spent: Decimal = Decimal(0), held: Decimal = Decimal(0)) -> None:
    """Move the requester's money; call it while `changing`."""
    if not spent and not held:
        return
    account = Account.objects.get(pk=1)
    if spent + held > max(account.available, 0):
        raise RequestError(
            "InsufficientFunds",
            "This Requester has insufficient funds in their account to complete this transaction."
            " Raise DIALJURY_SANDBOX_FUNDS to add play money.",
        )
    account.spent += spent
    account.on_hold += held
    account.save(update_fields=["spent", "on_hold"])


def settle(hit: Hit) -> None:
    """Save a HIT with its counts, its state and the money brought up to its assignments.

    Reward and fee are held for every place that may still be approved, and spent on approval.
    """
    counts = dict(hit.assignments.values_list("status").annotate(Count("pk"))) if hit.pk else {}
    newly_approved = counts.get(Status.APPROVED, 0) - hit.n_approved
    hit.n_pending = counts.get(Status.ACCEPTED, 0)
    hit.n_submitted = counts.get(Status.SUBMITTED, 0)
    hit.n_approved += newly_approved
    hit.n_rejected = counts.get(Status.REJECTED, 0)
    hit.is_open = hit.n_available > 0 and hit.expires_at > timezone.now()
    hit.is_reviewing = hit.is_reviewing and not hit.is_open
    on_hold = hit.cost_per_place * (hit.n_pending + hit.n_submitted + hit.is_open * hit.n_available)
    charge(spent=hit.cost_per_place * newly_approved, held=on_hold - hit.on_hold)
    hit.on_hold = on_hold
    hit.save()


def vacate(assignment: Assignment) -> None:
    assignment.status, assignment.worker_id, assignment.due_at = Status.VACANT, "", None
    assignment.save()


def catch_up() -> None:
    """Apply the deadlines that have passed. Every request starts here, so nothing is scheduled."""
    now = timezone.now()
    due = Assignment.objects.filter(due_at__lte=now)
    expired = Hit.objects.filter(is_open=True, expires_at__lte=now)
    if not due.exists() and not expired.exists():
        return
    with changing():
        for assignment in due:
            if assignment.status == Status.ACCEPTED:
                vacate(assignment)
            else:
                assignment.status = Status.APPROVED
                assignment.approved_at, assignment.due_at = assignment.due_at, None
                assignment.save()
            settle(assignment.hit)
        # A whole batch expires at once, so its free places are released in bulk.
        released = sum((hit.cost_per_place * hit.n_available for hit in expired), Decimal(0))
        n_undecided = F("n_pending") + F("n_submitted")
        expired.update(is_open=False, on_hold=F("cost_per_place") * n_undecided)
        charge(held=-released)
