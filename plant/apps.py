from django.apps import AppConfig
from django.utils.translation import gettext

from ml_core import language


class PlantConfig(AppConfig):
    name = "plant"

    def ready(self) -> None:
        language.translate_with(gettext)
