import copy
import csv
import os
import time
from itertools import count
from zipfile import ZipFile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.importing import import_dialogs
from dialjury.accounts.projects import project_named
from dialjury.errors import InputError
from dialjury.spreadsheets import as_inert
from scoring.exports import contents
from scoring.exports.formats import FORMATS
from scoring.exports.writing import export_corpus

_numbers = count()


def another_project():
    return project_named(f"other-{next(_numbers)}", create=True)


def test_labels_answers_consensus_and_predictions_stay_apart(corpus, lines_of):
    first, second = lines_of(corpus)
    assert first["format_version"] == second["format_version"] == 1
    assert first["labels"] == {"satisfaction": -2}
    assert [(a["values"]["q3"], a["counted"]) for a in first["answers"]] == [
        (4, True),
        (5, True),
        (1, False),
    ]
    agreed = {entry["question"]: entry for entry in first["consensus"]}
    assert (agreed["satisfaction"]["label"], agreed["satisfaction"]["n_answers"]) == (4.25, 2)
    assert [(p["target"], p["prediction"]) for p in first["predictions"]] == [("satisfaction", 3.5)]
    judged = first["turns"][2]
    assert judged["answers"][0]["values"] == {"miscommunication": 1}
    assert judged["consensus"][0]["label"] == 1
    assert judged["predictions"][0]["probability"] == 0.75
    assert second.pop("asked_in") == [{"study": "calls/satisfaction"}]
    assert second == {"format_version": 1, "id": "b", "turns": [{"speaker": "user", "text": ""}]}


def test_an_export_imports_again_without_loss(corpus, lines_of):
    exported = lines_of(corpus, real_ids=True)
    again = import_dialogs(another_project(), "calls", copy.deepcopy(exported)).corpus
    del exported[0]["predictions"], exported[0]["turns"][2]["predictions"]
    assert lines_of(again, real_ids=True) == exported


texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)
answers = st.lists(
    st.fixed_dictionaries(
        {"values": st.fixed_dictionaries({"score": st.integers(-2, 5)})},
        optional={"worker": st.sampled_from(["007", "NA", "=w"]), "counted": st.booleans()},
    ),
    max_size=3,
)
scalars = st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e9, 1e9) | texts
labels = st.dictionaries(st.sampled_from(["a", "b"]), scalars, min_size=1)
turns = st.fixed_dictionaries(
    {"speaker": st.sampled_from(["user", "system"]), "text": texts},
    optional={
        "transcript": texts,
        "start": st.floats(0, 1e6),
        "barge_in": st.booleans(),
        "feedback": st.booleans(),
        "acts": st.lists(texts, max_size=2),
        "nbest": st.lists(st.fixed_dictionaries({"text": texts, "score": st.floats(-9, 0)})),
        "labels": labels,
        "answers": answers,
    },
)
dialogs = st.fixed_dictionaries(
    {"turns": st.lists(turns, min_size=1, max_size=3)},
    optional={
        "answers": answers,
        "labels": labels,
        "caller": st.sampled_from(["c41", "Zoë"]),
        "started_at": st.sampled_from(["2026-03-01T09:30:00Z", "1999-12-31T23:59:59.250000Z"]),
        "meta": st.dictionaries(texts, scalars | st.lists(scalars), min_size=1, max_size=2),
    },
)


def logged(record):
    added = ("format_version", "questionnaires", "answers", "consensus")
    kept = {name: value for name, value in record.items() if name not in added}
    return kept | {"turns": list(map(logged, record.get("turns", ())))}


@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(st.lists(dialogs, min_size=1, max_size=3))
def test_any_corpus_survives_a_round_trip(db, lines_of, tables_of, given):
    given = [dialog | {"id": str(number)} for number, dialog in enumerate(given)]
    said = [turn["text"] for dialog in given for turn in dialog["turns"]]
    corpus = import_dialogs(another_project(), "calls", copy.deepcopy(given)).corpus
    exported = lines_of(corpus, real_ids=True)
    assert list(map(logged, exported)) == list(map(logged, given))
    assert [row["text"] for row in tables_of(corpus)["turns"]] == list(map(as_inert, said))
    again = import_dialogs(another_project(), "calls", copy.deepcopy(exported)).corpus
    reexported = lines_of(again, real_ids=True)
    for line in exported + reexported:
        for holder in (line, *line["turns"]):
            for answer in holder.get("answers", ()):
                answer["meta"].pop("channel", None)
    assert reexported == exported


def test_the_tables_hold_everything(corpus, tables_of):
    tables = tables_of(corpus)
    first, second = tables["dialogs"]
    assert (first["dialog"], first["label:satisfaction"]) == ("007", "-2")
    assert first["consensus:calls/satisfaction:satisfaction"] == "4.25"
    assert (first["prediction:satisfaction"], second["prediction:satisfaction"]) == ("3.5", "")
    assert [row["text"] for row in tables["turns"]] == [
        "Where to?",
        "'=1+1",
        'Say "stop",\nplease.',
        "",
    ]
    assert [row["start"] for row in tables["turns"]] == ["0", "", "", ""]
    assert [(r["turn"], r["name"], r["value"]) for r in tables["labels"]] == [
        ("", "satisfaction", "-2"),
        ("1", "anger", "0"),
    ]
    assert [(r["turn"], r["q3"], r["state"], r["counted"]) for r in tables["answers"]] == [
        ("", "4", "confirmed", "true"),
        ("", "5", "confirmed", "true"),
        ("", "1", "rejected", "false"),
        ("2", "", "confirmed", "true"),
    ]
    assert len(tables["consensus"]) == 8
    assert [(r["turn"], r["prediction"]) for r in tables["predictions"]] == [
        ("", "3.5"),
        ("2", "1"),
    ]


