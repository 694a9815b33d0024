"""A site on a small file system of its own, which only its processes can see."""

import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from benchmarks.faults.visitors import Member, Rater, calls, wait_until
from dialjury.disk import DISK_FULL
from tests import sites

MOUNT = 'mount -t tmpfs -o size=24m tmpfs "$0" && echo mounted && exec cat'


class Disk:
    def __init__(self, inside, outside):
        self.inside, self.outside = inside, outside

    def leave(self, n_bytes):
        # Measuring the room first would race with what the site writes meanwhile.
        with (self.outside / "filler").open("ab", buffering=0) as filler:
            with suppress(OSError):
                while True:
                    filler.write(bytes(1 << 20))
            filler.truncate(filler.tell() - n_bytes)

    def free(self):
        (self.outside / "filler").unlink(missing_ok=True)

    def files_in(self, folder):
        return [path.name for path in (self.outside / folder).rglob("*") if path.is_file()]


@pytest.fixture
def disk(tmp_path, monkeypatch):
    (folder := tmp_path / "disk").mkdir()
    command = ["sh", "-c", 'exec unshare --map-root-user --mount sh -c "$0" "$1"', MOUNT, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs Linux's user namespaces, to mount a small tmpfs")
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        monkeypatch.setattr(sites, "MANAGE", [*enter, *sites.MANAGE])
        yield Disk(folder, Path(f"/proc/{holder.pid}/root{folder}"))


@pytest.fixture
def small_site(disk, tmp_path):
    site = sites.Site(disk.inside / "home")
    (tmp_path / "few.jsonl").write_bytes(calls(600))
    site.run("import_corpus", tmp_path / "few.jsonl", "--corpus=few")
    yield site
    site.stop()


def test_commands_say_so_and_leave_nothing_half_written(disk, small_site, tmp_path):
    (tmp_path / "many.jsonl").write_bytes(calls(6000))
    importing = ["import_corpus", tmp_path / "many.jsonl", "--corpus=many"]
    for n_bytes_free, command in [
        (5_000_000, importing),
        (0, importing),
        (200_000, ["export", "--corpus=few", f"--output={disk.inside}/out/few.jsonl"]),
        (60_000, ["backup", disk.inside / "out" / "site.zip"]),
    ]:
        disk.leave(n_bytes_free)
        done = small_site.command(*command)
        assert done.returncode and "Traceback" not in done.stderr, done.stderr
        assert DISK_FULL in done.stderr or "No space left" in done.stderr, done.stderr
    assert disk.files_in("out") == []
    disk.free()
    assert "no corpus “many”" in small_site.command("compare", "--corpus=many").stderr
    assert small_site.run(*importing)["dialogs"] == 6000


def test_pages_and_jobs_say_so_and_go_on_once_there_is_room(disk, small_site):
    small_site.environment["DIALJURY_JOB_STALE_SECONDS"] = "9"
    small_site.serve()
    options = ["--corpus=few", "--questionnaire=satisfaction", "--channel=link"]
    rater = Rater(small_site.run("publish", *options)["url"], seed=0)
    member, many = Member(small_site.sign_in_url), calls(6000)

    def ending_of(job_url):
        def status():
            return member.client.get(f"{job_url}status/").json()

        wait_until(lambda: status()["status"] not in ("queued", "running"), poll_seconds=0.3)
        return status()["status"], status()["message"]

    disk.leave(len(many) // 2)
    refused = member.upload("many", many)
    assert refused.status_code == 507 and "disk is full" in refused.text
    assert disk.files_in("home/files") == []

    disk.leave(len(many) + 1_000_000)
    job = member.upload("many", many).headers["Location"]
    assert ending_of(job) == ("failed", DISK_FULL)
    assert "many" not in member.client.get("/p/default/corpora/").text.split("<main")[1]

    disk.leave(0)
    values, n_saved = {"q1": 4, "q2": 5, "q3": 4, "q4": 3, "q5": 7}, 0
    while (reply := rater.client.post(rater.path, data=values)).status_code == 303:
        rater.path, n_saved = reply.headers["Location"], n_saved + 1
    assert reply.status_code == 507 and "disk is full" in reply.text

    disk.free()
    assert rater.client.post(rater.path, data=values).status_code == 303
    member.post(f"{job}steer/", {"retry": ""})
    assert ending_of(job) == ("done", "")
    exported = small_site.run("export", "--corpus=few", f"--output={disk.inside}/few.jsonl")
    assert exported["answers"] == 600 + n_saved + 1
