import csv
import io
import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from annotation.formats.files import File
from annotation.formats.tables import read_table
from dialjury.errors import InputError

EXPECTED = ("item", "worker", "label")
CLEAN = "item,worker,label\n007,José,2.5\nNA,null,3\n"


def rows_of(table):
    return [list(row) for row in zip(*table.cells, strict=True)]


def table_of(content, name="t.csv", expected=EXPECTED):
    content = content.encode() if isinstance(content, str) else content
    return read_table(File.of(name, content), expected=expected)


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


ROWS = [["item", "worker", "label"], ["007", "José", 2.5], ["NA", "null", 3]]
SPELLINGS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted decimal comma": CLEAN.replace("2.5", '"2,5"'),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("item,worker,label", "ITEM,Worker,Label"),
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Ratings, March\nExported today,,\n\n" + CLEAN,
    "total row": CLEAN + "Total,,5.5\n",
    "comments": "# ratings\n" + CLEAN + "# end\n",
    "joined files": "item,worker,label\n007,José,2.5\n\ufeffitem,worker,label\nNA,null,3",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "index column": ",item,worker,label\n0,007,José,2.5\n1,NA,null,3\n",
    "json list": json.dumps([dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]], indent=1),
    "json lines": "\n".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) for row in ROWS[1:]),
    "workbook": workbook(Notes=[["Read me"]], Data=[["Ratings"], [], *ROWS]),
}


@pytest.mark.parametrize("expected", [EXPECTED, ()])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_way_of_saving_gives_the_same_table(spelling, expected):
    table = table_of(SPELLINGS[spelling], expected=expected)
    assert table.column("item") == ["007", "NA"]
    assert table.column("worker") == ["José", "null"]
    assert table.numbers("label") == [2.5, 3]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.text('aé😀א,;\t"\n <', min_size=1), min_size=3, max_size=3), max_size=5),
    st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_wrote_reads_back(rows, delimiter):
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter).writerows([EXPECTED, *rows])
    trimmed = [[cell.strip() for cell in row] for row in rows]
    assert rows_of(table_of(saved.getvalue())) == [row for row in trimmed if any(row)]


def test_a_workbook_keeps_whole_numbers_whole_and_dates_readable():
    table = table_of(workbook(Data=[["item", "label"], [17, date(2026, 3, 1)]]))
    assert rows_of(table) == [["17", "2026-03-01"]]


def test_a_200_kb_cell_survives():
    assert table_of(f"item,label\n1,{'x' * 200_000}\n").column("label") == ["x" * 200_000]


def test_an_accent_after_a_long_run_of_ascii_is_still_read():
    text = "item,label\n" + "1,plain\n" * 50_000 + "2,café\n"
    for encoding in ("utf-8", "cp1252"):
        assert table_of(text.encode(encoding)).column("label")[-1] == "café"


def test_unquoted_tab_separated_text_keeps_its_quotes():
    assert table_of('item\tlabel\n1\t"Up" is fine\n').column("label") == ['"Up" is fine']


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "−2", "1 000", "1e2", "N/A"], [1.234, -2, 1000, 100, None]),
    ],
)
def test_a_column_settles_its_own_decimal_mark(cells, numbers):
    assert (
        table_of("item\tlabel\n" + "".join(f"i\t{c}\n" for c in cells)).numbers("label") == numbers
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv is empty"),
        ('item,label\na,"1,234"\n', "line 2: “1,234” could be a decimal or a thousand"),
        ("item,label\na,1\n\nb,good\n", "line 4: “good” is not a number"),
        ("item,label\na,1\nb,2,5\n", "line 3 has 3 cells, but the header has 2"),
        ('item,label\na,"1\nb,2\n', "line 2: a quote is not closed"),
        ("item,score\na,1\n", "no column “label”. Its columns are “item”, “score”"),
        ("item,Label,LABEL\na,1,2\n", "several columns named “label”"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\r", "t.csv"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
        (workbook(A=ROWS, B=ROWS), "a table on the sheets “A” and “B”"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_table_names_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        table_of(content).numbers("label")


def test_half_a_character_in_json_is_refused():
    with pytest.raises(InputError, match="half of a Unicode"):
        read_table(File.of("a.json", json.dumps([{"item": "\ud800", "label": 1}]).encode()))


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_fills_the_memory(tmp_path):
    book = Workbook()
    book.active["A1"], book.active["XFD1048576"] = "item", "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="stray cells"):
        read_table(tmp_path / "a.xlsx")
