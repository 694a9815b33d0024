import json
import math

import pytest

from annotation.formats.files import File
from annotation.formats.registry import Reading
from annotation.formats.sources import open_source
from dialjury.errors import InputError


def read(files, format_name=None):
    given = [File.of(n, c.encode() if isinstance(c, str) else c) for n, c in files.items()]
    with open_source(given) as source:
        return [dialog for _, dialog in Reading(source, format_name)]


DIALOGS = [
    {"id": "007", "turns": [{"speaker": "user", "text": "café “NA” <b>"}]},
    {"id": "8", "turns": [{"speaker": "system", "text": "", "start": 0.5}]},
]
LINES = "".join(json.dumps(dialog, ensure_ascii=False) + "\n" for dialog in DIALOGS)


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.encode("cp1252"),
        "\n" + LINES.replace("\n", "\r\n\r\n"),
        LINES.replace('"user"', '"Customer"').replace('"id": "8"', '"ID": 8, "caller": NaN'),
        json.dumps(DIALOGS),
        json.dumps(DIALOGS, indent=2),
        "\n".join(json.dumps(dialog, indent=2) for dialog in DIALOGS),
    ],
    ids=range(9),
)
def test_our_format_reads_the_same_however_it_was_saved(content):
    assert read({"c.txt": content}) == DIALOGS


def test_a_target_label_saved_as_text_is_a_number():
    labels = {"satisfaction": "4", "task_success": "TRUE", "anger": "n/a", "code": "007"}
    [dialog] = read({"c.jsonl": json.dumps(DIALOGS[0] | {"labels": labels})})
    assert dialog["labels"] == {"satisfaction": 4, "task_success": 1, "code": "007"}


def test_ids_are_made_from_content_and_position():
    text = '{"turns": [{"speaker": "user", "text": "hi"}]}\n' * 2
    ids = [dialog["id"] for dialog in read({"a.jsonl": text})]
    assert len(set(ids)) == 2
    resaved = text.replace("\n", "\r\n").encode("utf-16")
    assert [dialog["id"] for dialog in read({"b.jsonl": resaved})] == ids
    assert read({"a.jsonl": text.replace("hi", "ho")})[0]["id"] not in ids


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "c.jsonl is empty"),
        (LINES + '{"turns": [', "c.jsonl, line 3: not valid JSON"),
        ('{"turns": [\n' + LINES, "c.jsonl, line 1: not valid JSON"),
        (LINES + '\n{"turns": [{"speaker": "user"}]}', r"line 4: turns\[0\].text is missing"),
        (LINES.replace("system", "narrator"), "line 2: .*speaker should be .*'narrator'"),
        (json.dumps([*DIALOGS, {}], indent=0), "line 21: turns is missing"),
        (json.dumps(DIALOGS)[:-1], "no closing"),
        ('{"a":' * 5000, "nested too deeply"),
        ('{"format_version": 2, "turns": []}', "newer DialJury"),
        (b"\xef\xbb\xbf" + LINES.encode() + b'{"\xff"}', "line 3: this is not"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_names_itself_the_line_and_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read({"c.jsonl": content})


def test_unknown_files_and_formats_say_what_we_read():
    with pytest.raises(InputError, match=r"No dialogs were found in notes\.txt.*DSTC2"):
        read({"notes.txt": "March was busy."})
    with pytest.raises(InputError, match="Choose from: dstc"):
        read({"c.jsonl": LINES}, "pdf")


USS = (
    '\nUSER\t"Up, Up"\tInform\t3,4\nSYSTEM\tIs "Up" fine?\t\t\nUSER\tOVERALL\t\t5,4,4\n'
    "\nUSER\tNA\t\t1\nUSER\tOVERALL\t\t2\n"
)


@pytest.mark.parametrize(
    "content",
    [
        USS,
        "Ratings\n" + USS.replace("\t\t\n", "\n").replace("USER", "User").replace("\n", "\r\n"),
        USS.replace('"Up, Up"', '"""Up, Up"""').replace('Is "Up" fine?', '"Is ""Up"" fine?"'),
    ],
    ids=["published", "edited", "spreadsheet"],
)
def test_uss_ratings_become_answers_without_workers(content):
    first, second = read({"u.txt": content})
    assert [turn["text"] for turn in first["turns"]] == ['"Up, Up"', 'Is "Up" fine?']
    assert first["turns"][0]["annotated_acts"] == ["Inform"]
    assert first["turns"][0]["answers"] == [{"values": {"turn_satisfaction": v}} for v in (3, 4)]
    assert first["answers"] == [{"values": {"satisfaction": v}} for v in (5, 4, 4)]
    assert [turn["text"] for turn in second["turns"]] == ["NA"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("5,4,4", "5,9", "line 4: ratings should be 1 to 5"),
        ("SYSTEM\t", "ROBOT\t", "line 3: a line should start with USER or SYSTEM"),
        ("SYSTEM\t", "\nSYSTEM\t", "line 4 follows a blank line"),
    ],
)
def test_a_bad_uss_line_is_named(old, new, message):
    with pytest.raises(InputError, match=message):
        read({"u.txt": USS.replace(old, new)})


