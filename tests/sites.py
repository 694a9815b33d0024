"""A real site in its own folder, driven through the `dialjury` command."""

import json
import os
import subprocess
import sys
from pathlib import Path

# TEST_DIALJURY names an installed command, to test a wheel instead of this checkout.
MANAGE = [
    sys.executable,
    str(Path(__file__).parent.parent / "manage.py"),
]
if installed := os.environ.get("TEST_DIALJURY"):
    MANAGE = [installed]


class Site:
    def __init__(self, home, **environment):
        self.home = home
        self.environment = os.environ | {
            "DIALJURY_HOME": str(home),
            "DJANGO_SETTINGS_MODULE": "dialjury.settings",
            "DATABASE_URL": "",
            **environment,
        }
        self.process = None

    def command(self, *arguments):
        command = [*MANAGE, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def run(self, *arguments):
        """The JSON result of a command that must succeed."""
        done = self.command(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def serve(self, *options):
        command = [*MANAGE, "serve", "--port=0", *options]
        self.process = subprocess.Popen(
            command, env=self.environment, stdout=subprocess.PIPE, text=True
        )
        lines = [self.process.stdout.readline() for _ in range(2)]
        self.sign_in_url = lines[1].split()[-1]
        self.url = lines[0].removeprefix("DialJury is at ").partition(",")[0]
        return self

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.communicate()
            self.process = None
