"""The main job on PostgreSQL, Redis and S3, with machines that share no folder."""

import io
import json
import shutil
import socket
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import boto3
import psycopg
import pytest
from botocore.config import Config
from moto.server import ThreadedMotoServer

from benchmarks.faults.visitors import Member, Rater, calls, client_for, wait_until
from tests.sites import MANAGE, Site

KEYS = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing-secret"}
N_DIALOGS = 40


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def redis_url(tmp_path):
    program, port = shutil.which("redis-server") or pytest.skip("needs redis-server"), free_port()
    options = ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", tmp_path]
    with subprocess.Popen([program, *options], stdout=subprocess.DEVNULL) as server:
        yield f"redis://127.0.0.1:{port}"
        server.terminate()


@pytest.fixture
def s3():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    config = Config(proxies={}, defaults_mode="legacy")
    client = boto3.client("s3", "us-east-1", endpoint_url=url, config=config, **KEYS)
    client.create_bucket(Bucket="jury")
    yield client
    server.stop()


@pytest.fixture
def machines(tmp_path, postgres_url, redis_url, s3):
    """Two for pages and two for jobs. They start together, on an empty database."""
    ports = [free_port(), free_port()]
    environment = {
        "DATABASE_URL": postgres_url,
        "REDIS_URL": redis_url,
        "DIALJURY_URL": f"http://127.0.0.1:{ports[0]}",
        "DIALJURY_SECRET_KEY": "shared by all four",
        "DIALJURY_S3_BUCKET": "jury",
        "DIALJURY_S3_ENDPOINT": s3.meta.endpoint_url,
        "DIALJURY_S3_ACCESS_KEY": KEYS["aws_access_key_id"],
        "DIALJURY_S3_SECRET_KEY": KEYS["aws_secret_access_key"],
        "AWS_EC2_METADATA_DISABLED": "true",
        "no_proxy": "127.0.0.1",
    }
    sites = [Site(tmp_path / f"machine-{number}", **environment) for number in range(4)]
    parts = [["web", f"--port={port}"] for port in ports]
    parts += [["worker", "schedule"], ["worker", "training"]]
    for site, only in zip(sites, parts, strict=True):
        command = [*MANAGE, "serve", "--only", *only]
        site.process = subprocess.Popen(command, env=site.environment, stdout=subprocess.PIPE)
    try:
        for site, port in zip(sites, ports, strict=False):
            assert site.process.stdout.readline().startswith(b"DialJury is at")
            site.url = f"http://127.0.0.1:{port}"
        yield sites
    finally:
        with ThreadPoolExecutor() as threads:
            threads.map(Site.stop, sites)


def recorded_calls(numbers):
    dialogs = [json.loads(line) for line in calls(N_DIALOGS).splitlines()]
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for n in numbers:
            dialogs[n] |= {"audio": f"{n}.wav", "caller": f"c{n}"}
            archive.writestr(f"{n}.wav", b"RIFF0000WAVE" + bytes([n]) * 500)
        archive.writestr("calls.jsonl", "\n".join(json.dumps(dialogs[n]) for n in numbers))
    return stream.getvalue()


def in_order(values):
    return sorted(values.items())


def test_upload_answer_train_export_and_erase(machines, postgres_url, s3):
    first, second = machines[:2]
    member = Member(first.command("sign_in_link").stdout.strip())
    database = psycopg.connect(postgres_url, autocommit=True)

    def one(query):
        return database.execute(query).fetchone()[0]

    def finish(*replies):
        assert {reply.status_code for reply in replies} == {302}
        wait_until(lambda: not one("SELECT count(*) FROM jobs_job WHERE finished_at IS NULL"))
        assert one("SELECT array_agg(message) FROM jobs_job WHERE status <> 'done'") is None

    def stored(folder):
        return s3.list_objects_v2(Bucket="jury", Prefix=folder)["KeyCount"]

    # Imports into one corpus take turns, whichever machines run them.
    quarters = [recorded_calls(range(n, N_DIALOGS, 4)) for n in range(4)]
    finish(*(member.upload("calls", part, machines[n % 2].url) for n, part in enumerate(quarters)))
    assert one("SELECT count(*) FROM annotation_dialog") == N_DIALOGS
    assert (stored("audio/"), stored("uploads/")) == (N_DIALOGS, 0)

    options = ["--corpus=calls", "--questionnaire=satisfaction", "--channel=link", "--raters=1"]
    batch = second.run("publish", *options)
    rater = Rater(batch["url"], seed=0)
    dialog = one("SELECT max(id) FROM annotation_dialog")
    audio = f"{second.url}/p/default/corpora/dialogs/{dialog}/audio/"
    heard = member.client.get(audio, headers={"Range": "bytes=8-11"})
    assert (heard.status_code, heard.content) == (206, b"WAVE")
    while rater.has_work:
        rater.client.base_url = machines[len(rater.acknowledged) % 2].url
        rater.answer()
    assert (len(rater.acknowledged), rater.errors) == (N_DIALOGS, [])

    corpus = f"/p/default/corpora/{one('SELECT id FROM annotation_corpus')}"
    choices = {"target": "satisfaction", "source": batch["study"], "model": "paradise", "seed": 0}
    finish(member.post(f"{second.url}{corpus}/train/", choices))
    model = member.client.get(f"/p/default/models/{one('SELECT id FROM scoring_run')}/download/")
    assert zipfile.is_zipfile(io.BytesIO(model.content)) and stored("models/") == 1

    export = member.post(f"{second.url}{corpus}/export/", {"format": "jsonl"}).raise_for_status()
    dialogs = [json.loads(line) for line in export.text.splitlines()]
    assert len(dialogs) == N_DIALOGS and all(dialog["predictions"] for dialog in dialogs)
    collected = [a["values"] for d in dialogs for a in d["answers"] if a["study"] == batch["study"]]
    assert sorted(collected, key=in_order) == sorted(rater.acknowledged.values(), key=in_order)

    asked = {"kind": "caller", "name": "c7", "typed": "c7"}
    finish(member.post("/p/default/members/erase/", asked))
    assert (stored("audio/"), stored("models/")) == (N_DIALOGS - 1, 1)
    assert one("SELECT n_examples FROM scoring_run") == N_DIALOGS - 1

    assert client_for(second.url).get("/health/").json() == {"database": "ok", "jobs": "ok"}
    on_disks = {path.name for site in machines for path in site.home.rglob("*") if path.is_file()}
    assert on_disks <= {"address", "former_addresses"}
    database.close()
