from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandParser

from dialjury.accounts.models import Project, Role
from dialjury.accounts.projects import FIRST_OWNER
from dialjury.accounts.tokens import make_token, tokens_seen_by
from dialjury.commands import ProjectCommand
from dialjury.errors import InputError


class Command(ProjectCommand):
    help = "Make a token for the HTTP API, list a project's tokens, or revoke one."

    def add_arguments(self, parser: CommandParser) -> None:
        action = parser.add_mutually_exclusive_group(required=True)
        action.add_argument("name", nargs="?", metavar="NAME", help="what the new token is for")
        action.add_argument("--list", action="store_true")
        action.add_argument("--revoke", type=int, metavar="ID")
        roles = [name.lower() for name in Role.names]
        parser.add_argument("--role", choices=roles, default=roles[0], help="default: %(default)s")
        parser.add_argument("--user", default=FIRST_OWNER, help="the member that it acts as")

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        if options["name"] is not None:
            user = User.objects.filter(username=options["user"].lower()).first()
            if user is None:
                raise InputError(f"There is no account “{options['user']}”.")
            role = Role[options["role"].upper()]
            token, secret = make_token(project, user, name=options["name"], role=role)
            return {"id": token.pk, "token": secret}
        tokens = tokens_seen_by(project, None, Role.OWNER)
        if not options["list"] and not tokens.filter(pk=options["revoke"]).delete()[0]:
            raise InputError(f"This project has no token {options['revoke']}. See --list.")
        rows = [
            {"id": t.pk, "name": t.name, "member": t.membership.user.username}
            | {"role": t.acts_as.name.lower(), "last_used_on": t.last_used_on}
            for t in tokens
        ]
        return {"tokens": rows}

    def show(self, result: Mapping[str, Any]) -> None:
        if "token" in result:
            self.stdout.write(result["token"])
        elif rows := result["tokens"]:
            self.table([list(rows[0]), *(list(row.values()) for row in rows)])
        else:
            self.stdout.write("This project has no tokens.")
