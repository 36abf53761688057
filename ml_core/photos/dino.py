"""DINOv2-small (Oquab et al. 2023), on its published weights and under their names.

transformers gives the same bits, but takes as long to import as forty photos take to judge.
"""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

WIDTH, HEADS, BLOCKS = 384, 6, 12
PATCH_PX, TRAINED_PATCHES = 14, 37  # along one side


class Dinov2:
    def __init__(self, path: Path, device: torch.device, dtype: torch.dtype) -> None:
        self.weights = {name: each.to(device, dtype) for name, each in load_file(path).items()}
        self._positions: dict[tuple[int, int], Tensor] = {}
        shape = self.weights["embeddings.position_embeddings"].shape
        if shape != (1, 1 + TRAINED_PATCHES**2, WIDTH):
            raise ValueError("these weights are another network's")

    def tokens(self, image: Tensor, blocks: tuple[int, ...]) -> Tensor:
        """(block, patch, feature) after some blocks, from 1, of (1, colour, row, column)."""
        weight, bias = self._layer("embeddings.patch_embeddings.projection")
        patches = functional.conv2d(image, weight, bias, stride=PATCH_PX)
        x = torch.cat([self.weights["embeddings.cls_token"], patches.flatten(2).mT], dim=1)
        states = [x + self._placed(patches.shape[2], patches.shape[3])]
        for block in range(BLOCKS):
            states.append(self._block(states[-1], f"encoder.layer.{block}"))
        return self._norm(torch.cat([states[block] for block in blocks]), "layernorm")[:, 1:]

    def _block(self, x: Tensor, name: str) -> Tensor:
        normed = self._norm(x, f"{name}.norm1")
        query, key, value = (
            self._linear(normed, f"{name}.attention.attention.{part}")
            .unflatten(2, (HEADS, -1))
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        # For so few patches this is faster than torch's fused attention.
        attention = (query @ key.mT * (WIDTH // HEADS) ** -0.5).softmax(dim=3)
        heard = (attention @ value).transpose(1, 2).flatten(2)
        heard = self._linear(heard, f"{name}.attention.output.dense")
        x = x + heard * self.weights[f"{name}.layer_scale1.lambda1"]
        hidden = functional.gelu(self._linear(self._norm(x, f"{name}.norm2"), f"{name}.mlp.fc1"))
        change = self._linear(hidden, f"{name}.mlp.fc2")
        return x + change * self.weights[f"{name}.layer_scale2.lambda1"]

    def _placed(self, rows: int, columns: int) -> Tensor:
        """(1, token, feature): the positions that it was trained with, stretched over a grid."""
        if (rows, columns) not in self._positions:
            trained = self.weights["embeddings.position_embeddings"]
            square = trained[:, 1:].mT.unflatten(2, (TRAINED_PATCHES, -1)).float()
            grid = functional.interpolate(square, (rows, columns), mode="bicubic").to(trained)
            self._positions[rows, columns] = torch.cat([trained[:, :1], grid.flatten(2).mT], dim=1)
        return self._positions[rows, columns]

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x, *self._layer(name))

    def _norm(self, x: Tensor, name: str) -> Tensor:
        return functional.layer_norm(x, (WIDTH,), *self._layer(name), eps=1e-6)

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
