from importlib import import_module

from django.apps import AppConfig

# What Django and core.apps find by themselves in an app, but not in a package within one.
REGISTERING = {
    "remotes": ("admin", "jobs", "notices", "receivers"),
    "webhooks": ("admin", "jobs", "receivers"),
}


class BoardsConfig(AppConfig):
    name = "boards"

    def ready(self) -> None:
        for package, modules in REGISTERING.items():
            for module in modules:
                import_module(f"boards.{package}.{module}")
