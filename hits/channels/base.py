"""What every channel offers, and the values that cross that boundary."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, Protocol

from dialjury.errors import InputError

CENT = Decimal("0.01")
# "lapsed" is returned or timed out; "unclear" is a state that we cannot act on.
RemoteStatus = Literal["working", "submitted", "approved", "rejected", "lapsed", "unclear"]


class ChannelError(InputError):
    """A marketplace refused a call or could not be reached. Repeating the call is safe."""


class Unavailable(ChannelError):
    """Throttled, broken or out of reach. The call may have taken effect, and may work later."""


class Throttled(Unavailable):
    """Turned away before it took any effect."""


class HitGone(ChannelError):
    """The marketplace no longer has this HIT."""


@dataclass(frozen=True)
class Terms:
    """What workers are offered; the same for every HIT of a batch."""

    title: str
    description: str
    keywords: str
    reward: Decimal
    lease_seconds: int
    auto_approval_seconds: int
    qualifications: Mapping[str, Any]
    currency: str
    expected_minutes: int
    max_per_worker: int | None


@dataclass(frozen=True)
class HitSpec:
    key: str
    url: str
    places: int
    expires_at: datetime


@dataclass(frozen=True)
class Submission:
    remote_id: str
    worker: str
    status: RemoteStatus
    submitted_at: datetime


@dataclass(frozen=True)
class Bonus:
    key: str
    study_id: str
    assignment_id: str
    worker: str
    amount: Decimal
    reason: str
    paid_before: Decimal = Decimal(0)


@dataclass(frozen=True)
class ReadyBonus:
    """A bonus that has been set up, which moves no money."""

    ticket: str
    fee: Decimal
    paid_before: Decimal


class Channel(Protocol):
    """Rules and prices. Nothing here uses the network."""

    def check(self, terms: Terms) -> None:
        """Raise InputError if the channel would refuse these terms."""

    def fee(self, reward: Decimal, *, places: int) -> Decimal:
        """What the channel adds to one reward in a HIT with this many places."""

    def bonus_fee(self, amount: Decimal) -> Decimal: ...

    def can_grow(self, places: int, *, to: int) -> bool:
        """Whether a published HIT may go from one number of places to the other."""


class Marketplace(Channel, Protocol):
    """A channel that keeps its own books and pays the workers."""

    @property
    def ignores_repeats(self) -> bool:
        """Whether a bonus that is sent again is paid only once."""

    def balance(self) -> Decimal: ...

    def decide(
        self, assignment_id: str, *, approve: bool, feedback: str, category: str
    ) -> RemoteStatus:
        """Approve or reject; safe to repeat. Returns the status there, whoever set it."""

    def prepare_bonus(self, bonus: Bonus) -> ReadyBonus: ...

    def send_bonus(self, bonus: Bonus, ticket: str) -> None:
        """Moves money. Whether it did is for `has_paid` to say."""

    def has_paid(self, bonus: Bonus) -> bool: ...
