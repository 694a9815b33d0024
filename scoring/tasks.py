from dialjury.jobs.schedule import every
from scoring.exports.downloads import delete_old_exports
from scoring.training.starting import keep_models_fresh


@every(seconds=15)
def refresh_models() -> None:
    keep_models_fresh()


@every(seconds=3600)
def delete_exports() -> None:
    delete_old_exports()
