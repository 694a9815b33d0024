import gzip
import io
import tarfile
import zipfile

import pytest

from annotation.formats import sources
from annotation.formats.files import File
from annotation.formats.registry import Reading
from annotation.formats.sources import open_source
from dialjury.errors import InputError


def line(name):
    return b'{"id": "%s", "turns": [{"speaker": "user", "text": "hi"}]}\n' % name.encode()


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(members, mode="w:gz"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname = tarfile.SYMTYPE, content
            else:
                info.size = len(content)
            archive.addfile(info, io.BytesIO(content) if info.isfile() else None)
    return packed.getvalue()


def read(entry):
    with open_source([File.of("c", entry) if isinstance(entry, bytes) else entry]) as source:
        return [dialog["id"] for _, dialog in Reading(source)], source.ignored


MEMBERS = {
    "d/10.jsonl": line("ten"),
    "d/2.json": line("two"),
    "d/schema.json": b'{"slots": []}',
    "__MACOSX/d/._2.json": b"\x00\x05",
}


@pytest.mark.parametrize("mode", ["zip", "w", "w:gz", "w:bz2", "w:xz"])
def test_an_archive_gives_its_dialogs_in_order_and_lists_the_rest(mode):
    archive = zipped(MEMBERS) if mode == "zip" else tarred(MEMBERS, mode)
    assert read(archive) == (["two", "ten"], ["c/d/schema.json"])


def test_a_folder_is_searched_with_the_archives_in_it(tmp_path):
    (tmp_path / "c/deep").mkdir(parents=True)
    (tmp_path / "c/a.jsonl.gz").write_bytes(gzip.compress(line("a")))
    (tmp_path / "c/deep/b.zip").write_bytes(zipped({"b.zip": zipped({"b.jsonl": line("b")})}))
    (tmp_path / "c/notes.txt").write_text("March")
    assert read(tmp_path / "c") == (["a", "b"], ["c/notes.txt"])


def test_files_of_one_name_keep_the_folders_that_tell_them_apart(tmp_path):
    paths = [tmp_path / folder / "log.json" for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.touch()
    with open_source(paths) as source:
        assert source.ignored == ["a/log.json", "b/log.json"]


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("name", ["../x.jsonl", "a/../../x.jsonl", "/x.jsonl", "..\\x", "C:\\x"])
def test_a_path_that_leaves_its_archive_is_refused(pack, name):
    with pytest.raises(InputError, match="leads outside it"):
        read(pack({"fine.jsonl": line("a"), name: line("b")}))


def test_a_link_in_a_tarball_is_never_followed(tmp_path):
    (tmp_path / "private.jsonl").write_bytes(line("private"))
    archive = tarred({"a.jsonl": line("a"), "b.jsonl": str(tmp_path / "private.jsonl")})
    assert read(archive) == (["a"], ["c/b.jsonl"])


@pytest.mark.parametrize("pack", [zipped, tarred, lambda members: gzip.compress(members["a"])])
def test_the_unpacked_size_is_limited(pack, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="too large"):
        read(pack({"a": b" " * 200_000}))


def test_the_number_of_files_and_their_nesting_are_limited(monkeypatch):
    archive = zipped({"a.jsonl": line("a")})
    for _ in range(sources.MAX_ARCHIVE_DEPTH):
        archive = zipped({"inner.zip": archive})
    with pytest.raises(InputError, match="at most 3 deep"):
        read(archive)
    monkeypatch.setattr(sources, "MAX_FILES", 3)
    with pytest.raises(InputError, match="at most 3 files"):
        read(zipped(MEMBERS))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_damaged_archive_is_an_error_wherever_it_is_cut(pack):
    archive = pack(MEMBERS)
    for end in range(10, len(archive) - 1, 13):
        with pytest.raises(InputError):
            read(archive[:end])
