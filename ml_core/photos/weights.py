"""Where the pretrained backbones' weights come from. Cheap to import: a web page may ask."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ml_core.detector import Progress
from ml_core.errors import Refusal
from ml_core.language import gettext as _

FOLDER_VARIABLE = "HARKEN_WEIGHTS"
FILE = "model.safetensors"


@dataclass(frozen=True)
class Published:
    repository: str  # on the model hub
    megabytes: int


DEFAULT = "dinov2-small"
BACKBONES = {
    DEFAULT: Published("facebook/dinov2-small", 88),
    "vgg16": Published("timm/vgg16.tv_in1k", 553),
}


def at_hand(name: str = DEFAULT) -> bool:
    """Whether the weights are on this computer. It never asks the network."""
    return find(name) is not None


def find(name: str = DEFAULT) -> Path | None:
    """In the plant's own folder if it has named one, and else among earlier downloads."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        path = Path(folder).expanduser() / name / FILE
        return path if os.access(path, os.R_OK) else None

    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(BACKBONES[name].repository, FILE)
    return Path(found) if isinstance(found, str) else None


def fetch(name: str = DEFAULT, progress: Progress = lambda share, phrase: None) -> Path:
    """The file, downloaded if need be. A plant that has named a folder never asks the network."""
    if path := find(name):
        return path
    if os.environ.get(FOLDER_VARIABLE):
        raise Refusal(advice(name))

    import huggingface_hub as hub

    repository = BACKBONES[name].repository
    progress(0, _("Downloading the photo network"))
    try:
        # A download tries a dead network again and again, for minutes. This asks only once.
        hub.get_hf_file_metadata(hub.hf_hub_url(repository, FILE))
        return Path(hub.hf_hub_download(repository, FILE, tqdm_class=_bar(progress)))
    except Exception as error:  # of the hub client, its transports or the disk: one remedy for all
        raise Refusal(advice(name)) from error


def advice(name: str = DEFAULT) -> str:
    """One line on what to do when the weights are not at hand."""
    published, folder = BACKBONES[name], os.environ.get(FOLDER_VARIABLE)
    if folder:
        message = _(
            "Photos need a pretrained network that is not in %(variable)s: "
            "save %(address)s (%(size)d MB) as %(path)s."
        )
    else:
        message = _(
            "Photos need a pretrained network (%(size)d MB) that is not on this computer: "
            "train once with internet access, or save %(address)s as %(path)s "
            "and set %(variable)s to FOLDER."
        )
    return message % {
        "address": f"https://huggingface.co/{published.repository}/resolve/main/{FILE}",
        "size": published.megabytes,
        "path": Path(folder or "FOLDER", name, FILE),
        "variable": FOLDER_VARIABLE,
    }


def _bar(progress: Progress) -> Any:
    """The hub client reports through a progress bar; this one draws nothing, and passes it on."""
    from tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**{**options, "file": io.StringIO(), "disable": False})

        def display(self, *_arguments: Any, **_options: Any) -> None:
            if self.total:
                progress(min(self.n / self.total, 1), _("Downloading the photo network"))

    return Bar
