"""The `dialjury` command: Django's management commands, with a help that lists only ours."""

import os
import sys

import django
from django.core.management import execute_from_command_line, get_commands, load_command_class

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
        f"  {name:<16}{load_command_class(app, name).help.splitlines()[0]}"
        for name, app in sorted(get_commands().items())
        if app.startswith(OUR_PACKAGES)
    ]
    closing = "`dialjury COMMAND --help` explains one; `dialjury help` adds Django's own."
    return "\n".join(["usage: dialjury COMMAND [options]", "", *lines, "", closing])
