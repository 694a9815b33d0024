"""Where a value lies between the ends of a chart."""

from typing import NamedTuple


class Axis(NamedTuple):
    low: float
    high: float

    def percent(self, value: float) -> float:
        share = (value - self.low) / ((self.high - self.low) or 1)
        return 100 * min(max(share, 0), 1)

    def at(self, value: float) -> str:
        return f"{self.percent(value):.1f}%"
