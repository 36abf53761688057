from importlib import import_module

from django.apps import AppConfig


class HarkenConfig(AppConfig):
    name = "harken"

    def ready(self) -> None:
        import_module("harken.celery")  # whoever records a job must be able to wake a worker
