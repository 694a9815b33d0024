"""A question or a derived score, seen as one column of values that statistics can work on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Scale = Literal["nominal", "ordinal", "interval"]
Value = int | float | str


@dataclass(frozen=True)
class Measure:
    """`value_of` takes one answer's values, and gives None for a missing or off-scale reply.

    `levels` is the declared scale in order, and is empty for a number. `labels` names the levels
    and the `off_scale` replies too. `ordered` marks a nominal measure whose levels have an order
    all the same, so that a weighted kappa is worth reporting.
    """

    name: str
    title: str
    scale: Scale
    value_of: Callable[[Mapping[str, Any]], Any]
    levels: tuple[Value, ...] = ()
    off_scale: tuple[Value, ...] = ()
    labels: Mapping[Value, str] = field(default_factory=dict)
    low: float | None = None
    high: float | None = None
    ordered: bool = False
    is_derived: bool = False

    def label_of(self, value: Value) -> str:
        return self.labels.get(value) or (
            f"{value:.3g}" if isinstance(value, float) else str(value)
        )
