"""The `dialjury` command: Django's management commands, with a help that lists only ours."""

import ast
import os
import sys
from importlib.resources import files

import django
from django.core.management import execute_from_command_line, get_commands

OUR_PACKAGES = ("annotation", "dialjury", "hits", "scoring")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dialjury.settings")
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        print(overview())
    else:
        try:
            execute_from_command_line(["dialjury", *sys.argv[1:]])
        except BrokenPipeError:  # The reader, such as `head`, has seen enough.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def overview() -> str:
    django.setup()
    lines = [
        f"  {name:<18}{_help_of(app, name).splitlines()[0]}"
        for name, app in sorted(get_commands().items())
        if app.startswith(OUR_PACKAGES)
    ]
    closing = "`dialjury COMMAND --help` explains one; `dialjury help` adds Django's own."
    return "\n".join(["usage: dialjury COMMAND [options]", "", *lines, "", closing])


def _help_of(app: str, name: str) -> str:
    """Read from the source: importing every command would load pandas and SciPy."""
    source = files(f"{app}.management.commands").joinpath(f"{name}.py").read_bytes()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Assign(targets=[ast.Name(id="help")], value=ast.Constant(value=str(text))):
                return text
    raise ValueError(f"The command {name} needs a literal `help`.")
