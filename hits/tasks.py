from dialjury.jobs.schedule import every
from hits.batches.adaptive import start_due_rounds
from hits.marketplaces.sync import sync_all


@every(seconds=5)
def tend_lively_batches() -> None:
    start_due_rounds()
    sync_all(only_lively=True)


@every(seconds=300)
def tend_all_batches() -> None:
    sync_all()
