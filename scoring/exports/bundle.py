"""A folder that `datasets.load_dataset` opens: Parquet files by split, and a data card."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from hashlib import blake2b
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetWriter

from scoring.exports.card import data_card
from scoring.exports.contents import Contents
from scoring.exports.tables import Tables

HELD_OUT = {"test": 0.1, "validation": 0.1}
SPLITS = ("train", "validation", "test")

_BESIDE = ("answers", "consensus", "labels", "predictions")


def splits_of(dialogs: Iterable[tuple[int, str, str]], seed: int) -> dict[int, str]:
    """The split of each dialog, given as primary key, id and caller. A caller is in only one."""
    groups = defaultdict(list)
    for pk, key, caller in dialogs:
        groups[f"caller {caller}" if caller else f"dialog {key}"].append(pk)
    n_dialogs = sum(map(len, groups.values()))
    room = {split: max(1.0, share * n_dialogs) for split, share in HELD_OUT.items()}
    largest, splits = 2 * max(room.values()), {}
    drawn = sorted(groups, key=lambda group: blake2b(f"{seed} {group}".encode()).digest())
    for group in drawn:
        split, size = max(room, key=room.__getitem__), len(groups[group])
        # Training always gets someone, and gets the callers who would swamp another split.
        if group == drawn[-1] or room[split] < 0.5 or size > largest:
            split = "train"
        else:
            room[split] -= size
        splits.update(dict.fromkeys(groups[group], split))
    return splits


def write(contents: Contents, folder: Path, *, seed: int = 0) -> None:
    tables = Tables(contents)
    split_of = splits_of(contents.dialogs.values_list("pk", "key", "caller").iterator(), seed)
    sizes: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    with ExitStack() as stack:
        writers = {}
        for chunk in contents.chunks():
            dialogs = _with_turns(tables.of(chunk, "dialogs"), tables.of(chunk, "turns"))
            splits = np.array([split_of[pk] for pk in chunk.dialogs])
            ids = {split: dialogs["dialog"].filter(splits == split) for split in SPLITS}
            for name, table in {
                "dialogs": dialogs,
                **{n: tables.of(chunk, n) for n in _BESIDE},
            }.items():
                for split in SPLITS:
                    # The library refuses a split without rows, so it gets no file.
                    if part := table.filter(pc.is_in(table["dialog"], ids[split].combine_chunks())):
                        path = folder / f"{name}-{split}.parquet"
                        if path not in writers:
                            writers[path] = stack.enter_context(ParquetWriter(path, part.schema))
                        writers[path].write(part)
                        sizes[name][split] += len(part)
    ordered = {
        name: {split: sizes[name][split] for split in SPLITS if split in sizes[name]}
        for name in ("dialogs", *_BESIDE)
        if name in sizes
    }
    card = data_card(contents, folder, ordered, seed)
    (folder / "README.md").write_text(card, encoding="utf-8", newline="\n")


def _with_turns(dialogs: pa.Table, turns: pa.Table) -> pa.Table:
    offsets = pa.array([0, *dialogs["n_turns"].to_numpy().cumsum()], pa.int32())
    records = turns.drop_columns(["dialog", "simulated"]).to_struct_array().combine_chunks()
    return dialogs.add_column(1, "turns", pa.ListArray.from_arrays(offsets, records))
