import json
import shutil
import zipfile

import pytest

from hits.demo.generator import generate
from tests.sites import Site


def exported(site):
    path = site.home / "export.jsonl"
    site.run("export", "--corpus=calls", "--format=jsonl", f"--output={path}")
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A site with dialogs, answers and a model, and its backup."""
    folder = tmp_path_factory.mktemp("original")
    dialogs = [
        dialog | {"answers": [{"worker": "w", "values": {"satisfaction": 1 + n % 5}}]}
        for n, (dialog, _) in enumerate(generate(30, seed=1))
    ]
    dialogs[0]["turns"][0]["text"] = "tab\t back\\slash \\N 🚌 שלום"
    (folder / "calls.jsonl").write_text("\n".join(map(json.dumps, dialogs)))
    site = Site(folder / "home")
    site.run("import_corpus", folder / "calls.jsonl", "--corpus=calls")
    site.run(
        *("train", "--corpus=calls", "--target=satisfaction", "--model=paradise"),
        "--source=calls/dialogs",
    )
    site.archive = folder / "site.zip"
    assert site.run("backup", site.archive)["files"] == 1
    return site


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_restored_site_gives_the_same_export_and_goes_on(original, database, tmp_path, request):
    url = request.getfixturevalue("postgres_url") if database == "postgres" else ""
    site = Site(tmp_path / "home", DATABASE_URL=url)
    assert site.run("restore", original.archive) == {"projects": 1, "files": 1}
    assert exported(site) == exported(original)
    site.run("import_corpus", original.home.parent / "calls.jsonl", "--corpus=again")
    assert len(site.command("predict", 1, "--corpus=again").stdout.splitlines()) == 31


def test_hits_follow_a_site_that_is_restored_at_another_address(tmp_path):
    old = Site(tmp_path / "old", DIALJURY_URL="http://127.0.0.1:8001")
    old.run("backup", tmp_path / "site.zip")
    new = Site(tmp_path / "new", DIALJURY_URL="http://127.0.0.1:8002")
    new.run("restore", tmp_path / "site.zip")
    ask = "from dialjury.site import *; print(at_current_address('http://127.0.0.1:8001/work/k/'))"
    assert new.command("shell", "-v0", "-c", ask).stdout == "http://127.0.0.1:8002/work/k/\n"


def test_nothing_is_overwritten(original, tmp_path):
    assert original.archive.stat().st_mode & 0o077 == 0
    assert "already holds data" in original.command("restore", original.archive).stderr
    notes = tmp_path / "notes.txt"
    notes.write_text("mine")
    assert "not a backup" in original.command("backup", notes).stderr
    assert notes.read_text() == "mine"


def test_an_archive_that_cannot_be_used_is_refused(original, fresh_site, tmp_path):
    cut = shutil.copy(original.archive, tmp_path / "cut.zip")
    cut.write_bytes(cut.read_bytes()[:-2000])
    assert "not a whole" in fresh_site.command("restore", cut).stderr
    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as newer:
        newer.writestr("manifest.json", '{"format_version": 999}')
    assert "newer DialJury" in fresh_site.command("restore", newer.filename).stderr
    fresh_site.environment["DIALJURY_SECRET_KEY"] = "another key"
    assert "Set DIALJURY_SECRET_KEY" in fresh_site.command("restore", original.archive).stderr
