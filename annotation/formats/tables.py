"""The one table reader: CSV, TSV, XLSX or JSON records, as people really save them.

Every cell is text, so `007` and `NA` stay as they are. `Table.numbers` reads a column as numbers.
"""

import csv
import io
import json
import re
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from annotation.formats.files import MAX_LINE_LENGTH, MB, File
from annotation.formats.numbers import MISSING, is_number, proven_marks, readings
from annotation.formats.records import json_records
from annotation.formats.storable import storable
from annotation.formats.workbooks import MAX_CELLS, is_workbook, sheets_of
from dialjury.errors import InputError

Row = tuple[int, list[str]]  # The line that it starts on, and its cells.

_N_HEAD_ROWS = 50
_N_ROWS_AT_ONCE = 500
_MAX_SHARED_TEXTS = 50_000
_DELIMITERS = ",;\t|"
_TOTALS = {"total", "totals", "grand total", "sum", "average", "mean"}
_JSON_START = re.compile(r"\s*(\[\s*[\[{\]]|\{\s*\")")

csv.field_size_limit(MAX_LINE_LENGTH)


def column_key(name: str) -> str:
    """`Worker ID`, `worker_id` and `WorkerId` are one name."""
    return re.sub(r"[\s_\-#]+", "", name).casefold()


def check_span(name: str, n_cells: int) -> None:
    """Rows that each name other columns make a table that is far larger than its file."""
    if n_cells > MAX_CELLS:
        raise InputError(f"{name} would make a table of over {MAX_CELLS:,} cells. Split it.")


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]  # The header, as written.
    cells: list[list[str]]  # Trimmed, column by column. No row is empty.
    lines: Sequence[int]  # Where each row starts in the file.
    delimiter: str = ""

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        """Where a row is, to begin a message with."""
        return f"{self.name}, line {self.lines[row]}"

    def find(self, *names: str) -> int | None:
        """The position of the column with the first of these names that the table has."""
        for name in names:
            alike = self._positions.get(column_key(name), [])
            exact = [position for position in alike if self.columns[position] == name]
            if len(alike) > 1 and len(exact) != 1:
                raise InputError(f"{self.name} has several columns named “{name}”. Keep one.")
            if alike:
                return (exact or alike)[0]
        return None

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.columns):
            positions.setdefault(column_key(name), []).append(position)
        return positions

    def column(self, *names: str) -> list[str]:
        """The cells of a column that must be there, under one of these names."""
        position = self.find(*names)
        if position is None:
            found = ", ".join(f"“{column[:40]}”" for column in self.columns[:20] if column)
            raise InputError(f"{self.name} has no column “{names[0]}”. Its columns are {found}.")
        return self.cells[position].copy()

    def numbers(self, *names: str) -> list[float | None]:
        """A column as numbers, with None for a blank or a usual word for one, such as NA."""
        cells = self.column(*names)
        texts = [text for text in dict.fromkeys(cells) if text.lower() not in MISSING]
        marks = proven_marks(texts)
        values: dict[str, float] = {}
        for text in texts:
            found = readings(text)
            if len(set(found.values())) > 1:
                found = {m: n for m, n in found.items() if self._allows(m, text, marks)}
            if len(set(found.values())) != 1:
                cause = (
                    "could be a decimal or a thousand. Write it without a thousands separator, "
                    "or with another number of decimals"
                    if is_number(text)
                    else "is not a number"
                )
                raise InputError(f"{self.place(cells.index(text))}: “{text[:60]}” {cause}.")
            values[text] = next(iter(found.values()))
        return [values.get(text) for text in cells]

    def _allows(self, mark: str, text: str, proven: set[str]) -> bool:
        """Whether 1.234 or 1,234 may be read with this decimal mark."""
        if proven:
            return proven == {mark}
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        return mark in text and mark == ("," if self.delimiter == ";" else ".")


def read_table(source: Path | str | File, *, expected: Collection[str] = ()) -> Table:
    """Read a table. `expected` are column names that help to find its header and its sheet."""
    file = source if isinstance(source, File) else File.at(Path(source))
    keys = {column_key(name) for name in expected}
    if is_workbook(file):
        return _table(file, _sheet_rows(file, keys), keys)
    head = file.head()
    if _JSON_START.match(head):
        return _table(file, _json_rows(file), keys)
    file.check_size()
    if "\0" in head:
        raise InputError(f"{file.name} is not a table. Use CSV, TSV, XLSX or a JSON list.")
    delimiter = max(_DELIMITERS, key=lambda candidate: _fit(head, candidate, keys))
    try:
        return _table(file, _text_rows(file, delimiter), keys, delimiter)
    except InputError:
        if delimiter != "\t":
            raise
    # Many programs write tab-separated text without quoting, so its quotes are only quotes.
    rows = ((number, line.split("\t")) for number, line in file.lines())
    return _table(file, rows, keys, delimiter)


