import io
import json
import wave
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from annotation.audio import read_audio
from annotation.formats.files import File
from annotation.importing import import_files
from annotation.models import Dialog, Import, Recording
from dialjury.accounts.models import Role
from dialjury.errors import InputError


def sound(seconds):
    content = io.BytesIO()
    with wave.open(content, "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(16_000 * seconds))
    return content.getvalue()


def log(key, audio="turn.wav"):
    turn = {"speaker": "user", "text": "hi", "start": 7.5, "audio": audio}
    return json.dumps({"id": key, "turns": [turn]}).encode()


def add(project, files):
    return import_files(project, "calls", [File.of(*pair) for pair in files.items()])


def test_each_dialog_has_its_own_recording_and_no_other(project):
    mp3 = b"ID3\3" + bytes(20)
    files = {"a/log.jsonl": log("a"), "b/log.jsonl": log("b"), "c/log.jsonl": log("c")}
    record = add(project, files | {"a/turn.wav": sound(1), "b/turn.wav": mp3})
    a, b, c = Dialog.objects.order_by("key").values_list("pk", flat=True)
    assert (record.n_recordings, record.n_missing_recordings, record.ignored) == (2, 1, [])
    assert (read_audio(a, "turn.wav"), read_audio(b, "turn.wav")) == (sound(1), mp3)
    assert Recording.objects.get(dialog=b).media_type == "audio/mpeg"
    with pytest.raises(InputError, match="was not imported"):
        read_audio(c, "turn.wav")


def test_a_name_never_reaches_a_file_outside_the_import(project, tmp_path):
    (tmp_path / "private.wav").write_bytes(sound(1))
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.jsonl").write_bytes(log("a", "../private.wav"))
    (tmp_path / "logs/b.jsonl").write_bytes(log("b", str(tmp_path / "private.wav")))
    assert import_files(project, "calls", [tmp_path / "logs"]).n_missing_recordings == 2


def test_recordings_may_follow_but_never_change(project):
    logged = {"a.jsonl": log("a", "C:\\calls\\turn.wav")}
    add(project, logged)
    assert add(project, logged | {"turn.wav": sound(1)}).n_updated == 1
    again = add(project, logged | {"turn.wav": sound(1)})
    assert (again.n_recordings, again.n_skipped) == (0, 1)
    with pytest.raises(InputError, match="differs from the recording"):
        add(project, logged | {"turn.wav": sound(2)})


@pytest.mark.parametrize("content", [b"", b"words"])
def test_a_broken_recording_is_counted_and_can_follow(project, content):
    logged = {"a.jsonl": log("a")}
    record = add(project, logged | {"turn.wav": content})
    assert (record.n_dialogs, record.n_recordings, record.n_missing_recordings) == (1, 0, 1)
    assert add(project, logged | {"turn.wav": sound(1)}).n_recordings == 1


def test_a_failed_import_leaves_no_recording(project):
    first = add(project, {"z.jsonl": log("z"), "turn.wav": sound(1)})
    folder = Import(pk=first.pk + 1).audio_folder
    files = {"a.jsonl": log("a", "a.flac"), "a.flac": sound(3), "z.jsonl": log("z")}
    default_storage.save(f"{folder}/left", io.BytesIO(b"x"))
    with pytest.raises(InputError, match="differs from the recording"):
        add(project, files | {"turn.wav": sound(2)})
    assert (Recording.objects.count(), default_storage.listdir(folder)[1]) == (1, [])


def test_members_get_any_range_and_others_nothing(project, client_of):
    add(project, {"a.jsonl": log("a"), "turn.wav": sound(1)})
    url = reverse("dialog_audio", args=[project.slug, Dialog.objects.get().pk, 0])
    member, whole = client_of(Role.RESEARCHER), sound(1)
    ranges = {"": whole, "bytes=4-9": whole[4:10], "bytes=8-": whole[8:], "bytes=-3": whole[-3:]}
    for wanted, content in ranges.items():
        response = member.get(url, headers={"Range": wanted})
        assert (response.status_code, response.getvalue()) == (206 if wanted else 200, content)
    assert member.get(url, headers={"Range": "bytes=99999-"}).status_code == 416
    assert client_of(None).get(url).status_code == 404


def test_a_turn_seeks_in_its_call(site, page, tmp_path):
    with zipfile.ZipFile(tmp_path / "calls.zip", "w") as archive:
        for name, content in {
            "x.jsonl": log("a"),
            "a.wav": sound(60),
            "turn.wav": sound(1),
        }.items():
            archive.writestr(name, content)
    site.run("import_corpus", tmp_path / "calls.zip", "--corpus", "calls")
    page.goto(site.sign_in_url)
    page.goto(f"{site.url.rstrip('/')}/p/default/corpora/dialogs/1/")
    page.get_by_role("button", name="Play from 7.5 s").click()
    page.wait_for_function("() => document.getElementById('call').played.length > 0")
    call = page.locator("#call")
    assert call.evaluate("a => [a.duration, a.played.start(0)]") == [60, 7.5]
