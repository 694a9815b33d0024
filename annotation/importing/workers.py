"""The workers that a file names."""

from collections.abc import Iterable

from annotation.models import Study, Worker
from annotation.rows import chunks


def workers_named(study: Study, names: Iterable[str]) -> dict[str, int]:
    """Each one's primary key. Those whom the study's project does not know yet are added."""
    channel = Worker.SIMULATED if study.is_simulated else "imported"
    same = {"project_id": study.project_id, "channel": channel}
    pks: dict[str, int] = {}
    for chunk in chunks(sorted(names), 2000):
        Worker.objects.bulk_create([Worker(key=k, **same) for k in chunk], ignore_conflicts=True)
        pks.update(Worker.objects.filter(key__in=chunk, **same).values_list("key", "pk"))
    return pks
