"""DialJury's default `serve`, through the pages that a person uses."""

import json
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from html import unescape
from pathlib import Path

import orjson

from benchmarks.peers import workload
from benchmarks.peers.servers import PLAIN, Browser, Failed, Server, n_rows

_HIDDEN = re.compile(r'<input type="hidden" name="([^"]+)" value="([^"]*)"')


class DialJury:
    def __init__(self, folder, environments, dialogs):
        self.folder, self.server, self.n_dialogs = folder, Server(), len(dialogs)
        self.corpus = b"\n".join(map(orjson.dumps, dialogs))
        self.environment = PLAIN | {
            "DIALJURY_HOME": str(folder),
            "DATABASE_URL": "",
            "REDIS_URL": "",
            "PYTHONPATH": str(Path(__file__).resolve().parents[2]),
        }
        self.exports = {"export": self.export_table, "export as JSON Lines": self.export_jsonl}

    @contextmanager
    def running(self):
        command = [sys.executable, "-m", "dialjury", "serve", f"--port={self.server.port}"]
        with self.server.running(command, self.folder, self.environment):
            self.owner = Browser(self.server)
            self.owner.get(self._command("sign_in_link").split()[-1])
            # Its Celery workers start after the web server, and are part of a running site.
            self._upload("corpora/upload/", "files", self.corpus.partition(b"\n")[0], name="one")
            yield

    def import_dialogs(self):
        self._upload("corpora/upload/", "files", self.corpus, name="calls")
        self.corpus_path = self.owner.path

    def publish(self):
        study = ("--corpus=calls", "--questionnaire=satisfaction", "--channel=link")
        self.url = json.loads(self._command("publish", *study, "--json"))["url"]

    def worker(self, number, rng):
        browser = Browser(self.server)
        page = browser.get(self.url)
        while b'name="q1"' not in page:
            if b"<form" not in page:
                raise Failed(f"{browser.path} offers no work")
            page = browser.post("", _hidden(page))
        while True:
            yield
            page = browser.post("", _hidden(page) | workload.replies(rng))
            if b'name="q1"' not in page:
                return

    def n_answers(self):
        with closing(sqlite3.connect(next(self.folder.glob("d*.sqlite3")))) as database:
            return database.execute("SELECT COUNT(*) FROM annotation_answer").fetchone()[0]

    def add_answers(self):
        self.n_expected = self.n_answers() + self.n_dialogs * workload.N_RATERS
        lines = [",".join(["dialog", "worker", *workload.QUESTIONS])] + [
            ",".join(map(str, [f"d{dialog}", f"w{worker}", *values.values()]))
            for dialog, worker, values in workload.answers(self.n_dialogs)
        ]
        (self.folder / "answers.csv").write_text("\n".join(lines))
        self._command("import_answers", "answers.csv", "--study=rated", "--corpus=calls")

    def export_table(self):
        table = self._export("table")
        return lambda: n_rows(table) == self.n_expected

    def export_jsonl(self):
        lines = self._export("jsonl")
        return lambda: lines.count(b'"counted":') == self.n_expected

    def _export(self, format):
        content = self.owner.post(self.corpus_path + "export/", {"format": format})
        if job := re.search(r"/jobs/(\d+)/", self.owner.path):
            self._finish_job()
            return self.owner.get(f"{self.corpus_path}export/{job[1]}/")
        return content

    def _upload(self, page, field, content, *, name):
        self.owner.get(f"/p/default/{page}")
        start = "--=_\r\nContent-Disposition: form-data; name="
        head = f'{start}"name"\r\n\r\n{name}\r\n{start}"{field}"; filename="{name}.jsonl"\r\n\r\n'
        kind = {"Content-Type": 'multipart/form-data; boundary="=_"'}
        self.owner.send("POST", "", head.encode() + content + b"\r\n--=_--\r\n", kind)
        self._finish_job()

    def _finish_job(self):
        if "/jobs/" in (page := self.owner.path):
            while (job := json.loads(self.owner.get(page + "status/")))["status"] != "done":
                if job["status"] not in ("queued", "running"):
                    raise Failed(job)
                time.sleep(0.05)
            self.owner.get(page)

    def _command(self, *arguments):
        command = [sys.executable, "-m", "dialjury", *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        if done.returncode:
            raise Failed(done.stderr)
        return done.stdout


def _hidden(page):
    return {name: unescape(value) for name, value in _HIDDEN.findall(page.decode())}