def _table(file: File, raw: Iterable[Row], keys: set[str], delimiter: str = "") -> Table:
    filled = _filled(raw)
    head = list(islice(filled, _N_HEAD_ROWS))
    if not head:
        raise InputError(f"{file.name} is empty.")
    start = _header_position([cells for _, cells in head], keys)
    header = head[start][1]
    body = _fitted(file, chain(head[start + 1 :], filled), header, delimiter)
    columns: list[list[str]] = [[] for _ in header]
    shared: list[dict[str, str]] = [{} for _ in header]
    lines = array("q")
    while rows := list(islice(body, _N_ROWS_AT_ONCE)):
        lines.extend([line for line, _ in rows])
        by_column = zip(*(cells for _, cells in rows), strict=True)
        for column, known, cells in zip(columns, shared, by_column, strict=True):
            # Most cells repeat an earlier one, and then take only a pointer's worth of memory.
            if len(known) > _MAX_SHARED_TEXTS:
                known.clear()
            column.extend(map(known.setdefault, cells, cells))
    last = [column[-1] for column in columns if column]
    if "" in last and last[0].lower().rstrip(":") in _TOTALS:
        lines.pop()
        for column in columns:
            column.pop()
    return Table(file.name, header, columns, lines, delimiter)


def _fitted(file: File, rows: Iterable[Row], header: list[str], delimiter: str) -> Iterator[Row]:
    width, n_padded = len(header), 0
    for line, cells in rows:
        if len(cells) != width:
            if _is_comment(cells):
                continue
            if any(cells[width:]):
                raise InputError(
                    f"{file.place(line)} has {len(cells)} cells, but the header has {width}. "
                    f"Put quotes around a value that holds “{delimiter or ','}”."
                )
            check_span(file.name, n_padded := n_padded + max(0, width - len(cells)))
            cells = (cells + [""] * width)[:width]
        if cells != header:  # Files that were joined repeat it.
            yield line, cells


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    for line, raw in rows:
        cells = list(map(str.strip, raw))
        if any(cells):
            yield line, cells


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ")


def _n_expected(cells: list[str], keys: set[str]) -> int:
    return len(keys.intersection(column_key(cell) for cell in cells if len(cell) < 200))


def _header_position(rows: list[list[str]], keys: set[str]) -> int:
    """The first row with the most expected names, or else the first that is as wide as most."""
    matches = [_n_expected(cells, keys) for cells in rows]
    if max(matches) > 1:
        return matches.index(max(matches))
    widths = [0 if _is_comment(cells) else sum(map(bool, cells)) for cells in rows]
    usual = max(Counter(widths).items(), key=lambda pair: (pair[0] > 1, pair[1], pair[0]))[0]
    # Tables saved with their index have no name for the first column.
    return next(
        position
        for position, (cells, width) in enumerate(zip(rows, widths, strict=True))
        if width + (width > 1 and not cells[0]) >= usual
    )


def _fit(text: str, delimiter: str, keys: set[str]) -> tuple[int, int, int]:
    """How much like a table the text looks when it is split at this delimiter."""
    reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
    rows = list(islice(filter(any, reader), _N_HEAD_ROWS))
    if not rows:
        return 0, 0, 0
    width, count = Counter(map(len, rows)).most_common(1)[0]
    return max(_n_expected(cells, keys) for cells in rows), count * (width > 1), width


def _text_rows(file: File, delimiter: str) -> Iterator[Row]:
    lines = (line for _, line in file.lines())
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = (
            f"a cell is longer than {MAX_LINE_LENGTH // MB} MB"
            if "limit" in str(error)
            else 'a quote is not closed, or text follows it. Write a quote inside quotes as ""'
        )
        raise InputError(f"{file.place(line)}: {cause}.") from None


def _sheet_rows(file: File, keys: set[str]) -> list[Row]:
    """The rows of the sheet that has the expected columns, or of the only one with a table."""
    sheets = {
        name: list(_filled((number, list(map(_cell_text, row))) for number, row in rows))
        for name, rows in sheets_of(file).items()
    }
    fits = {
        name: max((_n_expected(c, keys), sum(map(bool, c)) > 1) for _, c in rows[:_N_HEAD_ROWS])
        for name, rows in sheets.items()
        if rows
    }
    best = [name for name, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        names = " and ".join(f"“{name}”" for name in best)
        raise InputError(f"{file.name} has a table on the sheets {names}. Save one on its own.")
    rows = sheets[best[0]] if best else []
    return [(number, storable(cells, file.place(number))) for number, cells in rows]


def _json_rows(file: File) -> list[Row]:
    records = list(json_records(file))
    if all(isinstance(record, list) for _, record in records):
        return [(line, [_cell_text(value) for value in record]) for line, record in records]
    for line, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{file.place(line)}: each row should be an object.")
    header = list(dict.fromkeys(key for _, record in records for key in record))
    check_span(file.name, len(header) * len(records))
    rows = [(line, [_cell_text(record.get(key)) for key in header]) for line, record in records]
    return [(1, header), *rows]


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # Workbooks keep 17 as 17.0.
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return "" if value is None else str(value)
