from dialjury.jobs.schedule import every
from hits.batches.adaptive import start_due_rounds
from hits.marketplaces.sync import sync_all


@every(seconds=5)
def sync_assignments() -> None:
    sync_all()


@every(seconds=5)
def grow_adaptive_batches() -> None:
    start_due_rounds()
