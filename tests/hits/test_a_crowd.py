"""Sixty-four people at once on a real `serve`, none of them careful."""

import html
import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random
from threading import Barrier

import httpx
import pytest

from tests.hits.crowds import GOOD
from tests.sites import Site

N_WORKERS, N_ITEMS, RATERS = 64, 60, 3
TIME_RUNS_OUT = (
    "Assignment.objects.update(expires_at=Assignment.objects.earliest('pk').accepted_at)"
)


@pytest.fixture(params=["sqlite", "postgresql"])
def site(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else ""
    site = Site(tmp_path / "home", DATABASE_URL=url)
    yield site
    site.stop()


class Person:
    def __init__(self, url, seed):
        self.url, self.rng = url, Random(seed)

    def open(self, url, data=None):
        reply = httpx.request(
            "GET" if data is None else "POST",
            url,
            data=data,
            follow_redirects=True,
            timeout=120,
            trust_env=False,
            verify=False,  # Plain HTTP; this spares loading certificates for every request.
        )
        return reply.raise_for_status()

    def send(self, page, **fields):
        hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text))
        action = html.unescape(re.search(r'<form [^>]*action="([^"]+)"', page.text)[1])
        return self.open(page.url.join(action), hidden | fields)

    def work(self, page, *, quits=0.0):
        """Returns the page that they walked away from, if they did."""
        page = self.send(page)
        while 'class="rating' in page.text:
            if self.rng.random() < quits:
                return page
            if self.rng.random() < 0.3:
                page = self.open(page.url)
            with ThreadPoolExecutor(2) as clicks:
                n_clicks = self.rng.randint(1, 2)
                *_, page = clicks.map(lambda shown: self.send(shown, **GOOD), [page] * n_clicks)
        return None

    def stop(self, page):
        own_page = re.search(r'href="([^"]+)">Pause or stop', page.text)[1]
        self.send(self.open(page.url.join(own_page)), stop=1)


def test_every_item_gets_exactly_the_answers_asked_for(site, tmp_path):
    corpus, exported = tmp_path / "calls.jsonl", tmp_path / "rated.jsonl"
    turns = [{"speaker": "system", "text": "Where to?"}, {"speaker": "user", "text": "Home."}]
    corpus.write_text("\n".join(json.dumps({"id": f"{n}", "turns": turns}) for n in range(N_ITEMS)))
    site.run("import_corpus", corpus, "--corpus=calls")
    study = ["--corpus=calls", "--questionnaire=satisfaction", "--items-per-hit=2", "--reward=0.10"]
    url = site.serve().run("publish", *study, "--channel=link", "--budget=9")["url"]
    together = Barrier(N_WORKERS, timeout=120)

    def take_part(seed):
        person = Person(url, seed)
        welcome = person.open(url)
        together.wait()
        abandoned = person.work(welcome, quits=0.15)
        if abandoned and seed % 2:
            person.stop(abandoned)
        return bool(abandoned)

    with ThreadPoolExecutor(N_WORKERS) as pool:
        assert sum(pool.map(take_part, range(N_WORKERS))) > 5
    site.command("shell", "-c", f"from hits.models import *; {TIME_RUNS_OUT}").check_returncode()
    latecomer = Person(url, N_WORKERS)
    while "Nothing to rate" not in (welcome := latecomer.open(url)).text:
        latecomer.work(welcome)

    site.run("export", "--corpus=calls", "--format=jsonl", f"--output={exported}")
    answers = [json.loads(line)["answers"] for line in exported.read_text().splitlines()]
    sizes = Counter((len(given), len({one["worker"] for one in given})) for given in answers)
    assert sizes == {(RATERS, RATERS): N_ITEMS}
