"""Money and time: what HITs cost, and what happens to them when nobody acts."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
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
HITS_PER_QUERY = 900
VACATED = {"status": Status.VACANT, "worker_id": "", "due_at": None}
RECOUNTED = (
    "n_pending",
    "n_submitted",
    "n_approved",
    "n_rejected",
    "is_open",
    "is_reviewing",
    "on_hold",
)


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
    if spent + held > max(account.available, Decimal(0)):
        raise RequestError(
            "InsufficientFunds",
            "This Requester has insufficient funds in their account to complete this transaction."
            " Raise DIALJURY_SANDBOX_FUNDS to add play money.",
        )
    account.spent += spent
    account.on_hold += held
    account.save(update_fields=["spent", "on_hold"])


def settle(hit: Hit) -> None:
    """Save a HIT with its counts, its state and the money brought up to its assignments."""
    counts = dict(hit.assignments.values_list("status").annotate(Count("pk"))) if hit.pk else {}
    spent, held = _recount(hit, counts, timezone.now())
    charge(spent=spent, held=held)
    hit.save()


def catch_up() -> None:
    """Apply the deadlines that have passed. Every request starts here, so nothing is scheduled."""
    now = timezone.now()
    due = Assignment.objects.filter(due_at__lte=now)
    expired = Hit.objects.filter(is_open=True, expires_at__lte=now)
    if not due.exists() and not expired.exists():
        return
    with changing():
        hit_ids = sorted(
            {*due.values_list("hit", flat=True), *expired.values_list("pk", flat=True)}
        )
        due.filter(status=Status.ACCEPTED).update(**VACATED)
        due.update(status=Status.APPROVED, approved_at=F("due_at"), due_at=None)
        for start in range(0, len(hit_ids), HITS_PER_QUERY):
            _settle_together(hit_ids[start : start + HITS_PER_QUERY], now)


def _settle_together(hit_ids: list[int], now: datetime) -> None:
    # A whole batch falls due at once, and its HITs end in a few states: one update for each.
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    assignments = Assignment.objects.filter(hit__in=hit_ids)
    for hit_id, status, n in assignments.values_list("hit", "status").annotate(Count("pk")):
        counts[hit_id][status] = n
    ids_by_state = defaultdict(list)
    all_spent = all_held = Decimal(0)
    for hit in Hit.objects.filter(pk__in=hit_ids):
        spent, held = _recount(hit, counts[hit.pk], now)
        all_spent, all_held = all_spent + spent, all_held + held
        ids_by_state[tuple(getattr(hit, name) for name in RECOUNTED)].append(hit.pk)
    for state, ids in ids_by_state.items():
        Hit.objects.filter(pk__in=ids).update(**dict(zip(RECOUNTED, state, strict=True)))
    charge(spent=all_spent, held=all_held)


def _recount(hit: Hit, counts: dict[str, int], now: datetime) -> tuple[Decimal, Decimal]:
    """Set a HIT's derived fields, and return how much more is spent and how much more is held.

    Reward and fee are held for every place that may still be approved, and spent on approval.
    """
    was_approved, was_held = hit.n_approved, hit.on_hold
    hit.n_pending = counts.get(Status.ACCEPTED, 0)
    hit.n_submitted = counts.get(Status.SUBMITTED, 0)
    hit.n_approved = counts.get(Status.APPROVED, 0)
    hit.n_rejected = counts.get(Status.REJECTED, 0)
    hit.is_open = hit.n_available > 0 and hit.expires_at > now
    hit.is_reviewing = hit.is_reviewing and not hit.is_open
    n_held = hit.n_pending + hit.n_submitted + hit.is_open * hit.n_available
    hit.on_hold = hit.cost_per_place * n_held
    return hit.cost_per_place * (hit.n_approved - was_approved), hit.on_hold - was_held
