import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from annotation.formats.dates import AmbiguousDate, iso_time, moment_in
from annotation.formats.files import File
from annotation.formats.mapping import Mapping, MappingNeeded
from annotation.formats.registry import Reading
from annotation.formats.sources import open_source
from dialjury.errors import InputError


def read(content, name="log.csv", **mapping):
    file = File.of(name, content.encode() if isinstance(content, str) else content)
    with open_source([file], Mapping(**mapping)) as source:
        return [dialog for _, dialog in Reading(source)]


def said(dialogs):
    return [[f"{t['speaker'][0]}:{t['text']}" for t in d["turns"]] for d in dialogs]


def as_csv(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def as_workbook(rows):
    book, content = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


ROWS = [
    ["Conversation ID", "Turn", "Role", "Utterance", "confidence", "Satisfaction", "phone"],
    ["007", "1", "Customer", "NA", "0.5", "4", "mobile"],
    ["8", "0", "U", "café, “null”", "", "", "fixed"],
    ["007", "0", "Agent", "Where to?", "", "", "mobile"],
]
DIALOGS = [
    {
        "id": "007",
        "labels": {"satisfaction": 4},
        "meta": {"phone": "mobile"},
        "turns": [
            {"speaker": "system", "text": "Where to?"},
            {"speaker": "user", "text": "NA", "confidence": 0.5},
        ],
    },
    {"id": "8", "meta": {"phone": "fixed"}, "turns": [{"speaker": "user", "text": "café, “null”"}]},
]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", as_csv(ROWS)),
        ("a.csv", as_csv(ROWS).encode("utf-8-sig")),
        ("a.txt", as_csv(ROWS, delimiter="\t").encode("utf-16")),
        ("a.csv", as_csv(ROWS, delimiter=";").replace("0.5", "0,5").encode("cp1252")),
        ("a", as_csv([["March calls"], [], *ROWS, []])),
        ("a.xlsx", as_workbook(ROWS)),
        ("a.json", json.dumps(RECORDS, indent=1)),
        ("a.jsonl", "\n".join(map(json.dumps, RECORDS))),
    ],
    ids=range(8),
)
def test_a_turn_per_row_reads_the_same_however_it_was_saved(name, content):
    assert read(content, name) == DIALOGS


@settings(max_examples=40)
@given(st.lists(st.text(st.characters(exclude_categories=["Cs", "Cc", "Cf"])), min_size=1))
def test_any_text_survives_a_table(texts):
    rows = [["dialog_id", "speaker", "text"], *(["d", "user", text] for text in texts)]
    turns = read(as_csv(rows).encode("utf-8-sig"))[0]["turns"]
    assert [turn["text"] for turn in turns] == [text.strip() for text in texts]


def test_a_cell_of_200_kb_is_a_turn():
    text = "<b>שלום</b> 🙂" * 12_000
    assert said(read(as_csv([["id", "transcript"], ["1", f"User: {text}"]]))) == [[f"u:{text}"]]


def test_unknown_columns_and_speakers_are_asked_for_and_then_read():
    log = "fall,wer,was\n1,Kunde,Hallo\n1,Anna,Guten Tag\n"
    with pytest.raises(MappingNeeded, match="which of its columns has the speaker and the text"):
        read(log)
    columns = {"fall": "dialog", "WER": "speaker", "was": "text"}
    with pytest.raises(MappingNeeded, match=r"line 2: .* “Kunde”, “Anna”"):
        read(log, columns=columns)
    dialogs = read(log, columns=columns, speakers={"kunde": "user", "Anna": "system"})
    assert said(dialogs) == [["u:Hallo", "s:Guten Tag"]]


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("dialog_id,speaker,text,message\n1,U,a,b\n", "could be the column “text” or “message”"),
        ("ref,speaker,text\n1,U,a\n", "no column of dialog ids"),
        ("dialog_id,speaker,text\n1,U,a\n1,,b\n", "line 3 has no speaker"),
        ("dialog_id,speaker,text\n1,U,a\n,S,b\n1,U,c\n", "line 3 has no dialog id"),
        ("dialog_id,speaker,text,time\n1,U,a,03/04/2026 9:00\n", "day or the month first"),
        ("dialog_id,speaker,text,timestamp\n1,U,a,soon\n", "line 2: “soon” should be a date"),
        ("dialog_id,speaker,text,system\n1,U,a,v1\n1,S,b,v2\n", "more than one “system”"),
        ("id,context\n1,User: a\n1,User: b\n", "line 3 has the id “1” of line 2"),
    ],
)
def test_nothing_ambiguous_is_guessed(log, cause):
    with pytest.raises(InputError, match=cause):
        read(log)


