import os
import socket
from typing import Any

from django.conf import settings
from django.core.management import CommandParser, call_command

from dialjury.accounts.links import make_sign_in_link
from dialjury.accounts.projects import DEFAULT_PROJECT, first_owner, project_named
from dialjury.commands import Command as BaseCommand
from dialjury.commands import migrate
from dialjury.errors import InputError
from dialjury.site import remember_address, site_url
from dialjury.supervisor import PARTS, site_processes, supervised

START_SECONDS = 60


class Command(BaseCommand):
    help = "Run the site: the web server, Celery workers and their schedule."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add a simulated project")
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
        parser.add_argument(
            "--only", nargs="+", choices=PARTS, default=PARTS, help="run just these parts here"
        )

    def handle(self, *args: Any, host: str, port: int, only: list[str], **options: Any) -> None:
        if "web" in only:
            self.serve_pages(host, port, only, with_demo=options["demo"])
        else:
            migrate()
            with supervised(site_processes(host, port, only)) as supervisor:
                supervisor.watch()

    def serve_pages(self, host: str, port: int, parts: list[str], *, with_demo: bool) -> None:
        address, port = _free_address(host, port)
        name = socket.gethostname() if address in ("0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        migrate()
        project_named(DEFAULT_PROJECT)
        remember_address(f"http://{name}:{port}")
        if with_demo:
            call_command("load_demo", stdout=self.stderr._out)
        os.environ["DIALJURY_HOSTS"] = ",".join([*settings.ALLOWED_HOSTS, name])
        with supervised(site_processes(address, port, parts)) as supervisor:
            for _ in range(START_SECONDS * 10):
                if _listens(address, port) or supervisor.stopping.wait(0.1):
                    break
            self.stdout.write(f"DialJury is at {site_url()}, with its data in {settings.HOME}")
            if len(parts) == len(PARTS):
                self.stdout.write(f"Sign in (works once): {make_sign_in_link(first_owner())}")
            else:  # The output of a deployed process is a log that others may read.
                self.stdout.write("For a first sign-in, run: dialjury sign_in_link")
            self.stdout.flush()
            supervisor.watch()


def _free_address(host: str, port: int) -> tuple[str, int]:
    # The web server would share a port that another site holds, and split its requests with it.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return probe.getsockname()[:2]
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error}. Try another --port.") from None


def _listens(address: str, port: int) -> bool:
    try:
        socket.create_connection((address, port), timeout=1).close()
    except OSError:
        return False
    return True
