"""Storing dialogs, and the ratings that come with them, all or nothing."""

from annotation.importing.imports import import_dialogs, import_files

__all__ = ["import_dialogs", "import_files"]
