"""Dialogs in a table: CSV, TSV, a workbook or JSON records."""

import re
from collections.abc import Iterator

from annotation.formats.cells import drop_undated_time
from annotation.formats.columns import EXPECTED, Columns, columns_of
from annotation.formats.files import File
from annotation.formats.jsonl import TURNS_KEY
from annotation.formats.reader import Found, NoDialogs, Reader
from annotation.formats.sources import Source
from annotation.formats.tables import read_table
from annotation.formats.transcript_rows import dialogs_of_transcripts
from annotation.formats.turn_rows import dialogs_of_turns
from dialjury.errors import InputError

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".xlsm")
_JSON_ROWS = re.compile(r'\s*(\[\s*[\[{]|\{ *"[^\r\n,]*,[^\r\n]*\}[ \t]*[\r\n]+\{)')


def _recognises(file: File, head: str) -> bool:
    if file.name.lower().endswith(_SUFFIXES) or file.start(4) == b"PK\x03\x04":
        return True
    if head.lstrip().startswith(("[", "{")):
        return bool(_JSON_ROWS.match(head)) and not TURNS_KEY.search(head)
    lines = [line for line in head[:20_000].splitlines() if line.strip()][:20]
    n_separated = max(sum(mark in line for line in lines) for mark in ",;\t|")
    return "\0" not in head and n_separated >= 2


def _read(file: File, source: Source) -> Iterator[Found]:
    mapping = source.mapping
    try:
        table = read_table(file, expected={*EXPECTED, *mapping.columns})
    except InputError as error:
        if file.name.lower().endswith((*_SUFFIXES, ".jsonl", ".ndjson")):
            raise
        raise NoDialogs(error if len(source.files) == 1 else None) from None
    if not table:
        raise NoDialogs(InputError(f"{file.name} has a header, but no rows."))
    for name in mapping.columns if len(source.files) == 1 else ():
        table.column(name)  # Says so if a name is mistyped.
    columns = columns_of(table, mapping)
    if not columns.holds_dialogs:
        is_table = table.delimiter != "," or file.name.lower().endswith(_SUFFIXES)
        raise NoDialogs(_which_columns(columns) if is_table or len(source.files) == 1 else None)
    drop_undated_time(columns)
    if mapping.ask_first:
        raise columns.question(f"This is how we understand {file.name}.", "")
    dialogs = dialogs_of_transcripts if "conversation" in columns else dialogs_of_turns
    is_simulated = "simulated" in table.columns and set(table.column("simulated")) == {"true"}
    for place, dialog in dialogs(columns):
        if is_simulated and isinstance(dialog, dict):  # As our own exports mark it.
            dialog["simulated"] = True
        yield place, dialog


def _which_columns(columns: Columns) -> InputError:
    names = ", ".join(f"“{name[:40]}”" for name in columns.table.columns[:20] if name)
    lacking = " and the ".join(role for role in ("speaker", "text") if role not in columns)
    return columns.question(
        f"{columns.table.name}: we do not know which of its columns has the {lacking}.",
        f'They are {names}. Say so with --column "NAME=speaker" and --column "NAME=text", or with '
        '--column "NAME=conversation" for whole transcripts.',
    )


READER = Reader("table", "A table with a turn or a transcript per row", _recognises, _read)
