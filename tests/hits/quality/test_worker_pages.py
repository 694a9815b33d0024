"""What strangers see and hear, and in which language."""

import re
import struct

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import Client

from annotation.models import Recording
from hits.batches.lifecycle import create_batch
from tests.hits.crowds import make_study, start

TURNS = [
    {"speaker": "user", "text": "hello", "audio": "0.wav"},
    {"speaker": "user", "text": "four one two five five five oh one nine nine", "audio": "1.wav"},
    {"speaker": "system", "text": "Calling 412-555-0199."},
]


@pytest.fixture
def call(project):
    study = make_study(project, n_dialogs=1)
    study.corpus.dialogs.update(turns=TURNS, audio="all.wav")
    dialog = study.corpus.dialogs.get()
    for name in ("0.wav", "1.wav", "all.wav"):
        path = default_storage.save(name, ContentFile(name.encode()))
        Recording.objects.create(
            dialog=dialog,
            imported_by=dialog.imported_by,
            name=name,
            path=path,
            media_type="audio/wav",
            digest="",
        )
    return study


def heard(page):
    replies = [Client().get(f"{page.url}audio/{turn}") for turn in ("", "0/", "1/", "2/")]
    return [b"".join(reply.streaming_content) for reply in replies if reply.status_code == 200]


def test_by_default_numbers_are_masked_and_nothing_is_heard(call):
    page = start(create_batch(call, channel="link"))
    assert page.text.count("[number 1]") == 2
    assert "555-0199" not in page.text and "five five" not in page.text
    assert ("<audio" in page.text, heard(page)) == (False, [])


def test_audio_spares_what_is_masked_and_ends_with_the_work(call):
    page = start(create_batch(call, channel="link", quality={"audio": True}))
    assert re.findall('<audio [^>]*src="([^"]+)"', page.text) == [f"{page.url}audio/0/"]
    assert heard(page) == [b"0.wav"]
    page.answer()
    assert heard(page) == []


def test_a_requester_can_show_everything(call):
    page = start(create_batch(call, channel="link", quality={"audio": True, "unmasked": True}))
    assert "412-555-0199" in page.text
    assert heard(page) == [b"all.wav", b"0.wav", b"1.wav"]


def test_a_comment_outlives_a_mistake_in_the_form(study):
    page = start(create_batch(study, channel="link")).send(q1=1, _comment="</textarea>Hm")
    assert "&lt;/textarea&gt;Hm</textarea>" in page.text


def write_catalog(path, words):
    """A compiled gettext catalog, as msgfmt writes it."""
    pairs = sorted(({"": "Content-Type: text/plain; charset=UTF-8\n"} | words).items())
    texts = [pair[side].encode() for side in (0, 1) for pair in pairs]
    index, offset = b"", 28 + 8 * len(texts)
    for text in texts:
        index += struct.pack("<2I", len(text), offset)
        offset += len(text) + 1
    header = struct.pack("<7I", 0x950412DE, 0, len(pairs), 28, 28 + 8 * len(pairs), 0, 0)
    path.parent.mkdir(parents=True)
    path.write_bytes(header + index + b"\0".join(texts) + b"\0")


def test_worker_pages_follow_the_browser_where_there_is_a_translation(call, settings, tmp_path):
    words = {"Submit": "Absenden", "User": "Nutzer", "number": "Nummer", "The dialog": "Der Dialog"}
    write_catalog(tmp_path / "de/LC_MESSAGES/django.mo", words)
    settings.LOCALE_PATHS, settings.LANGUAGES = [tmp_path], [("en", "en"), ("de", "de")]
    url = start(create_batch(call, channel="link")).url

    german = Client().get(url, headers={"Accept-Language": "de-AT,de;q=0.9"}).text
    for part in ('lang="de"', ">Absenden<", ">Nutzer<", "[Nummer 1]", ">Der Dialog<"):
        assert part in german
    other = Client().get(url, headers={"Accept-Language": "ar"}).text
    assert '<html lang="en">' in other and ">Submit<" in other
