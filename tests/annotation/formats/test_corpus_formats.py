import json

import pytest

from annotation.formats.files import File
from annotation.formats.registry import Reading
from annotation.formats.sources import open_source
from annotation.questionnaires import from_spec
from dialjury.errors import InputError


def read(content, name="a.json"):
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    with open_source([File.of(name, text.encode())]) as source:
        return [dialog for _, dialog in Reading(source)]


def test_dbdc_keeps_every_vote_on_its_own_scale():
    votes = [{"annotator-id": f"w{n}", "breakdown": grade} for n, grade in enumerate("OTX")]
    turns = [{"speaker": "S", "utterance": "Eh?", "annotations": votes}]
    [dialog] = read({"dialogue-id": "007", "speaker-id": "x", "turns": turns})
    answers = dialog["turns"][0]["answers"]
    assert "caller" not in dialog
    assert [answer["worker"] for answer in answers] == ["w0", "w1", "w2"]
    questionnaire = from_spec(dialog["questionnaires"]["turns"])
    assert questionnaire.measures["breakdown"].scale == "ordinal"
    target = questionnaire.target("miscommunication")
    assert [target.value_of(answer["values"]) for answer in answers] == [0, None, 1]
    votes[0]["breakdown"] = "?"
    with pytest.raises(InputError, match="should be O, T or X"):
        read({"dialogue-id": "007", "turns": turns})


def test_convai2_has_the_users_own_thumbs_and_score():
    turns = [
        {"sender": "participant1", "text": "Hi", "evaluation_score": None},
        {"sender": "participant2", "text": "No", "evaluation_score": 0},
    ]
    bot = {"class": "Bot", "user_id": "Bot 2"}
    [dialog] = read([{"dialog": turns, "eval_score": 2, "participant2_id": bot}])
    assert (dialog["system"], dialog["labels"]) == ("Bot 2", {"satisfaction": 2})
    assert dialog["turns"] == [
        {"speaker": "user", "text": "Hi"},
        {"speaker": "system", "text": "No", "feedback": False},
    ]


CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Rain?"}]},
    {"role": "assistant", "content": None, "tool_calls": [{"name": "sky"}]},
    {"role": "tool", "content": "dry"},
    {"role": "assistant", "content": "No."},
]
SHARED = [
    {"from": "human", "value": "Rain?"},
    {"from": "function_call", "value": '{"name":"sky"}'},
    {"from": "observation", "value": "dry"},
    {"from": "gpt", "value": "No."},
]


@pytest.mark.parametrize(
    "record", [{"messages": CHAT}, {"system": "Be brief.", "conversations": SHARED}]
)
def test_prompts_and_tool_calls_are_kept_but_are_no_turns(record):
    [dialog] = read([record])
    assert [(t["speaker"], t["text"]) for t in dialog["turns"]] == [
        ("user", "Rain?"),
        ("system", "No."),
    ]
    assert [tuple(event.values()) for event in dialog["events"]] == [
        ("system_prompt", 0, "Be brief."),
        ("tool_call", 1, '{"name":"sky"}'),
        ("tool_result", 1, "dry"),
    ]


def test_made_ids_do_not_depend_on_how_the_json_is_laid_out():
    records = [{"messages": CHAT}, {"messages": CHAT}]
    lines = "\n".join(json.dumps(record, sort_keys=True) for record in records)
    assert read(lines, "a.jsonl") == read(records)
    assert len({dialog["id"] for dialog in read(records)}) == 2


def test_our_own_format_is_not_mistaken_for_what_its_meta_holds():
    meta = {"messages": CHAT, "dialogue_id": 1, "utterance": "", "dialogue-id": 2}
    dialog = {"id": "1", "meta": meta, "turns": [{"speaker": "user", "text": "hi"}]}
    assert read(json.dumps(dialog), "a.jsonl") == [dialog]


XML = """<?xml version="1.0"?><corpus xmlns="spedial" id="c" schema-version="1.0">
<dialogue id="d1" date="2026-03-01" start-time="23:59:58" schema-version="1.0">
<attributes><attribute name="Gender" type="string">male</attribute></attributes>
<exchanges><exchange id="0">
<system start-time="23:59:59"><prompt>Where to?</prompt></system>
<user start-time="00:00:01.5"><recognition-results>
<hypothesis confidence="0.6">air fort</hypothesis></recognition-results>
<transcriptions><transcription>airport</transcription></transcriptions>
<attributes><attribute name="anger" type="integer" category="answer" annotator="w">1</attribute>
</attributes></user></exchange></exchanges></dialogue></corpus>"""


def test_spdxml():
    heard = {"text": "air fort", "confidence": 0.6, "transcript": "airport", "start": 3.5}
    assert read(XML, "a.xml") == [
        {
            "id": "d1",
            "started_at": "2026-03-01T23:59:58Z",
            "labels": {"gender": "male"},
            "turns": [
                {"speaker": "system", "text": "Where to?", "start": 1},
                {"speaker": "user", "answers": [{"worker": "w", "values": {"anger": 1}}]} | heard,
            ],
        }
    ]


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ('<!DOCTYPE corpus [<!ENTITY a "b">]><corpus>&a;</corpus>', "declares an XML entity"),
        ("<corpus>" + "<a>" * 100, "nested over 50 deep"),
        (XML[:-20], "not valid XML"),
    ],
)
def test_unusable_xml_is_refused(xml, cause):
    with pytest.raises(InputError, match=cause):
        read(xml, "a.xml")


@pytest.mark.parametrize(
    ("path", "reader", "n_dialogs", "n_answers"),
    [
        ("dbdc3/dbdc3_en_eval.zip", "dbdc", 200, 60_000),
        ("dbdc3/dbdc3_ja_eval.zip", "dbdc", 150, 49_500),
        ("convai2/convai2_wild.zip", "convai2", 4407, 0),
        ("dstc9/dstc9_interactive.zip", "table", 2200, 6473),
        ("ravdess/ravdess.zip", "jsonl", 96, 0),
        ("calls/getgoing_4_calls.zip", "getgoing", 4, 0),
        ("formats/kto_en_demo_first40.jsonl", "messages", 40, 0),
        ("formats/stock-test-token-reduction.jsonl", "messages", 10, 0),
        ("formats/dummy_conversation_first50.json", "sharegpt", 50, 0),
        ("formats/glaive_toolcall_en_demo_first30.json", "sharegpt", 30, 0),
        ("formats/sgd_test_011.zip", "sgd", 51, 0),
        ("formats/camrest_data.zip", "convlab", 676, 0),
        ("formats/multiwoz21_dummy_data.json", "convlab", 10, 0),
    ],
)
def test_public_corpora_have_their_published_counts(shared, path, reader, n_dialogs, n_answers):
    with open_source([shared / "data" / path]) as source:
        reading = Reading(source)
        dialogs = [dialog for _, dialog in reading]
    holders = [holder for dialog in dialogs for holder in (dialog, *dialog["turns"])]
    assert reading.formats == [reader]
    assert len({dialog["id"] for dialog in dialogs}) == n_dialogs
    assert sum(len(holder.get("answers", ())) for holder in holders) == n_answers
    assert all(file for _, _, file in reading.recordings)
    if reader == "convai2":
        assert sum("feedback" in holder for holder in holders) == 1814
        assert sum("satisfaction" in d.get("labels", ()) for d in dialogs) == 791 + 2919
