"""Tables as Parquet files, with a row group for each chunk of dialogs."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from pyarrow.parquet import ParquetWriter

from scoring.exports.contents import Contents
from scoring.exports.tables import Tables


def write(contents: Contents, folder: Path, *, names: Sequence[str]) -> None:
    tables = Tables(contents)
    with ExitStack() as stack:
        writers = {
            name: stack.enter_context(
                ParquetWriter(folder / f"{name}.parquet", tables.empty(name).schema)
            )
            for name in names
        }
        for chunk in tables.chunks_for(names):
            for name, writer in writers.items():
                if table := tables.of(chunk, name):
                    writer.write(table)
