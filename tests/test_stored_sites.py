"""What each released format version stored must open, whole, in this one.

To add a version: on its last commit, run `python -m tests.stored_sites.make N`.
"""

import csv
import io
import json
import zipfile
from pathlib import Path

import pytest

from dialjury.backups.archive import FORMAT_VERSION
from tests.stored_sites.make import PRINT_LEDGER

FOLDER = Path(__file__).parent / "stored_sites"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def stored_part(dialog):
    """Consensus is worked out anew, and may improve. Later exports also say more of studies."""
    kept = {k: v for k, v in dialog.items() if k not in ("consensus", "study_selections")}
    if "turns" in kept:
        kept["turns"] = [stored_part(turn) for turn in kept["turns"]]
    return kept


def predictions(text):
    return [float(row["prediction"]) for row in csv.DictReader(io.StringIO(text))]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_site_opens_whole(version, fresh_site, tmp_path):
    expected = zipfile.Path(FOLDER / f"{version}-expected.zip")
    old_export = tmp_path / "old.jsonl"
    old_export.write_bytes((expected / "export.jsonl").read_bytes())
    dialogs = lines(old_export.read_text())

    fresh_site.run("restore", FOLDER / f"{version}.zip")
    fresh_site.run("export", "--corpus=calls", "--format=jsonl", f"--output={tmp_path}/new.jsonl")
    restored = lines((tmp_path / "new.jsonl").read_text())
    assert list(map(stored_part, restored)) == list(map(stored_part, dialogs))
    ledger = fresh_site.command("shell", "-v0", "-c", PRINT_LEDGER)
    assert ledger.stdout == (expected / "ledger.txt").read_text(), ledger.stderr

    again = fresh_site.run("import_corpus", old_export, "--corpus=again")
    assert (again["dialogs"], again["answers"]) == (len(dialogs), 2 * len(dialogs))
    for model in (1, 2):
        scores = predictions(fresh_site.command("predict", model, "--corpus=unseen").stdout)
        assert scores == pytest.approx(predictions((expected / f"{model}.csv").read_text()))