@pytest.mark.parametrize("text", ["=A1", "+44", "-1+1", "@SUM(A1)", "\tx", " \n=A1", "＝A1"])
def test_nothing_runs_as_a_formula(project, tables_of, text):
    dialog = {
        "id": f"{text}.",
        "system": text,
        "labels": {text: text},
        "turns": [{"speaker": "user", "text": text, "transcript": text}],
        "answers": [{"worker": text, "values": {"=q": "=reply"}}],
    }
    tables = tables_of(import_dialogs(project, "=calls", [dialog]).corpus, real_ids=True)
    cells = [cell for rows in tables.values() for row in rows for cell in (*row, *row.values())]
    assert not [cell for cell in cells if cell.lstrip(" \n").startswith(tuple("=+-@\t＝"))]
    assert tables["turns"][0]["text"] == f"'{text}"
    assert tables["answers"][0]["'=q"] == "'=reply"


def test_a_question_never_overwrites_a_column(project, tables_of):
    answer = {"worker": "ann", "values": {"worker": 1, "seconds": 2}}
    dialog = {"turns": [{"speaker": "user", "text": "hi"}], "answers": [answer]}
    corpus = import_dialogs(project, "calls", [dialog | {"id": "a"}]).corpus
    (row,) = tables_of(corpus, real_ids=True)["answers"]
    assert (row["worker"], row["answer:worker"], row["answer:seconds"]) == ("ann", "1", "2")


def test_people_get_pseudonyms_by_default(corpus, lines_of, tables_of):
    lines, tables = lines_of(corpus), tables_of(corpus)
    assert "441632960001" not in f"{lines}{tables}" and "REALWORKER" not in f"{lines}{tables}"
    workers = [row["worker"] for row in tables["answers"]]
    assert len(set(workers)) == 3 and workers[2] == workers[3]
    assert workers[:3] == [answer["worker"] for answer in lines[0]["answers"]]
    real = lines_of(corpus, real_ids=True)
    assert (real[0]["caller"], real[0]["answers"][0]["worker"]) == (
        "+441632960001",
        "A2REALWORKER0",
    )
    elsewhere = import_dialogs(another_project(), "calls", real).corpus
    assert lines_of(elsewhere)[0]["caller"] != lines[0]["caller"]


@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_the_same_state_gives_the_same_bytes(corpus, tmp_path, monkeypatch, format):
    export_corpus(corpus, format, tmp_path / "a.zip")
    if format.name not in ("parquet", "datasets"):  # Their row groups are the chunks.
        monkeypatch.setattr(contents, "CHUNK_DIALOGS", 1)
    export_corpus(corpus, format, tmp_path / "b.zip")
    assert (tmp_path / "a.zip").read_bytes() == (tmp_path / "b.zip").read_bytes()
    with ZipFile(tmp_path / "a.zip") as archive:
        assert all(member.date_time < time.gmtime(10**9) for member in archive.infolist())


def test_a_csv_path_gets_each_answer_beside_its_dialog(corpus, tmp_path):
    result = export_corpus(corpus, FORMATS["csv"], tmp_path / "out.csv")
    assert (result["dialogs"], result["answers"], len(result["files"])) == (2, 4, 1)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(r["dialog"], r["turn"], r["q3"], r["counted"]) for r in rows] == [
        ("007", "", "4", "true"),
        ("007", "", "5", "true"),
        ("007", "", "1", "false"),
        ("007", "2", "", "true"),
        ("b", "", "", ""),
    ]
    assert rows[0]["text"] == 'system: Where to?\nuser: =1+1\nsystem: Say "stop",\nplease.'
    assert "user: مطار 🚌" in rows[0]["transcript"]
    assert (rows[3]["text"], rows[3]["label:satisfaction"]) == ('Say "stop",\nplease.', "-2")


def test_an_export_replaces_neither_a_link_nor_a_pipe(corpus, tmp_path):
    link, pipe = tmp_path / "latest.jsonl", tmp_path / "pipe"
    link.symlink_to(tmp_path / "march.jsonl")
    export_corpus(corpus, FORMATS["jsonl"], link)
    assert link.is_symlink() and len(link.read_bytes().splitlines()) == 2
    os.mkfifo(pipe)
    with pytest.raises(InputError, match="is a device or a pipe"):
        export_corpus(corpus, FORMATS["jsonl"], pipe)
    assert pipe.is_fifo()


def test_a_failed_export_leaves_the_earlier_file(corpus, tmp_path):
    def cancelled(*progress):
        raise InputError("Cancelled.")

    path = tmp_path / "out.jsonl"
    path.write_text("earlier")
    with pytest.raises(InputError, match="Cancelled"):
        export_corpus(corpus, FORMATS["jsonl"], path, progress=cancelled)
    with pytest.raises(InputError, match="Cannot write"):
        export_corpus(corpus, FORMATS["jsonl"], path / "below")
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "earlier")]


@pytest.mark.parametrize("caller", ["c41", 'Zoë "Z"'])
def test_a_caller_is_hidden_in_the_metadata_of_unrated_turns(project, lines_of, caller):
    turn = {"speaker": "user", "text": "hi", "meta": {"from": caller}}
    corpus = import_dialogs(project, "c", [{"id": "a", "caller": caller, "turns": [turn]}]).corpus
    (line,) = lines_of(corpus)
    assert line["turns"][0]["meta"]["from"] == line["caller"] != caller
