"""What only a running `dialjury serve` shows: its idle load, and work over real HTTP."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

from benchmarks.features.rows import is_wanted, show
from benchmarks.peers.servers import Browser, Server

IDLE_SECONDS = 30
QUIET_SECONDS = 7  # Longer than a scheduled round's interval.
FEATURES = ("idle", "first results page", "export table", "export jsonl")


def measure(scratch, environment, size, options):
    wanted = [name for name in FEATURES if is_wanted(options, "server", name)]
    if not wanted:
        return
    server, dialjury = Server(), [sys.executable, "-m", "dialjury"]

    @contextmanager
    def timed(name):
        wall, cpu = time.perf_counter(), server.cpu_seconds()
        yield
        wall, cpu = time.perf_counter() - wall, server.cpu_seconds() - cpu
        show(size, "server", name, wall, cpu, f"{cpu / wall:.1%} of a core")

    with server.running([*dialjury, "serve", f"--port={server.port}"], scratch, environment):
        link = subprocess.check_output([*dialjury, "sign_in_link"], env=environment, text=True)
        browser = Browser(server)
        browser.get(link.split()[-1])
        _wait_for_quiet(server)
        if "idle" in wanted:
            with timed("idle"):
                time.sleep(IDLE_SECONDS)
        if "first results page" in wanted:
            with timed("first results page"):
                browser.get("/p/default/studies/4/results/")
        for format in ("table", "jsonl"):
            if f"export {format}" in wanted:
                browser.get("/p/default/corpora/1/export/")
                with timed(f"export {format}"):
                    _export(browser, format)


def _wait_for_quiet(server):
    """Until its processes have started, and have had their first scheduled round."""
    n_quiet = 0
    for _ in range(120):
        before = server.cpu_seconds()
        time.sleep(1)
        n_quiet = n_quiet + 1 if server.cpu_seconds() - before < 0.1 else 0
        if n_quiet >= QUIET_SECONDS:
            return


def _export(browser, format):
    page = browser.path
    browser.post(page, {"format": format})
    if job := re.search(r"/jobs/(\d+)/", browser.path):
        status = browser.path + "status/"
        while re.search(rb'"queued"|"running"', browser.get(status)):
            time.sleep(0.05)
        browser.get(f"{page}{job[1]}/")
