"""Starting a tool's server on 127.0.0.1, and a lean browser for it. Reads Linux's /proc."""

import csv
import io
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, RemoteDisconnected
from pathlib import Path
from urllib.parse import urlencode, urljoin, urlsplit

HOST = "127.0.0.1"
PLAIN = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "DJANGO_SETTINGS_MODULE")}


class Failed(Exception):
    pass


def installed(folder, requirement):
    """The `bin` folder of an environment that has only this. It is made once."""
    home = folder / requirement.replace("==", "-")
    if not (home / "ready").exists():
        print(f"Installing {requirement} into {home}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        subprocess.run([home / "bin/pip", "install", "-q", requirement], env=PLAIN, check=True)
        (home / "ready").touch()
    return home / "bin"


def n_rows(table):
    return sum(1 for _ in csv.reader(io.TextIOWrapper(io.BytesIO(table), "utf-8", newline=""))) - 1


class Server:
    def __init__(self):
        with socket.create_server((HOST, 0)) as probe:
            self.port = probe.getsockname()[1]

    @contextmanager
    def running(self, command, folder, environment):
        with (folder / "server.log").open("ab") as log:
            self.process = subprocess.Popen(
                command, cwd=folder, env=environment, stdout=log, stderr=log, start_new_session=True
            )
        try:
            while not self._listens():
                if self.process.poll() is not None:
                    raise Failed((folder / "server.log").read_text()[-2000:])
                time.sleep(0.02)
            yield
        finally:
            for group in {self.process.pid, *(int(stat[2]) for _, stat in self._processes())}:
                with suppress(ProcessLookupError):
                    os.killpg(group, signal.SIGKILL)
            self.process.wait()

    def cpu_seconds(self):
        ticks = sum(int(stat[11]) + int(stat[12]) for _, stat in self._processes())
        return ticks / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self):
        """Of its largest process."""
        texts = ((folder / "status").read_text() for folder, _ in self._processes())
        return max(int(t.partition("VmHWM:")[2].split()[0]) for t in texts if "VmHWM" in t) / 1024

    def _processes(self):
        """Those of its session: a server may give each of its parts a group of its own."""
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                stat = (folder / "stat").read_text().rpartition(")")[2].split()
                if int(stat[3]) == self.process.pid:
                    yield folder, stat

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


class Browser:
    """Keeps its connection and cookies, and follows redirects. It shares the servers' cores."""

    def __init__(self, server, **headers):
        self.connection = HTTPConnection(HOST, server.port, timeout=300)
        self.headers, self.cookies, self.path = headers, {}, "/"

    def get(self, url):
        return self.send("GET", url)

    def post(self, url, form, *, follow=True):
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.send("POST", url, urlencode(form), kind, follow=follow)

    def send(self, method, url, body=None, headers=(), *, follow=True):
        self.path = urlsplit(urljoin(self.path, url))._replace(scheme="", netloc="").geturl()
        headers = self.headers | dict(headers)
        headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers["X-CSRFToken"] = self.cookies.get("csrftoken", "")
        try:
            self.connection.request(method, self.path, body, headers)
            response = self.connection.getresponse()
        except (RemoteDisconnected, ConnectionError):  # It had been idle for too long.
            self.connection.close()
            self.connection.request(method, self.path, body, headers)
            response = self.connection.getresponse()
        content = response.read()
        for cookie in response.headers.get_all("Set-Cookie", ()):
            name, _, value = cookie.partition(";")[0].partition("=")
            self.cookies[name.strip()] = value
        if response.status >= 400:
            raise Failed(f"{method} {self.path}: {response.status} {content[:300]}")
        if follow and response.status in (301, 302, 303):
            return self.get(response.headers["Location"])
        return content
