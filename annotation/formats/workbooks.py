"""The sheets of an Excel workbook."""

import io
import re
from functools import reduce
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineWorkbook

from annotation.formats.files import DAMAGE, MAX_DOCUMENT_BYTES, MB, File
from dialjury.errors import InputError

MAX_CELLS = 50_000_000
MAX_COLUMNS = 16_384  # Excel's own.

_CELL_COLUMN = re.compile(rb""" r=["']([A-Za-z]{1,8})\d""")
_CELL_ROW = re.compile(rb""" r=["'][A-Za-z]*(\d{1,12})""")


def is_workbook(file: File) -> bool:
    return file.start(4) in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def sheets_of(file: File) -> dict[str, list[tuple[int, list[Any]]]]:
    """By each sheet's name, its rows that are not empty, with their numbers."""
    content = file.content()
    try:
        if content.startswith(b"PK"):
            _check_size(file, ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {}
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            # An error such as #DIV/0! is no blank, as in a CSV file.
            cells: list[Any] = sheet.to_python(preserve_errors=True)
            rows = enumerate(cells, sheet.start[0] + 1 if sheet.start else 1)
            sheets[name] = [(number, row) for number, row in rows if row.count("") < len(row)]
    except BaseException as error:
        is_panic = type(error).__name__ == "PanicException"  # From Rust. It cannot be imported.
        if not (is_panic or isinstance(error, (CalamineError, OSError, *DAMAGE))):
            raise
        cause = str(error).replace("\0", "").removesuffix(".")
        raise InputError(f"{file.name} cannot be read as a workbook: {cause}.") from None
    return sheets


def _check_size(file: File, book: ZipFile) -> None:
    if sum(member.file_size for member in book.infolist()) > MAX_DOCUMENT_BYTES:
        raise InputError(f"{file.name} unpacks to over {MAX_DOCUMENT_BYTES // MB} MB.")
    # Calamine lays out the whole rectangle, and aborts the process if memory runs out.
    for name in (name for name in book.namelist() if "worksheets/" in name):
        sheet = book.read(name)
        n_columns = max(map(_column_number, set(_CELL_COLUMN.findall(sheet))), default=1)
        n_rows = max(map(int, set(_CELL_ROW.findall(sheet))), default=1)
        if n_columns > MAX_COLUMNS or n_columns * n_rows > MAX_CELLS:
            raise InputError(
                f"{file.name} has a sheet that spans over {MAX_CELLS:,} cells or {MAX_COLUMNS:,} "
                "columns. Delete stray cells far from the table, or save it as CSV."
            )


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - 64, letters.upper(), 0)
