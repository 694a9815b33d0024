from collections.abc import Mapping
from typing import Any

from django.core.management import CommandParser

from dialjury.accounts.models import Project
from dialjury.commands import ProjectCommand
from dialjury.jobs.queue import run_now
from hits.removal.erasing import erasure_job, find_person


class Command(ProjectCommand):
    help = "Erase one worker's or caller's data. Without --yes, only say what would go."

    def add_arguments(self, parser: CommandParser) -> None:
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("--worker", metavar="ID", help="their id, or their name on a link")
        who.add_argument("--caller", metavar="ID")
        parser.add_argument("--channel", default="", help="of a worker; default: every channel")
        parser.add_argument("--yes", action="store_true", help="erase; it cannot be undone")

    def run(self, project: Project, **options: Any) -> Mapping[str, Any]:
        kind = "caller" if options["worker"] is None else "worker"
        person = find_person(project, kind, options[kind], channel=options["channel"])
        if options["yes"]:
            note = run_now(**erasure_job(person, person.name))["summary"]
        else:
            note = person.obstacle or "Nothing was erased. To go ahead, add --yes."
        self.stderr.write(note, style_func=str)
        return {"erased": options["yes"], "found_in": ", ".join(person.places), **person.counts}
