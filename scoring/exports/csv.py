"""Tables as CSV files."""

import codecs
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import CSVWriter

from dialjury.spreadsheets import FIRST_CHARACTERS, as_inert
from scoring.exports.columns import TEXT
from scoring.exports.contents import Contents
from scoring.exports.tables import Tables

_SUSPECT = pa.array(list(FIRST_CHARACTERS))


def write(contents: Contents, folder: Path, *, names: Sequence[str]) -> None:
    tables = Tables(contents)
    with ExitStack() as stack:
        writers = {}
        for name in names:
            file = stack.enter_context((folder / f"{name}.csv").open("wb"))
            file.write(codecs.BOM_UTF8)  # Without it, Excel garbles all but ASCII.
            writers[name] = stack.enter_context(CSVWriter(file, _inert(tables.empty(name)).schema))
        # Arrow releases the interpreter's lock, so a table is written while the next is made.
        thread = stack.enter_context(ThreadPoolExecutor(1))
        writing = thread.submit(int)
        for chunk in tables.chunks_for(names):
            for name, writer in writers.items():
                table = _inert(tables.of(chunk, name))
                writing.result()
                writing = thread.submit(writer.write, table)
        writing.result()


def _inert(table: pa.Table) -> pa.Table:
    columns = [
        _inert_text(column) if column.type == TEXT and column.null_count < len(column) else column
        for column in table.columns
    ]
    return pa.table(columns, names=[as_inert(name) for name in table.column_names])


def _inert_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    is_suspect = pc.is_in(pc.utf8_slice_codeunits(column, 0, 1), _SUSPECT).combine_chunks()
    if not is_suspect.true_count:
        return column
    inert = [as_inert(text) for text in column.filter(is_suspect).to_pylist()]
    return pc.replace_with_mask(column, is_suspect, pa.array(inert, TEXT))
