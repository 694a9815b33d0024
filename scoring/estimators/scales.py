"""Cutting ratings on any scale into three classes: below its middle, at it, and above it."""

from collections.abc import Collection
from typing import NamedTuple

# Shortest first. Ratings that never reach an end of their scale must not shift its middle.
_USUAL = ((0, 1), (-1, 1), (1, 3), (0, 2), (-2, 2), (1, 5), (0, 4), (0, 5), (-3, 3))
_LONG = ((1, 6), (1, 7), (0, 10), (0, 100))
MAX_SHORT_SPAN = 6


class Scale(NamedTuple):
    low: float
    high: float

    @classmethod
    def holding(cls, ratings: Collection[float]) -> "Scale":
        """For ratings whose scale nobody declared: the shortest usual one that holds them."""
        low, high = min(ratings, default=0), max(ratings, default=1)
        usual = (ends for ends in (*_USUAL, *_LONG) if ends[0] <= low and high <= ends[1])
        return cls(*next(usual, (min(low, 0), max(high, 0))))

    def centred(self, rating: float) -> float:
        """From -1 at the low end to 1 at the high one."""
        return (2 * rating - self.low - self.high) / (self.high - self.low or 1)

    def third(self, rating: float) -> int:
        """0, 1 or 2. Few ratings hit the very middle of a long scale, so there it is a fifth."""
        margin = 1e-9 + (0.2 if self.high - self.low > MAX_SHORT_SPAN else 0)
        return 1 + (self.centred(rating) > margin) - (self.centred(rating) < -margin)
