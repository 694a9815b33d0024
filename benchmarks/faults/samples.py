"""Small valid files of each kind that we read, for the fuzzer to damage. All are made up."""

import csv
import io
import json
from pathlib import Path
from typing import Any

from openpyxl import Workbook

import annotation.questionnaires

Sample = dict[str, bytes]  # Files that are read together, by name.


def _json(*records: Any, name: str = "a.json") -> Sample:
    return {name: "\n".join(map(json.dumps, records)).encode()}


def _table(text: str) -> list[Sample]:
    rows, book, sheet = list(csv.reader(io.StringIO(text))), Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(sheet)
    return [
        {"a.csv": text.encode()},
        {"a.tsv": "\r\n".join("\t".join(row) for row in rows).encode("utf-16")},
        {"a.xlsx": sheet.getvalue()},
        _json([dict(zip(rows[0], row, strict=True)) for row in rows[1:]]),
    ]


_TURNS = [
    {"speaker": "system", "text": "Where to?", "start": 0, "end": 1.1, "acts": ["request(to)"]},
    {"speaker": "user", "text": "air fort", "transcript": "airport", "confidence": 0.6}
    | {"nbest": [{"text": "air", "score": -1}], "audio": "1.wav", "labels": {"anger": 0}}
    | {"feedback": True, "answers": [{"worker": "w", "values": {"fine": 1}}]},
]
_HOW = {"state": "confirmed", "seconds": 9.5, "created_at": "2026-03-02T10:00:00Z"}
_CALL = {
    **{"id": "1", "system": "v2", "caller": "c", "started_at": "2026-03-01T09:30:00Z"},
    **{"meta": {"phone": "mobile"}, "labels": {"satisfaction": 4}, "turns": _TURNS},
    "events": [{"kind": "tool_call", "before_turn": 1, "text": "sky"}],
    "answers": [{"study": "s", "worker": "w", "values": {"q": 3, "why": "slow"}, "meta": _HOW}],
    "consensus": [{"study": "s", "question": "q", "label": 3, "is_decided": True}],
}
_OPTIONS = [{"value": 1, "label": "Bad"}, {"value": 3, "label": "Good"}]
_ASKED = {"s": {"name": "s", "questions": [{"name": "q", "text": "Good?", "options": _OPTIONS}]}}
_EXPORTED = {
    "questionnaires": _ASKED,
    "study_selections": {"s": {"filters": {"system": "v2"}, "seed": 0, "is_random": True}},
    "answers": [{"study": "s", "values": {"q": 3}, "meta": {"created_at": "2026-03-01T10:00:00Z"}}],
    "asked_in": [{"study": "s", "gold": {"q": 3}}],
    "consensus": [{"study": "s", "question": "q", "label": 1, "is_decided": True}],
}
_ACTS = [{"act": "inform", "slots": [["food", "thai"]]}]
_LIVE = {"asr-hyps": [{"asr-hyp": "thai", "score": -0.1}], "slu-hyps": [{"slu-hyp": _ACTS}]}
_EXCHANGE = {
    "turn-index": 0,
    "output": {"transcript": "Hello", "dialog-acts": _ACTS, "start-time": 0.1, "aborted": False},
    "input": {"live": _LIVE, "start-time": 2, "end-time": 3, "audio-file": "1.wav"},
}
_LOG = {"session-id": "s", "session-date": "2013-03-28", "system-specific": {"dialog-manager": 1}}
_FEEDBACK = {"success": True, "questionnaire": [["The system understood me well.", "agree"]]}
_LABEL = {
    "turns": [{"transcription": "thai", "semantics": {"json": _ACTS}}],
    "task-information": {"goal": {"text": "Eat"}, "feedback": _FEEDBACK},
}
_VOTED = {
    "speaker": "S",
    "utterance": "Eh?",
    "annotations": [{"annotator-id": "w", "breakdown": "X"}],
}
_SENT = [{"sender": f"participant{n}", "text": "Hi", "evaluation_score": 1} for n in (1, 2)]
_SAID = {"speaker": "USER", "utterance": "Thai"}
_FRAMES = [{"actions": [{"act": "INFORM", "slot": "food", "values": ["thai"]}]}]
_UNIFIED = {"categorical": [{"intent": "inform", "domain": "eat", "slot": "food", "value": "thai"}]}
_MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Rain?"}, {"type": "image"}]},
    {"role": "assistant", "content": "No.", "tool_calls": [{"name": "sky"}]},
]
_SHARED = [{"from": "human", "value": "Rain?"}, {"from": "gpt", "value": "No."}]
_XML = b"""<?xml version="1.0" encoding="utf-8"?>
<corpus xmlns="spedial" id="c" schema-version="1.0">
<dialogue id="d1" date="2026-03-01" start-time="23:59:58" schema-version="1.0">
<attributes><attribute name="Gender" type="string">male</attribute></attributes>
<exchanges><exchange id="0"><system start-time="23:59:59"><prompt>Where to?</prompt></system>
<user start-time="00:00:01.5"><recognition-results><hypothesis confidence="0.6">air</hypothesis>
</recognition-results><transcriptions><transcription>airport</transcription></transcriptions>
<attributes><attribute name="anger" type="integer" category="answer" annotator="w">1</attribute>
</attributes></user></exchange></exchanges></dialogue></corpus>"""
_TRANSCRIPT = (
    "Call 1\n[09:30:01] System: Where to?\nUser (09:30:05): The airport\n\nCall 2\nUser: Hi"
)
_WAV = {"1.wav": b"RIFF\x24\0\0\0WAVEfmt "}
_BUILT_IN = Path(annotation.questionnaires.__file__).parent / "built_in"

