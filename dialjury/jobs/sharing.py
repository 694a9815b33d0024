"""Spreading a long piece of work over the Celery workers that happen to be idle.

Whoever has the work goes through its parts from the first, and offers the rest as rows. Helpers
take them from the last. The owner does every part that no helper delivers, so nothing depends on
a worker running or surviving, and a part must be safe to do twice.
"""

import logging
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from typing import Any

import orjson
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from dialjury.jobs.models import Job, Part
from dialjury.jobs.running import Progress

WORTH_SHARING_SECONDS = 3.0
MAX_HELPERS = 32
# A helper has its part this long, plus three times what one takes here. It may be starting cold.
PATIENCE_SECONDS = 10.0
ABANDONED_AFTER = timedelta(days=2)

logger = logging.getLogger(__name__)


def share(
    function: str,
    parts: Sequence[dict[str, Any]],
    progress: Progress,
    message: str,
    *,
    here: Callable[..., Any] | None = None,
) -> Iterator[Any]:
    """Yield `function(**part)` for each part, in order. A helper's result comes through JSON.

    `here` does the same in this process, where it can use what is already in memory.
    """
    do = here or import_string(function)
    work, seconds, n_own = None, 0.0, 0
    try:
        for number, arguments in enumerate(parts):
            progress(number, len(parts), message)
            each = seconds / max(n_own, 1)
            n_left = len(parts) - number - 1
            if work is None and n_left and each * n_left >= WORTH_SHARING_SECONDS:
                work = _offer(function, parts, number + 1)
            elif work is not None:
                part = Part.objects.filter(work=work, number=number)
                deadline = time.monotonic() + PATIENCE_SECONDS + 3 * each
                part.filter(status=Part.Status.OPEN).update(status=Part.Status.OWNERS)
                while part.filter(status=Part.Status.TAKEN).exists():
                    if time.monotonic() > deadline:
                        break
                    progress(number, len(parts), message)
                    time.sleep(0.1)
                if delivered := part.filter(status=Part.Status.DONE).first():
                    yield orjson.loads(delivered.result)
                    continue
            started = time.monotonic()
            result = do(**arguments)
            seconds, n_own = seconds + time.monotonic() - started, n_own + 1
            yield result
    finally:
        if work is not None:
            Part.objects.filter(work=work).delete()


@transaction.atomic
def _offer(function: str, parts: Sequence[dict[str, Any]], first: int) -> str:
    work = uuid.uuid4().hex
    Part.objects.bulk_create(
        Part(work=work, number=number, function=function, arguments=parts[number])
        for number in range(first, len(parts))
    )

    def ring() -> None:
        from dialjury.jobs.tasks import help_with  # Celery is slow to import.

        for _ in range(min(MAX_HELPERS, len(parts) - first)):
            help_with.apply_async([work], queue=Job.TRAINING, retry=False)

    transaction.on_commit(ring, robust=True)
    return work


def do_open_parts(work: str) -> None:
    """A helper's side. After a failure it stops, and the owner meets the error for itself."""
    waiting = Part.objects.filter(work=work, status=Part.Status.OPEN)
    while part := waiting.order_by("-number").first():
        if not waiting.filter(pk=part.pk).update(status=Part.Status.TAKEN):
            continue
        row = Part.objects.filter(pk=part.pk)
        try:
            result = orjson.dumps(import_string(part.function)(**part.arguments)).decode()
        except Exception:
            logger.exception("Part %s of %s goes back to its owner", part.number, part.function)
            row.update(status=Part.Status.OWNERS)
            return
        row.update(status=Part.Status.DONE, result=result)
        logger.info("Helped with part %s of %s", part.number, part.function)


def delete_abandoned_parts() -> None:
    """Those of an owner that was killed."""
    Part.objects.filter(created_at__lt=timezone.now() - ABANDONED_AFTER).delete()
