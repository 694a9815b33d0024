import json
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import xmlschema
import yaml

from annotation.importing import import_dialogs, import_files
from scoring.exports.bundle import splits_of
from scoring.exports.formats import FORMATS
from scoring.exports.writing import export_corpus
from tests.corpora import dialog


@pytest.fixture
def export(tmp_path):
    def to(corpus, name, **options):
        export_corpus(corpus, FORMATS[name], tmp_path / name, **options)
        return tmp_path / name

    return to


def test_parquet_has_types_and_the_exact_text(corpus, export):
    folder = export(corpus, "parquet")
    tables = {path.stem: pq.read_table(path).to_pydict() for path in folder.iterdir()}
    assert tables["answers"]["q3"] == [4, 5, 1, None]
    assert tables["dialogs"]["dialog"] == ["007", "b"]
    assert tables["dialogs"]["label:satisfaction"] == [-2, None]
    assert tables["dialogs"]["prediction:satisfaction"] == [3.5, None]
    assert tables["turns"]["text"][1] == "=1+1"


def test_dbdc_has_each_vote_and_imports_again(project, corpus, export):
    folder = export(corpus, "dbdc")
    turns = json.loads((folder / "007.log.json").read_text())["turns"]
    assert [[vote["breakdown"] for vote in t["annotations"]] for t in turns] == [[], [], ["X"]]
    again = import_files(project, "again", [folder])
    assert (again.n_dialogs, again.n_turns, again.n_answers) == (2, 4, 1)


def test_no_id_leads_out_of_the_folder_or_onto_another_file(project, export):
    dialogs = [dialog(key, "Hi") for key in ("../a", "..\\a", "A", "a")]
    folder = export(import_dialogs(project, "c", dialogs).corpus, "dbdc")
    assert len({path.name.lower() for path in folder.iterdir()}) == 4


def test_spdxml_is_valid_and_imports_again(project, corpus, export, shared):
    odd = dialog("<&>", "a\r\x01", "b", "c", started_at="2026-03-01T09:30:00.5Z")
    odd["turns"][1] |= {"nbest": [{"text": "b"}, {"text": "be"}], "confidence": 1e-7, "end": 1e6}
    odd["turns"][1] |= {"acts": ["inform(b)"], "audio": "b.wav", "start": 59.9999}
    odd["turns"][2]["speaker"] = "user"
    import_dialogs(project, "calls", [odd])
    path = export(corpus, "spdxml")
    xmlschema.validate(str(path), str(shared / "data/formats/spedxml.xsd"))
    again = import_files(project, "again", [path])
    assert (again.n_dialogs, again.n_turns, again.n_answers) == (3, 7, 3)
    first = again.corpus.dialogs.get(key="007")
    assert (first.labels, first.turns[1]["transcript"]) == ({"satisfaction": -2}, "مطار 🚌")


def test_a_bundle_s_card_lists_its_files_and_agreement(corpus, export):
    folder = export(corpus, "datasets")
    card = (folder / "README.md").read_text()
    configs = yaml.safe_load(card.split("---\n")[1])["configs"]
    files = {file["path"] for config in configs for file in config["data_files"]}
    assert files == {path.name for path in folder.glob("*.parquet")}
    rows = [r for path in folder.glob("dialogs-*") for r in pq.read_table(path).to_pylist()]
    assert {row["dialog"]: len(row["turns"]) for row in rows} == {"007": 3, "b": 1}
    assert "2 on 1 items; 1 more do not count" in card and "| q3 | ordinal |" in card


def test_splits_are_seeded_and_keep_a_caller_on_one_side():
    dialogs = [(n, str(n), "big" if n < 300 else f"c{n // 5}") for n in range(1000)]
    splits = splits_of(dialogs, 0)
    assert splits == splits_of(reversed(dialogs), 0) != splits_of(dialogs, 1)
    assert Counter(splits.values()) == {"train": 800, "validation": 100, "test": 100}
    assert len({(caller, splits[pk]) for pk, _, caller in dialogs}) == 141


@pytest.mark.parametrize("name", FORMATS)
def test_a_caller_s_id_is_hidden_inside_other_names(project, tmp_path, name):
    call = dialog("voip-db80a9e6df-2013", "Hi", "Bye", caller="db80a9e6df", audio="DB80A9E6DF.wav")
    call["turns"][1] |= {"audio": "a/db80a9e6df_1.wav", "meta": {"log": "/db80a9e6df/x"}}
    corpus = import_dialogs(project, "c", [call]).corpus
    files = export_corpus(corpus, FORMATS[name], tmp_path)["files"]
    held = [
        pq.read_table(f).to_pylist() if "parquet" in f[-8:] else Path(f).read_text() for f in files
    ]
    assert "voip-caller-" in str(held) and "db80a9e6df" not in f"{files}{held}".lower()


def test_a_short_caller_id_counts_only_as_a_whole_word(project, lines_of):
    calls = [dialog(key, "Hi", caller="c4") for key in ("c4_1", "c41")]
    first, second = lines_of(import_dialogs(project, "c", calls).corpus)
    assert (first["id"], second["id"]) == (first["caller"] + "_1", "c41")
