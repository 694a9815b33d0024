from importlib import import_module

from django.apps import AppConfig


class HitsConfig(AppConfig):
    name = "hits"

    def ready(self) -> None:
        # They listen for imported answers.
        import_module("hits.quality.standings")
        import_module("hits.quality.imported_gold")
