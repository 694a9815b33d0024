"""Run one trial on a site in a temporary folder. It prints JSON, and fails if it found faults."""

import argparse
import json
import os
import socket
import sys
import tempfile
import time
from importlib import import_module

import django


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", default="", help="an empty one's URL; default: SQLite")
    parser.add_argument("--seed", type=int, default=0)
    trials = parser.add_subparsers(dest="trial", required=True)
    kills = trials.add_parser("kills", help="SIGKILL the web server, Celery workers and Redis")
    kills.add_argument("--kills", type=int, default=100)
    busy = trials.add_parser("busy", help="answer during an import, an export and training")
    busy.add_argument("--dialogs", type=int, default=110_000)
    fuzz = trials.add_parser("fuzz", help="give the file readers damaged files")
    fuzz.add_argument("--seconds", type=float, default=600, help="of CPU time, for each reader")
    fuzz.add_argument("--cases", type=int, default=sys.maxsize, help="at most, for each reader")
    fuzz.add_argument("--readers", nargs="+", help="default: all")
    fuzz.add_argument("--keep", help="a folder for the files that found faults")
    options = vars(parser.parse_args())
    trial, started = options.pop("trial"), time.monotonic()

    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What the site's processes print is no part of the report.
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith(("DIALJURY_", "MTURK_"))]:
            del os.environ[name]  # A trial must not reach a real site's bucket or marketplace.
        os.environ |= {
            "DJANGO_SETTINGS_MODULE": "dialjury.settings",
            "DIALJURY_HOME": home,
            "DIALJURY_URL": f"http://127.0.0.1:{free_port()}",
            "DATABASE_URL": options.pop("database"),
            "REDIS_URL": "",
        }
        if trial == "kills":
            os.environ["REDIS_URL"] = f"redis://127.0.0.1:{free_port()}"
            os.environ["DIALJURY_JOB_STALE_SECONDS"] = "4"
        django.setup()
        import_module("dialjury.commands").migrate()
        result = import_module(f"benchmarks.faults.{trial}").run(**options)
    print(
        json.dumps(result | {"seconds": round(time.monotonic() - started)}, indent=1), file=report
    )
    report.flush()
    return bool(result["faults"])


if __name__ == "__main__":
    sys.exit(main())
