from typing import IO, Any

from django.core.files.storage import FileSystemStorage


class Folder(FileSystemStorage):
    """Django's own would leave the start of a file behind when the disk fills up."""

    def _save(self, name: str, content: IO[Any]) -> str:
        try:
            return super()._save(name, content)  # type: ignore[misc]
        except OSError:
            self.delete(name)
            raise
