"""Frozen pretrained networks, which turn a photo into a feature vector for each of its patches."""

import hashlib
from abc import ABC, abstractmethod
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn.functional import normalize

from ml_core.detector import Progress
from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.photos import dino, weights

LONGEST_PX = 640  # photos are read at this size, for the network and for people alike
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of the networks' training colours
BRIGHTNESS, MAX_GAIN = 0.45, 4.0

Grid = tuple[int, int]  # rows and columns of patches


class Backbone(ABC):
    RECIPE: ClassVar[str]  # changes whenever the features would
    PATCH_PX: ClassVar[int]
    GRIDS: ClassVar[dict[float, Grid]]  # by the least width over height; all have as many patches

    def __init__(self, path: Path, device: torch.device) -> None:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        self.path, self.device, self.dtype = path, device, fastest_dtype(device)
        self.identity = f"{self.RECIPE} {digest}"

    @abstractmethod
    def run(self, image: Tensor) -> Tensor:
        """From (1, colour, row, column) to (patch, feature)."""

    def grid(self, pixels: np.ndarray) -> Grid:
        """The whole frame is stretched to fit, since a crop could cut the defect off."""
        height, width = pixels.shape[:2]
        aspect = max(width / height, height / width)
        short, long = self.GRIDS[max(least for least in self.GRIDS if least <= aspect)]
        return (short, long) if width > height else (long, short)

    def features(self, pixels: np.ndarray, grid: Grid | None = None) -> np.ndarray:
        """(patch, feature) in half precision, row by row, of (row, column, colour) bytes."""
        rows, columns = grid or self.grid(pixels)
        size = (columns * self.PATCH_PX, rows * self.PATCH_PX)
        resized = np.array(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
        image = torch.from_numpy(resized).to(self.device) / 255
        image *= BRIGHTNESS / image.mean().clamp(min=BRIGHTNESS / MAX_GAIN)  # undoes the exposure
        image = (image - image.new_tensor(MEAN)) / image.new_tensor(SPREAD)
        with torch.inference_mode():
            return self.run(image.permute(2, 0, 1)[None].to(self.dtype)).half().cpu().numpy()


class Dino(Backbone):
    RECIPE, PATCH_PX = "dinov2-small 2", dino.PATCH_PX
    GRIDS: ClassVar = {1: (16, 16), 3.2: (8, 32), 12.5: (4, 64)}
    BLOCKS = (4, 9, 12)  # an early one for fine marks, and later ones for what they mean

    def __init__(self, path: Path, device: torch.device) -> None:
        super().__init__(path, device)
        self.network = dino.Dinov2(path, device, self.dtype)

    def run(self, image: Tensor) -> Tensor:
        tokens = self.network.tokens(image, self.BLOCKS)
        return normalize(torch.cat(list(normalize(tokens.float(), dim=2)), dim=1))


class Vgg(Backbone):
    RECIPE, PATCH_PX = "vgg16 2", 32
    GRIDS: ClassVar = {1: (7, 7)}
    STAGES = ((64,) * 2, (128,) * 2, (256,) * 3, (512,) * 3, (512,) * 3)

    def __init__(self, path: Path, device: torch.device) -> None:
        super().__init__(path, device)
        network, before = nn.Sequential(), 3
        for stage in self.STAGES:
            for filters in stage:
                network.extend([nn.Conv2d(before, filters, 3, padding=1), nn.ReLU(inplace=True)])
                before = filters
            network.append(nn.MaxPool2d(2))
        with safe_open(path, "pt") as file:  # of which the dense layers are never read
            network.load_state_dict(
                {name: file.get_tensor(f"features.{name}") for name in network.state_dict()}
            )
        self.network = network.to(device, self.dtype).eval()

    def run(self, image: Tensor) -> Tensor:
        return self.network(image)[0].flatten(1).T.contiguous()


NETWORKS: dict[str, type[Backbone]] = {weights.DEFAULT: Dino, "vgg16": Vgg}


def load(name: str, device: torch.device, progress: Progress = lambda *_: None) -> Backbone:
    """One for the whole process, whatever the number of models."""
    return _loaded(name, weights.fetch(name, progress), device)


@cache
def _loaded(name: str, path: Path, device: torch.device) -> Backbone:
    try:
        return NETWORKS[name](path, device)
    except (torch.OutOfMemoryError, torch.AcceleratorError):
        raise  # the device's trouble, which a new download would not cure
    except (OSError, KeyError, ValueError, RuntimeError, SafetensorError) as error:
        message = _("%(name)s: this is not the whole of %(network)s; download it again.")
        repository = weights.BACKBONES[name].repository
        raise Refusal(message % {"name": path, "network": repository}) from error


def fastest_dtype(device: torch.device) -> torch.dtype:
    """Where a processor has bfloat16 it is three times as fast, and elsewhere far slower."""
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if native else torch.float32
