"""The tidy tables as CSV files."""

import codecs
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import CSVWriter

from scoring.exports.contents import Chunk, Contents
from scoring.exports.formulas import FORMULA, as_inert
from scoring.exports.tables import TEXT, Tables


def write(contents: Contents, folder: Path) -> None:
    tables = Tables(contents)
    with ExitStack() as stack:
        writers = {}
        for name, empty in tables.of(Chunk({}, [], [], [])).items():
            file = stack.enter_context((folder / f"{name}.csv").open("wb"))
            file.write(codecs.BOM_UTF8)  # Without it, Excel garbles all but ASCII.
            writers[name] = stack.enter_context(CSVWriter(file, _inert(empty).schema))
        for chunk in contents.chunks():
            for name, table in tables.of(chunk).items():
                writers[name].write(_inert(table))


def _inert(table: pa.Table) -> pa.Table:
    columns = [_inert_text(column) if column.type == TEXT else column for column in table.columns]
    return pa.table(columns, names=[as_inert(name) for name in table.column_names])


def _inert_text(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if not pc.any(pc.match_substring_regex(column, FORMULA)).as_py():
        return column
    return pa.array([text and as_inert(text) for text in column.to_pylist()], TEXT)
