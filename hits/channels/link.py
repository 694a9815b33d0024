"""One's own people, through a link. There is no fee, and the requester settles any pay."""

from decimal import Decimal

from dialjury.errors import InputError
from hits.channels.base import Terms


class Link:
    def check(self, terms: Terms) -> None:
        if terms.qualifications:
            raise InputError("A link cannot check qualifications. Remove them, or use MTurk.")

    def fee(self, reward: Decimal, *, places: int) -> Decimal:
        return Decimal("0.00")

    def bonus_fee(self, amount: Decimal) -> Decimal:
        return Decimal("0.00")

    def can_grow(self, places: int, *, to: int) -> bool:
        return True
