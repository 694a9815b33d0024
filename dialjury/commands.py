"""What our commands share: a migrated database, `--project`, `--json` and plain errors."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.core.serializers.json import DjangoJSONEncoder
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from dialjury.accounts.models import Project
from dialjury.accounts.projects import DEFAULT_PROJECT, project_named
from dialjury.disk import DISK_FULL, is_disk_full
from dialjury.errors import InputError
from dialjury.locks import locked


def migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        with locked("migrate"):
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
        except (DatabaseError, sqlite3.Error, OSError) as error:
            if is_disk_full(error):
                raise CommandError(DISK_FULL) from error
            raise


class SiteCommand(Command):
    """Implement `result`, and `show` if it is more than a flat table."""

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--json", action="store_true", help="print one JSON object")
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        result = self.result(**options)
        if options["json"]:
            self.stdout.write(json.dumps(result, cls=DjangoJSONEncoder, allow_nan=False))
        else:
            self.show(result)

    def result(self, **options: Any) -> Mapping[str, Any]:
        raise NotImplementedError

    def show(self, result: Mapping[str, Any]) -> None:
        self.table(list(result.items()))

    def table(self, rows: Sequence[Sequence[Any]]) -> None:
        cells = [[_cell(value) for value in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for row in cells:
            self.stdout.write("  ".join(map(str.ljust, row, widths)).rstrip())


class ProjectCommand(SiteCommand):
    """Implement `run`, which gets the project that `--project` names."""

    creates_project = False

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--project", default=DEFAULT_PROJECT, help="default: %(default)s")
        return parser

    def result(self, **options: Any) -> Mapping[str, Any]:
        project = project_named(options.pop("project"), create=self.creates_project)
        return self.run(project, **options)

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        raise NotImplementedError


def _cell(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {_cell(part)}" for name, part in value.items())
    if isinstance(value, float):
        return f"{value:.4f}"
    return "-" if value is None else str(value)
