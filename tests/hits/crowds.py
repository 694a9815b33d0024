"""A study to publish, and people who use its pages as a browser without cookies would."""

import html
import re

from django.conf import settings
from django.test import Client

from annotation.models import Corpus, Dialog, Import
from annotation.studies import create_study
from dialjury.jobs.queue import Progress
from hits.batches.lifecycle import create_batch
from hits.marketplaces.publishing import publish_batch
from hits.marketplaces.sync import sync_batch

GOOD = {"q1": 4, "q2": 5, "q3": 4, "q4": 3, "q5": 7}


def make_study(project, n_dialogs=3, questionnaire="satisfaction", name="buses"):
    corpus = Corpus.objects.create(project=project, name=name)
    upload = Import.objects.create(corpus=corpus, is_complete=True)
    Dialog.objects.bulk_create(
        Dialog(
            corpus=corpus,
            imported_by=upload,
            key=f"secret-call-{n}",
            system="secret-system",
            caller="secret-caller",
            labels={"satisfaction": 4},
            n_turns=3,
            turns=[
                {"speaker": "system", "text": "Where to?"},
                {"speaker": "user", "text": f"stop number {n} <b>🚌</b>"},
                {"speaker": "system", "text": "Take the 61C."},
            ],
        )
        for n in range(n_dialogs)
    )
    return create_study(corpus, questionnaire)


def published(study, **options):
    batch = create_batch(study, channel="mturk", **options)
    publish(batch)
    return batch


def publish(batch):
    publish_batch(Progress(), batch_id=batch.pk)


def sync(batch):
    sync_batch(Progress(), batch_id=batch.pk)


class Page:
    """Where a request ended, after its redirects."""

    def __init__(self, url, data=None):
        while True:
            client = Client(enforce_csrf_checks=True)
            reply = client.get(url) if data is None else client.post(url, data)
            if reply.status_code not in (302, 303):
                break
            url, data = reply.url, None
        self.url, self.reply, self.text = url, reply, reply.text

    @property
    def is_item(self):
        return 'class="rating' in self.text

    @property
    def stop_number(self):
        return int(re.search(r"stop number (\d+)", self.text)[1])

    @property
    def hidden(self):
        return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.text))

    @property
    def checked(self):
        found = re.findall(r'name="(\w+)" value="(\d+)"[^>]* checked', self.text)
        return {name: int(value) for name, value in found}

    def send(self, **fields):
        action = re.search(r'<form [^>]*action="([^"]+)"', self.text)[1]
        return Page(html.unescape(action), self.hidden | fields)

    def answer(self, **changes):
        return self.send(**GOOD | changes)

    def follow(self, words):
        return Page(html.unescape(re.search(rf'href="([^"]+)">{words}', self.text)[1]))

    def answer_all(self):
        page, seen = self, []
        while page.is_item:
            seen.append(page.stop_number)
            page = page.answer()
        return page, seen


def start(batch):
    return Page(f"/work/{batch.key}/").send()


def in_sandbox(hit, worker, action="", data=None):
    hit.refresh_from_db()
    query = f"key={settings.SANDBOX_WORKER_KEY}&worker={worker}"
    return Page(f"/sandbox/hits/{hit.remote_id}/{action}?{query}", data)


def frame_of(page):
    return Page(html.unescape(re.search(r'<iframe [^>]*src="([^"]+)"', page.text)[1]))


def accept(hit, worker):
    return frame_of(in_sandbox(hit, worker, "accept/", {}))


def do_hit(hit, worker):
    handed_in = accept(hit, worker).answer_all()[0].send()
    assert handed_in.reply.status_code == 200
