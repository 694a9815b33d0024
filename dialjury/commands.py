"""What our commands share: a migrated database, `--project`, `--json` and plain errors."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from dialjury.accounts.models import Project
from dialjury.accounts.projects import DEFAULT_PROJECT, project_named
from dialjury.errors import InputError


def migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        with FileLock(settings.HOME / "migrate.lock"):
            call_command("migrate", verbosity=0, skip_checks=True)


class Command(BaseCommand):
    """Implement `handle`; an InputError ends the command with its message."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--force-color", "--no-color", "--pythonpath", "--settings"),
        *("--traceback", "--verbosity", "--version"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except InputError as error:
            raise CommandError(str(error)) from error


class ProjectCommand(Command):
    """Implement `run`, and `show` if the result is more than a flat table."""

    creates_project = False

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--project", default=DEFAULT_PROJECT, help="default: %(default)s")
        parser.add_argument("--json", action="store_true", help="print one JSON object")
        return parser

    def handle(self, *args: Any, project: str, **options: Any) -> None:
        migrate()
        result = self.run(project_named(project, create=self.creates_project), **options)
        if options["json"]:
            self.stdout.write(json.dumps(result, cls=DjangoJSONEncoder, allow_nan=False))
        else:
            self.show(result)

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        raise NotImplementedError

    def show(self, result: Mapping[str, Any]) -> None:
        self.table(list(result.items()))

    def table(self, rows: Sequence[Sequence[Any]]) -> None:
        cells = [[_cell(value) for value in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for row in cells:
            self.stdout.write("  ".join(map(str.ljust, row, widths)).rstrip())


def _cell(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {_cell(part)}" for name, part in value.items())
    if isinstance(value, float):
        return f"{value:.4f}"
    return "-" if value is None else str(value)
