from dialjury.jobs.schedule import every
from hits.sync import sync_all


@every(seconds=5)
def sync_assignments() -> None:
    sync_all()
