from importlib import import_module

from django.apps import AppConfig


class HitsConfig(AppConfig):
    name = "hits"

    def ready(self) -> None:
        import_module("hits.quality.standings")  # It listens for imported answers.
