"""The stored form of a run of items' consensus: compressed JSON, column by column."""

import zlib
from collections.abc import Iterator
from typing import Any

import orjson

from scoring.models.results import ConsensusBlock

ITEMS_PER_BLOCK = 500
FIELDS = ("label", "confidence", "n_answers", "is_tie", "is_decided")

Columns = dict[str, list[list[Any]]]  # For each measure, a list over the items for each of FIELDS.
ItemConsensus = dict[str, dict[str, Any]]  # For each measure that has a label, FIELDS by name.


def pack(items: list[int], columns: Columns) -> Iterator[ConsensusBlock]:
    """`items` are primary keys, ascending."""
    for number, start in enumerate(range(0, len(items), ITEMS_PER_BLOCK)):
        run = slice(start, start + ITEMS_PER_BLOCK)
        parts = {name: [column[run] for column in fields] for name, fields in columns.items()}
        yield ConsensusBlock(
            number=number,
            first_item=items[start],
            last_item=items[run][-1],
            content=zlib.compress(orjson.dumps([items[run], parts]), 1),
        )


def unpack(block: ConsensusBlock) -> dict[int, ItemConsensus]:
    items, parts = orjson.loads(zlib.decompress(block.content))
    by_item: dict[int, ItemConsensus] = {item: {} for item in items}
    for name, fields in parts.items():
        for item, *row in zip(items, *fields, strict=True):
            if row[0] is not None:
                by_item[item][name] = dict(zip(FIELDS, row, strict=True))
    return by_item
