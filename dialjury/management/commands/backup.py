from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from dialjury.accounts.models import Project
from dialjury.backups.archive import back_up
from dialjury.commands import SiteCommand


class Command(SiteCommand):
    help = "Write the whole embedded site, running or not, to one archive."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="the zip file to write; keep it secret")

    def result(self, **options: Any) -> dict[str, Any]:
        n_files = back_up(options["path"])
        return {"path": str(options["path"]), "projects": Project.objects.count(), "files": n_files}
