from typing import Any

from dialjury.commands import Command as BaseCommand
from dialjury.commands import migrate
from hits.demo.loading import load_demo


class Command(BaseCommand):
    help = "Add a project with a simulated corpus and crowd, unless it is there already."

    def handle(self, *args: Any, **options: Any) -> None:
        migrate()
        corpus, is_new = load_demo()
        where = f"the corpus “{corpus}” in the project “{corpus.project.slug}”"
        if is_new:
            self.stdout.write(f"Loaded the demo: {where}. Its models train once the site runs.")
        else:
            self.stdout.write(f"The demo is already there: {where}.")
