from dialjury.jobs.schedule import every
from hits.adaptive import start_due_rounds
from hits.sync import sync_all


@every(seconds=5)
def sync_assignments() -> None:
    sync_all()


@every(seconds=5)
def grow_adaptive_batches() -> None:
    start_due_rounds()
