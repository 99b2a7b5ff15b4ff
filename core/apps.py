from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class CoreConfig(AppConfig):
    name = "core"

    def ready(self) -> None:
        # Importing these is what registers an app's notice kinds, signal receivers and jobs.
        autodiscover_modules("notices", "receivers", "actions", "jobs")
