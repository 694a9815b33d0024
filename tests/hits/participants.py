"""Publishing on the stand-in for Prolific, and taking part there."""

import re

from hits.batches.lifecycle import create_batch
from hits.batches.planning import plan_batch
from tests.hits.crowds import Page, publish


def confirmed(study, **options):
    total = plan_batch(study, channel="prolific", **options).budget
    return create_batch(study, channel="prolific", confirmed_total=total, **options)


def on_prolific(study, **options):
    batch = confirmed(study, **options)
    publish(batch)
    batch.refresh_from_db()
    return batch


def begin(submission):
    return Page(submission["url"]).send()


def take_part(prolific):
    submission = prolific.join()
    page, _ = begin(submission).answer_all()
    prolific.complete(submission, re.search(r"complete\?cc=(\w+)", page.text)[1])
    return submission
