from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandParser

from dialjury.accounts.links import make_sign_in_link
from dialjury.accounts.projects import FIRST_OWNER, first_owner
from dialjury.commands import Command as BaseCommand
from dialjury.commands import migrate
from dialjury.errors import InputError


class Command(BaseCommand):
    help = "Print a one-time sign-in link, for a first visit or a forgotten password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", nargs="?", default=FIRST_OWNER)

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        migrate()
        first_owner()
        user = User.objects.filter(username=username.lower()).first()
        if user is None:
            raise InputError(f"There is no account “{username}”. An owner adds it under Members.")
        self.stdout.write(make_sign_in_link(user))
