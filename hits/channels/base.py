"""What every channel offers, and the values that cross that boundary."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, Protocol, runtime_checkable

from dialjury.errors import InputError

RemoteStatus = Literal["submitted", "approved", "rejected"]


class ChannelError(InputError):
    """A marketplace refused a call or could not be reached. Repeating the call is safe."""


class Unavailable(ChannelError):
    """Throttled, broken or out of reach. The call may have taken effect, and may work later."""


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


class Channel(Protocol):
    """Rules and prices. Nothing here uses the network."""

    def check(self, terms: Terms) -> None:
        """Raise InputError if the channel would refuse these terms."""

    def fee(self, reward: Decimal, *, places: int) -> Decimal:
        """What the channel adds to one reward in a HIT with this many places."""

    def can_grow(self, places: int, *, to: int) -> bool:
        """Whether a published HIT may go from one number of places to the other."""


@runtime_checkable
class Marketplace(Channel, Protocol):
    """A channel that keeps its own books. Every write is safe to repeat."""

    @property
    def worker_site(self) -> str: ...

    @property
    def submit_url(self) -> str:
        """Where a worker's browser hands finished work back."""

    def balance(self) -> Decimal: ...

    def publish(self, terms: Terms, hit: HitSpec) -> str:
        """Create the HIT and return its remote id."""

    def published(self) -> Iterator[tuple[str, str]]:
        """The key and remote id of every HIT there, to find those whose reply was lost."""

    def set_places(self, hit_id: str, places: int) -> None: ...

    def set_expiry(self, hit_id: str, expires_at: datetime) -> None: ...

    def submissions(self, hit_id: str) -> list[Submission]: ...

    def decide(self, assignment_id: str, *, approve: bool, feedback: str) -> RemoteStatus:
        """Approve or reject. Returns the status there, which an earlier decision may have set."""
