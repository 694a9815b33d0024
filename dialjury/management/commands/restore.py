from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from dialjury.accounts.models import Project
from dialjury.backups.restoring import restore
from dialjury.commands import SiteCommand


class Command(SiteCommand):
    help = "Load a backup into an empty, stopped site, on SQLite or PostgreSQL."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="an archive that `backup` wrote")

    def result(self, **options: Any) -> dict[str, Any]:
        n_files = restore(options["path"])
        return {"projects": Project.objects.count(), "files": n_files}
