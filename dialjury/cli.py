"""The `dialjury` command: Django's management commands, with a help that lists only ours."""

import ast
import os
import sys
from importlib.resources import files
from importlib.resources.abc import Traversable

OUR_PACKAGES = ("annotation", "dialjury", "hits", "scoring")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dialjury.settings")
    try:
        if sys.argv[1:] in ([], ["-h"], ["--help"]):
            print(overview())
        else:
            from django.core.management import execute_from_command_line

            execute_from_command_line(["dialjury", *sys.argv[1:]])
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def overview() -> str:
    sources = {
        path.name.removesuffix(".py"): path
        for package in OUR_PACKAGES
        for path in files(f"{package}.management.commands").iterdir()
        if not path.name.startswith("_")
    }
    lines = [f"  {name:<18}{_help_in(sources[name]).splitlines()[0]}" for name in sorted(sources)]
    closing = "`dialjury COMMAND --help` explains one; `dialjury help` adds Django's own."
    return "\n".join(["usage: dialjury COMMAND [options]", "", *lines, "", closing])


def _help_in(source: Traversable) -> str:
    """Read, not imported: the commands would load Django, pandas and SciPy."""
    for node in ast.walk(ast.parse(source.read_bytes())):
        match node:
            case ast.Assign(targets=[ast.Name(id="help")], value=ast.Constant(value=str(text))):
                return text
    raise ValueError(f"The command {source.name} needs a literal `help`.")
