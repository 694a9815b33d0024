from django.apps import AppConfig


class SandboxConfig(AppConfig):
    name = "hits.sandbox"
    label = "sandbox"

    def ready(self) -> None:
        from hits.sandbox import erasing  # noqa: F401 (it registers)