CORPORA: dict[str, list[Sample]] = {
    "jsonl": [
        _json(_CALL, _CALL | {"id": "2", "started_at": "13/02/2026 10:00"}) | _WAV,
        _json([_CALL | _EXPORTED]),
    ],
    "dstc": [
        _json(_LOG | {"turns": [_EXCHANGE]}, name="log.json") | _json(_LABEL, name="label.json")
    ],
    "dbdc": [_json({"dialogue-id": "1", "group-id": "g", "turns": [_VOTED]})],
    "convai2": [_json([{"dialog": _SENT, "eval_score": 2, "participant2_id": {"class": "Bot"}}])],
    "getgoing": [_json({"uuid": "1", "history": ["TTS <speak>Hi", "USER bus", "DTMF 1"]})],
    "sgd": [_json([{"dialogue_id": "1", "turns": [_SAID | {"frames": _FRAMES}]}])],
    "convlab": [
        _json([{"dialogue_id": "1", "goal": {}, "turns": [_SAID | {"dialogue_acts": _UNIFIED}]}])
    ],
    "messages": [_json({"model": "m", "messages": _MESSAGES}, {"id": 2, "messages": _MESSAGES})],
    "sharegpt": [_json([{"system": "Be brief.", "conversations": _SHARED}])],
    "spdxml": [{"a.xml": _XML}],
    "uss": [{"a.txt": b"SYSTEM\tHi\tgreet\t\nUSER\tA bus\task\t3,4\nUSER\tOVERALL\t\t3,3\n\n" * 2}],
    "text": [{"a.txt": _TRANSCRIPT.encode()}],
    "table": [
        *_table(
            "dialog,turn,speaker,text,timestamp,confidence,satisfaction\n"
            "1,0,system,Where to?,2026-03-01 09:30:00,,4\n"
            '1,1,user,"Air, fort",2026-03-01 09:30:04,0.6,4\n2,0,user,Hi,2026-03-02 10:00:00,1,2\n'
        ),
        *_table('id,date,rating,conversation\n1,13/02/2026,4,"User: Hi\nSystem: Where to?"\n')[::2],
    ],
}
ANSWERS = [
    *_table("item,worker,label\n1,a,3\n1,b,4\n2,a,1\n2,b,NA\n"),
    *_table("item,turn,worker,fluent,why\n1,0,a,yes,slow\n1,1,b,no,\n2,0,a,yes,fine\n"),
    *_table(
        "item,worker,q,why,counted,seconds,created_at,simulated\n"
        "1,a,3,'=1,true,9.5,2026-03-01T10:00:00Z,false\n1,b,4,,false,,2026-03-01T10:01:00Z,false\n"
    ),
    *_table("item,rater1,rater2\n1,3,4\n2,1.5,2\n"),
    *_table(
        "HITId,AssignmentId,WorkerId,AssignmentStatus,SubmitTime,WorkTimeInSeconds,Input.id1,"
        "Input.id2,Answer.q1,Answer.q2\nh,a,w,Approved,Mon Apr 05 12:50:46 PDT 2021,9,1,2,3,4\n"
        "h,b,v,Rejected,Mon Apr 05 12:51:00 PDT 2021,7,1,2,1,1\n"
    ),
    *_table(
        "HITId,AssignmentId,WorkerId,Input.id,Answer.taskAnswers\n"
        'h,a,w,1,"[{""q"":{""good"":true,""bad"":false},""n"":3}]"\n'
    ),
]
GOLD = _table("item,label\n1,3\n2,1.5\n3,NA\n")
LEXICONS = _table(
    "word,valence,arousal,dominance\ngood,8,4.5,7\nbad,2,5,3\ncalm,7,1,6\nangry,1,9,5\n"
    "can't,3,4,2\nbus,5,3,5\nthank you,8,3,6\n"
)
QUESTIONNAIRES = [{path.name: path.read_bytes()} for path in sorted(_BUILT_IN.glob("*.yaml"))]
