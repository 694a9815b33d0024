import sys
from getpass import getpass
from typing import Any

from django.core.management import CommandParser

from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand
from hits.marketplaces.prolific.accounts import connect


class Command(ProjectCommand):
    help = (
        "Connect the project to Prolific. The API token is read from standard input, which keeps "
        "it out of the shell's history."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--workspace", required=True, metavar="ID")
        parser.add_argument("--prolific-project", default="", metavar="ID")

    def run(self, project: Project, **options: Any) -> dict[str, Any]:
        account = connect(
            project,
            token=getpass("Prolific API token: ") if sys.stdin.isatty() else sys.stdin.readline(),
            workspace_id=options["workspace"],
            remote_project_id=options["prolific_project"],
        )
        return {"currency": account.currency, "fee_rate": account.fee_rate}
