"""Time every feature through each interface, on generated sites of several sizes.

    python -m benchmarks.features 11000 --only "page studies|command export"

A site of 100,000 dialogs or more has about 1,000,000 answers, and a smaller one three a dialog.
Sites are built once for each database schema, and every run works on a copy.
"""

import argparse
import hashlib
import os
import re
import shutil
import sys
from contextlib import contextmanager
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.features import commands, served
from benchmarks.features.rows import HEADER

ROOT = Path(__file__).resolve().parents[2]


def environment_of(folder):
    return os.environ | {
        "DIALJURY_HOME": str(folder / "home"),
        "DJANGO_SETTINGS_MODULE": "dialjury.settings",
        "PYTHONPATH": str(ROOT),
        **dict.fromkeys(["DATABASE_URL", "REDIS_URL", "DIALJURY_S3_BUCKET", "DIALJURY_URL"], ""),
    }


def open_site(folder):
    os.environ.update(environment_of(folder))
    import_module("dialjury.wsgi")  # It loads what a web process does before its first request.
    from dialjury.accounts.projects import project_named
    from dialjury.commands import migrate

    migrate()
    return project_named("default")


def build(folder, size):
    project = open_site(folder)
    from benchmarks.features.filling import fill, write_inputs

    fill(project, size, raters=1_000_000 // size if size >= 100_000 else 3)
    write_inputs(project, folder)
    (folder / "ready").touch()


def time_pages(folder, size, options):
    project = open_site(folder)
    from benchmarks.features import pages

    pages.measure(project, size, options)


def time_actions(folder, inputs, size, options):
    project = open_site(folder)
    from benchmarks.features import actions

    actions.measure(project, inputs, size, options)


def apart(function, *arguments):
    """In a process of its own, since Django takes its settings only once, and since the memory
    of this one would count as that of the commands that it starts.
    """
    process = get_context("fork").Process(target=function, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit(1)


def built_site(sites, size):
    schema = b"".join(path.read_bytes() for path in sorted(ROOT.glob("*/**/migrations/0*.py")))
    folder = sites / f"{size}-{hashlib.sha256(schema).hexdigest()[:8]}"
    if not (folder / "ready").exists():
        print(f"Building {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        apart(build, folder, size)
    return folder


@contextmanager
def copy_of(site):
    with TemporaryDirectory(dir=site.parent) as name:
        shutil.copytree(site / "home", Path(name, "home"))
        yield Path(name)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sizes", type=int, nargs="*", default=[100, 11_000, 110_000])
    parser.add_argument("--only", default="", help="a pattern to find in `INTERFACE FEATURE`")
    parser.add_argument("--sites", type=Path, default=Path.home() / ".cache/dialjury-sites")
    options = parser.parse_args()
    print(HEADER, flush=True)
    for size in options.sizes:
        site = built_site(options.sites.resolve(), size)
        with copy_of(site) as scratch:
            apart(time_pages, scratch, size, options)
            apart(served.measure, scratch, environment_of(scratch), size, options)
            commands.measure(site, scratch, environment_of(scratch), size, options)
        if re.search("do|^$", options.only):
            with copy_of(site) as scratch:
                apart(time_actions, scratch, site, size, options)


if __name__ == "__main__":
    main()
