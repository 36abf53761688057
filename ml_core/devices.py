"""Where torch runs."""

import torch

from ml_core.errors import Refusal
from ml_core.language import gettext as _


def resolve(name: str) -> torch.device:
    """`auto` is CUDA where there is one, and else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    usable = {"cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))}
    if name.replace("cuda", "cuda:0") not in usable and name not in usable:
        raise Refusal(_("This computer has no device %(name)s; use auto or cpu.") % {"name": name})
    return torch.device(name)
