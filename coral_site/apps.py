from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "coral_site"

    def ready(self) -> None:
        # Not in __init__.py, where every `coral` command would pay for importing Celery.
        import_module("coral_site.celery")