def act(name, *slots):
    return {"act": name, "slots": list(slots)}


LOG = {
    "session-id": "voip-1",
    "session-date": "2013-03-26",
    "session-time": "02:40:44",
    "caller-id": "0123",
    "system-specific": {"dialog-manager": 0, "acoustic-condition": 1},
    "turns": [
        {
            "turn-index": 0,
            "output": {
                "transcript": "Which area?",
                "dialog-acts": [act("request", ["slot", "area"])],
                "aborted": True,
            },
            "input": {
                "start-time": 2.0,
                "end-time": 2.5,
                "live": {
                    "asr-hyps": [{"asr-hyp": "nor", "score": -0.5}, {"asr-hyp": "", "score": -2}],
                    "slu-hyps": [{"slu-hyp": [act("negate")], "score": 0.7}],
                },
            },
        }
    ],
}
LABEL = {
    "session-id": "voip-1",
    "turns": [
        {"transcription": "north", "semantics": {"json": [act("inform", ["area", "north"])]}}
    ],
    "task-information": {
        "goal": {"text": "Eat in the north."},
        "feedback": {
            "success": False,
            "questionnaire": [["The system understood me well.", "lightly disagree"]],
        },
    },
}


def test_a_dstc_label_file_fills_only_the_fields_for_what_people_added():
    [logged] = read({"a/log.json": json.dumps(LOG)})
    assert (logged["system"], logged["caller"]) == ("DM0", "0123")
    assert logged["started_at"] == "2013-03-26T02:40:44Z"
    assert logged["turns"][0] == {
        "speaker": "system",
        "text": "Which area?",
        "acts": ["request(area)"],
    }
    heard = logged["turns"][1]
    assert (heard["text"], heard["acts"], heard["barge_in"]) == ("nor", ["negate()"], True)
    assert heard["confidence"] == pytest.approx(math.exp(-0.5))
    assert len(heard["nbest"]) == 2

    [labelled] = read({"a/log.json": json.dumps(LOG), "a/label.json": json.dumps(LABEL)})
    heard.update(transcript="north", annotated_acts=["inform(area=north)"])
    added = {"goal": "Eat in the north.", "labels": {"satisfaction": 3, "task_success": 0}}
    assert labelled == logged | added


@pytest.mark.parametrize(
    ("change", "message"),
    [({"session-id": "voip-2"}, "it labels voip-2"), ({"turns": []}, "it has 0 turns")],
)
def test_labels_of_another_call_are_refused(change, message):
    with pytest.raises(InputError, match=f"a/label.json .*{message}"):
        read({"a/log.json": json.dumps(LOG), "a/label.json": json.dumps(LABEL | change)})


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(DIALOGS[0] | {"started_at": "2026-03-01 09:" + "9" * 50}),
        json.dumps([{"a": [10**30], "b": 1}]),
    ],
    ids=["minutes", "cell"],
)
def test_an_endless_number_is_refused(content):
    with pytest.raises(InputError):
        read({"c.json": content})
