from dialjury.jobs.schedule import every


@every(seconds=3600)
def clear_unfinished_imports() -> None:
    from annotation import uploads
    from annotation.importing.lifecycle import discard_killed_imports

    uploads.delete_forgotten()
    discard_killed_imports()
