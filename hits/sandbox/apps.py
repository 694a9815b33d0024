from django.apps import AppConfig


class SandboxConfig(AppConfig):
    name = "hits.sandbox"
    label = "sandbox"
