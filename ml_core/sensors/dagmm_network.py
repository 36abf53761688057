"""The networks and the mixture of DAGMM (Zong et al. 2018), with UMAP's as Geng et al. add it."""

import math
from itertools import pairwise
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

COMPONENTS = 2
DROPOUT = 0.5
ESTIMATION_WIDTH = 10
# Added to the mixture's variances. Where a row lies in a learned space is only roughly repeatable,
# and a mixture that took it as exact would flag healthy rows for it.
PLACE_VARIANCE = 0.5
ERROR_VARIANCE = 1e-4


class Features(NamedTuple):
    joined: Tensor  # (row, feature): the reconstruction error first, and then places
    errors: Tensor  # (row, channel): each value less its reconstruction, and 0 where missing
    squared_error: Tensor  # (row,): the mean over measured channels
    embedding: Tensor  # (row, 2), or (row, 0) without UMAP


class Mixture(NamedTuple):
    shares: Tensor  # (component,)
    means: Tensor  # (component, feature)
    covariances: Tensor  # (component, feature, feature)

    @classmethod
    def estimate(cls, z: Tensor, memberships: Tensor) -> Self:
        """From (row, feature) and (row, component)."""
        gamma = memberships.T + 1e-9
        totals = gamma.sum(dim=1, keepdim=True)
        weights = gamma / totals
        means = weights @ z
        centred = z - means[:, None]
        floor = z.new_tensor([ERROR_VARIANCE] + [PLACE_VARIANCE] * (z.shape[1] - 1)).diag()
        return cls(
            totals[:, 0] / len(z), means, (weights[..., None] * centred).mT @ centred + floor
        )

    def energy(self, z: Tensor, *, one_sided: bool = False) -> Tensor:
        """(row,): the negative log density. One-sided, an unusually small error costs nothing."""
        centred = z - self.means[:, None]
        if one_sided:
            centred[:, :, 0].clamp_(min=0)
        root = torch.linalg.cholesky(self.covariances)
        white = torch.linalg.solve_triangular(root, centred.mT, upper=False)
        return -(self.log_peaks()[:, None] - white.square().sum(dim=1) / 2).logsumexp(dim=0)

    def log_peaks(self) -> Tensor:
        """(component,): each one's part of the density at its own mean."""
        return self.shares.log() - (2 * math.pi * self.covariances).logdet() / 2


class Network(nn.Module):
    def __init__(self, channels: int, *, som: bool, umap: bool) -> None:
        super().__init__()
        # These give the published code and UMAP network, both for 6 channels and for 274.
        code = max(1, round(math.log10(channels)))
        width = min(max(round(4 * channels**0.5), 10), 64)
        self.encoder = _layers(2 * channels, width, width // 2, code)
        self.decoder = _layers(code, width // 2, width, channels)
        self.embedder = (
            _layers(2 * channels, width, width // 2, 2, dropout=DROPOUT) if umap else None
        )
        features = 2 + code + 2 * umap + 2 * som
        self.estimator = _layers(features, ESTIMATION_WIDTH, COMPONENTS, dropout=DROPOUT)

    def features(self, rows: Tensor, places: Tensor, noise: Tensor | float = 0.0) -> Features:
        """Of (row, channel) with NaN, and (row, 2) places on the SOM, or (row, 0) without one.

        A missing cell is left out of every error.
        """
        missing = rows.isnan()
        x, count = rows.nan_to_num(), (~missing).sum(dim=1).clamp(min=1)
        code = self.encoder(_masked(rows + noise))
        rebuilt = self.decoder(code).masked_fill(missing, 0)
        errors = x - rebuilt
        squared_error = errors.square().sum(dim=1) / count
        fit = torch.stack([(squared_error + 1e-9).sqrt(), torch.cosine_similarity(x, rebuilt)], 1)
        embedding = self.embedder(_masked(rows)) if self.embedder else x[:, :0]
        joined = torch.cat([fit, code, embedding, places], dim=1)
        return Features(joined, errors, squared_error, embedding)

    def mixture(self, z: Tensor) -> Mixture:
        return Mixture.estimate(z, self.estimator(z).softmax(dim=1))


def _masked(rows: Tensor) -> Tensor:
    """A missing cell's input is off and its flag is on. As in dropout, the rest make up for it."""
    missing = rows.isnan()
    gain = rows.shape[1] / (~missing).sum(dim=1, keepdim=True).clamp(min=1)
    return torch.cat([gain * rows.nan_to_num(), missing], dim=1)


def _layers(*widths: int, dropout: float = 0.0) -> nn.Sequential:
    """Tanh between layers, and a linear output."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.Tanh(), nn.Dropout(dropout)]
    return nn.Sequential(*layers[:-2])
