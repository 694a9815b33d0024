"""Files that are damaged or extreme get a clear refusal, or their right value."""

import io
import json
import zipfile
from datetime import date

import pytest

from annotation.formats import tables
from annotation.formats.answers import Layout, read_answers
from annotation.formats.answers.replies import ticked
from annotation.formats.files import File
from annotation.formats.mapping import Mapping
from annotation.formats.registry import Reading
from annotation.formats.sources import open_source
from annotation.questionnaires import from_yaml
from dialjury.errors import InputError
from tests.annotation.formats.test_tables import table_of, workbook

DEEP = "[" * 1000 + "]" * 1000


def dialogs_in(name, text, mapping=None):
    with open_source([File.of(name, text.encode())], mapping) as source:
        return [dialog for _, dialog in Reading(source)]


def edited_workbook(old, new):
    book = zipfile.ZipFile(io.BytesIO(workbook(A=[["item", "label"], ["a", date(2020, 1, 1)]])))
    with zipfile.ZipFile(edited := io.BytesIO(), "w") as archive:
        for name in book.namelist():
            archive.writestr(name, book.read(name).replace(old, new))
    return edited.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (edited_workbook(b">43831<", b">-1e308<"), "cannot be read as a workbook"),
        (edited_workbook(b'r="B2"', b'r="ITEMB2"'), "16,384 columns"),
        (edited_workbook(b'r="B2"', b"r='XFD6000'"), "50,000,000 cells"),
        (edited_workbook(b">a<", b">a_x0000_<"), "line 2: .* NUL"),
        ('[{"item": "a\\u0000"}]', "line 1: .* NUL"),
        (f'{{"item": 1}}\n{{"item": {DEEP}}}', "line 2: .* nested"),
        ("item,label\n" + "a,1\n" * 300_000 + "\0", "line 300002: .* NUL"),
    ],
    ids=range(7),
)
def test_a_table_that_cannot_be_held_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        table_of(content)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([{"item": n, f"q{n}": 1} for n in range(20)]),
        "item,worker," + ",".join(f"q{n}" for n in range(20)) + "\n1,a,1" * 20,
        "item,question,label\n" + "".join(f"{n // 2},q{n},1\n" for n in range(40)),
        "HITId\tWorkerId\tAnswer.taskAnswers\n"
        + "".join(f'h\tw\t{{"q{n}":1}}\n' for n in range(20)),
    ],
    ids=["json", "short rows", "long", "mturk"],
)
def test_a_small_file_cannot_stand_for_a_huge_table(content, monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 300)
    with pytest.raises(InputError, match="a table of over 300 cells"):
        read_answers(File.of("a.csv", content.encode()), Layout())


def test_a_formula_s_error_is_no_blank():
    assert table_of(workbook(A=[["item", "label"], ["a", "#REF!"]])).column("label") == ["#REF!"]


def test_a_number_beyond_64_bits_keeps_its_digits():
    text = json.dumps([{"id": 10**30 + 1, "turns": [{"speaker": "user", "text": "Hi"}]}])
    assert dialogs_in("a.json", text)[0]["id"] == str(10**30 + 1)


def test_json_inside_a_cell_is_checked_too():
    assert ticked(DEEP) == [DEEP]
    content = f'HITId\tWorkerId\tAnswer.taskAnswers\nh\tw\t{{"q":{DEEP}}}\n'.encode()
    with pytest.raises(InputError, match=r"line 2: Answer\.taskAnswers is not"):
        read_answers(File.of("a.tsv", content), Layout())


def test_a_submit_time_before_the_calendar_is_left_out():
    content = b"HITId,WorkerId,SubmitTime,Answer.q\nh,w,Mon Jan 01 00:00:00 +2300 0001,1\n"
    assert "created_at" not in read_answers(File.of("a.csv", content), Layout()).details[0]


def test_long_lines_are_recognised_in_linear_time():
    """Each of these would take hours with a pattern that backtracks."""
    turns = [{"speaker": "user", "text": "," * 900_000}]
    assert dialogs_in("a.json", json.dumps({"turns": turns}))[0]["turns"] == turns
    text = f"User: Hi\nCall {'-' * 5000}{'9' * 5000} ends\nSystem: Bye"
    assert len(dialogs_in("a.txt", text)) == 1


def test_an_endless_gap_cuts_nothing():
    text = "speaker,text,timestamp\nuser,Hi,2026-01-01\nuser,Bye,2027-01-01\n"
    assert len(dialogs_in("a.csv", text, Mapping(gap_minutes=1e300))) == 1


def asking(options):
    return from_yaml(
        f"name: n\nquestions: [{{name: q, text: t, kind: nominal, options: {options}}}]"
    )


def test_yaml_keeps_what_only_looks_like_a_number():
    options = asking("[10:30, 007, 2026-02-30, 0x10, 4, 1.5]").questions[0].options
    assert [option.value for option in options] == ["10:30", "007", "2026-02-30", "0x10", 4, 1.5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ('["a\\0"]', "NUL"),
        ('["\\UFFFFFFFF"]', "not valid YAML"),
        ("[{value: 1, value: 2}]", "Line 2 gives 'value' a second time"),
        ("&a [*a]", "aliases"),
        (
            "[&a0 {x: 1}" + "".join(f", &a{n + 1} {{<<: [*a{n}, *a{n}]}}" for n in range(60)) + "]",
            "aliases",
        ),
    ],
    ids=range(5),
)
def test_bad_yaml_names_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        asking(options)


@pytest.mark.parametrize("seconds", ["1209", "1209.0", "1.209", "1,209"])
def test_a_work_time_is_whole_seconds_however_it_was_saved(seconds):
    content = f"HITId;WorkerId;WorkTimeInSeconds;Answer.q\nh;w;{seconds};1\n".encode()
    assert read_answers(File.of("a.csv", content), Layout()).details[0]["seconds"] == 1209