def test_a_log_without_ids_is_cut_per_caller_at_the_gap():
    log = (
        "user_id,timestamp,speaker,text\n"
        "a,03/04/2026 09:00,user,one\nb,03/04/2026 09:01,user,two\n"
        "a,03/04/2026 09:30,bot,three\na,13/04/2026 09:00,user,four\n"
    )
    with pytest.raises(MappingNeeded, match="--gap MINUTES"):
        read(log)
    dialogs = read(log, gap_minutes=30)
    assert said(dialogs) == [["u:one", "s:three"], ["u:two"], ["u:four"]]
    assert [d["caller"] for d in dialogs] == ["a", "b", "a"]
    assert dialogs[0]["started_at"] == "2026-04-03T09:00:00Z"
    assert dialogs[0]["turns"][1]["start"] == 1800
    assert len(read(log, gap_minutes=29)) == 4


def test_a_chats_unknown_role_is_mapped_too():
    chat = json.dumps({"messages": [{"role": "Kunde", "content": "a"}]})
    with pytest.raises(MappingNeeded, match="“kunde”"):
        read(chat, "a.jsonl")
    assert said(read(chat, "a.jsonl", speakers={"Kunde": "user"})) == [["u:a"]]


def test_an_exchange_per_row_gives_two_turns():
    log = "session,user,bot\n1,,Welcome\n1,hi,hello\n"
    assert said(read(log)) == [["s:Welcome", "u:hi", "s:hello"]]


def test_rows_with_one_transcript_are_raters_forms():
    text = "User: hi\nSystem: a list\nof two\nNote: lines\nUser:"
    rows = [{"context": text, "fluent": 3}, {"context": text, "fluent": "N/A", "overall": 5}]
    [dialog] = read(json.dumps(rows), "bot7.json")
    assert said([dialog]) == [["u:hi", "s:a list\nof two\nNote: lines", "u:"]]
    assert dialog["system"] == "bot7"
    assert dialog["answers"] == [{"values": {"fluent": 3}}, {"values": {"overall": 5}}]


def test_equal_transcripts_with_their_own_ids_or_labels_are_both_kept():
    assert len(read("id,transcript,rating\n1,User: hi,3\n2,User: hi,4\n")) == 2
    dialogs = read("transcript,satisfaction\nUser: hi,3\nUser: hi,4\n")
    assert [dialog["labels"]["satisfaction"] for dialog in dialogs] == [3, 4]


@pytest.mark.parametrize(
    "text",
    [
        "User: a\nBot: b\n\nUser: c\n",
        "Calls of March\n\nUSER: a\r\nAssistant : b\r\n\r\n\r\nU: c",
        "User\u00a0: a\nBot:\u00a0b\n\nUser: c\n",
        "User: a\n\nBot: b\n\n\nUser: c\n",
        "Dialog 1\nUser: a\n\nBot: b\n\nDialog 2\nUser: c\n",
        "[09:00:01] User: a\n[09:00:05] Bot: b\n---\nUser (09:10): c\n---\n",
    ],
)
def test_plain_text_is_cut_into_dialogs(text):
    assert said(read(text, "calls.txt")) == [["u:a", "s:b"], ["u:c"]]


def test_plain_text_with_other_names_needs_them_mapped():
    text = "Ann: a\nRobo: b\nAnn: c\n"
    with pytest.raises(MappingNeeded, match="“Ann”, “Robo”"):
        read(text, "a.txt")
    speakers = {"Ann": "user", "Robo": "system"}
    assert said(read(text, "a.txt", speakers=speakers)) == [["u:a", "s:b", "u:c"]]


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-14 15:30", "2026/03/14 15:30:00", "14.03.2026 15:30", "14/3/26 15:30"),
        *("3/14/2026 3:30 PM", "March 14, 2026 3:30 pm", "14-Mar-2026 15:30", "1773502200"),
        *("Sat, 14 Mar 2026 16:30:00 +0100", "2026-03-14 15:30:00 UTC", "1773502200000"),
        *("14 March 2026 16:30 GMT+1", "46095.6458333", "20260314T153000Z"),
    ],
)
def test_spellings_of_one_moment(text):
    assert iso_time(moment_in(text)) == "2026-03-14T15:30:00Z"


@pytest.mark.parametrize("text", ["March 2026", "15:30", "14 March 2026 9:00 CST", "31/02/2026"])
def test_a_partial_or_impossible_date_is_refused(text):
    with pytest.raises(ValueError, match="should be a date"):
        moment_in(text)


def test_a_files_other_dates_settle_the_order():
    with pytest.raises(AmbiguousDate):
        moment_in("03/04/2026")
    turns = [{"speaker": "user", "text": "hi"}]
    lines = [json.dumps({"started_at": d, "turns": turns}) for d in ("03/04/2026", "03/24/2026")]
    assert read("\n".join(lines), "a.jsonl")[0]["started_at"] == "2026-03-04T00:00:00Z"
    with pytest.raises(MappingNeeded, match=r"line 1: .* --dates day-first"):
        read(lines[0], "a.jsonl")
    assert read(lines[0], "a.jsonl", date_order="day-first")[0]["started_at"][:10] == "2026-04-03"
