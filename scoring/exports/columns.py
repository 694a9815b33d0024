"""Python's values as Arrow's columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import orjson
import pyarrow as pa

TEXT, NUMBER, COUNT, FLAG = pa.string(), pa.float64(), pa.int64(), pa.bool_()
Columns = dict[str, pa.Array]


def kind_of(values: Iterable[Any]) -> pa.DataType:
    """The narrowest type that holds all these values without loss."""
    kinds = {str if type(v) is int and abs(v) > 2**53 else type(v) for v in values if v is not None}
    if kinds and kinds <= {int, float}:
        return NUMBER if float in kinds else COUNT
    return FLAG if kinds == {bool} else TEXT


def column(values: Iterable[Any], kind: pa.DataType = TEXT) -> pa.Array:
    """In a column of text, text stays as it is and anything else becomes JSON."""
    if kind == TEXT:
        values = [v if v is None or type(v) is str else orjson.dumps(v).decode() for v in values]
    return pa.array(values, kind)


def fields(records: Sequence[Mapping[str, Any]], kinds: Mapping[str, pa.DataType]) -> Columns:
    return dict(zip(kinds, pa.array(records, pa.struct(kinds)).flatten(), strict=True))


def loose_fields(records: Sequence[Mapping[str, Any]], *names: str) -> Columns:
    return {name: column([record.get(name) for record in records]) for name in names}


def by_distinct(keys: Sequence[Any], build: Callable[[list[Any]], Columns]) -> Columns:
    """Build columns once for each distinct key, and repeat them as the keys do."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    positions = pa.array(list(map(numbers.__getitem__, keys)), COUNT)
    return {name: array.take(positions) for name, array in build(list(numbers)).items()}
