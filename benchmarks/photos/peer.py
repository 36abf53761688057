"""What a plain program would do with photos: DINOv2-small as it comes, and logistic regression."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from transformers import Dinov2Config, Dinov2Model

from benchmarks.photos.tiles import CACHE
from ml_core.photos import cache, weights
from ml_core.photos.backbone import MEAN, SPREAD
from ml_core.photos.seeing import digest_of


class Peer:
    def __init__(self) -> None:
        config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
        self.network = Dinov2Model.from_pretrained(weights.fetch().parent, config=config).eval()

    def features(self, path: Path) -> np.ndarray:
        """The class token, and the mean of the patch tokens."""
        with Image.open(path) as image:
            pixels = (np.asarray(image.convert("RGB").resize((224, 224))) / 255 - MEAN) / SPREAD
        with torch.inference_mode():
            batch = torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)[None]
            (tokens,) = self.network(batch).last_hidden_state
        return torch.cat([tokens[0], tokens[1:].mean(dim=0)]).numpy()

    def cached(self, path: Path) -> np.ndarray:
        key = f"peer-{digest_of(path)}"
        return cache.remembered(CACHE, key, lambda: {"pooled": self.features(path)})["pooled"]


def logistic(features: np.ndarray, faulty: np.ndarray, c: float = 1.0) -> Pipeline:
    regression = LogisticRegression(C=c, class_weight="balanced", max_iter=1000)
    return make_pipeline(StandardScaler(), regression).fit(features, faulty)
