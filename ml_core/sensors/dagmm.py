"""SOM-UMAP-DAGMM (Geng, Li, Pan and Dong) on rows with gaps. Its SOM and UMAP can be left out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch

from ml_core import devices, losses
from ml_core.detector import Job
from ml_core.language import gettext as _
from ml_core.sensors.dagmm_network import Features, Mixture, Network
from ml_core.sensors.som import Som
from ml_core.sensors.umap import cross_entropy, fuzzy_graph

MAX_ROWS = 2000  # drawn from a longer history, as the neighbour graph compares every pair
STEPS = 300
EDGES = 64  # of the neighbour graph in a batch, which is the rows at both of their ends
LEARNING_RATE = 5e-3  # over the fourth root of the channels, as wider layers learn sooner
UMAP_WEIGHT, ENERGY_WEIGHT, COVARIANCE_WEIGHT = 1.0, 0.1, 0.005
NOISE = 1.0  # on the encoder's input, or it learns a short history by heart
GAPPY_ROWS, MOST_DROPPED = 0.5, 0.7  # the share of a batch that loses cells, and of their cells
KNEE = 2.0  # in spreads: values beyond it grow as their log, so one wild channel hides no others


@dataclass(frozen=True)
class Dagmm:
    """Trained on any device. It scores on the CPU, in double precision so that scores never tie."""

    channels: int
    som: Som | None
    umap: bool
    weights: dict[str, np.ndarray]
    mixture: list[np.ndarray]  # the fields of a Mixture, frozen from all training rows

    @classmethod
    def fit(cls, rows: np.ndarray, job: Job, *, som: bool = True, umap: bool = True) -> Self:
        """`rows` is (row, channel), standardised, with NaN where nothing was measured."""
        random, device = job.random(), devices.resolve(job.device)
        rows = _softened(rows[~np.isnan(rows).all(axis=1)])
        sample = rows[random.permutation(len(rows))[:MAX_ROWS]]
        frozen_map = Som.fit(sample) if som else None
        with devices.repeatable(job.seed, device):
            network = Network(rows.shape[1], som=som, umap=umap).to(device)
            _train(network, frozen_map, sample, random, job)
        weights = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
        trained = cls(rows.shape[1], frozen_map, umap, weights, mixture=[])
        mixture = trained._network.mixture(_features(trained._network, frozen_map, rows).joined)
        return replace(trained, mixture=[part.numpy() for part in mixture])

    def energy(self, rows: np.ndarray) -> np.ndarray:
        """(row,): above zero, as it is counted from where all components' peaks would coincide."""
        mixture = Mixture(*map(torch.tensor, self.mixture))
        z = _features(self._network, self.som, _softened(rows)).joined
        least = -mixture.log_peaks().logsumexp(dim=0)
        return (mixture.energy(z, one_sided=True) - least).clamp(min=0).numpy()

    def errors(self, rows: np.ndarray) -> np.ndarray:
        """(row, channel): each value less its reconstruction, and 0 where it is missing."""
        return _features(self._network, self.som, _softened(rows)).errors.numpy()

    @cached_property
    def _network(self) -> Network:
        with torch.device("meta"):
            network = Network(self.channels, som=self.som is not None, umap=self.umap)
        weights = {name: torch.tensor(array).double() for name, array in self.weights.items()}
        network.load_state_dict(weights, assign=True)
        return network.eval().requires_grad_(False)


def _train(
    network: Network, som: Som | None, rows: np.ndarray, random: np.random.Generator, job: Job
) -> None:
    heads, tails, weights = fuzzy_graph(rows)
    rate = LEARNING_RATE / rows.shape[1] ** 0.25
    optimiser = torch.optim.Adam(network.parameters(), rate, fused=True)
    curve = losses.Curve(job, STEPS, next(network.parameters()).device)
    for step, edges in enumerate(
        random.choice(len(heads), (STEPS, EDGES), p=weights / weights.sum())
    ):
        batch = rows[np.concatenate([heads[edges], tails[edges]])]
        gappy, share = random.random((2, len(batch), 1))
        batch[random.random(batch.shape) < (gappy < GAPPY_ROWS) * share * MOST_DROPPED] = np.nan
        z, _errors, squared_error, embedding = _features(network, som, batch)
        mixture = network.mixture(z)
        loss = (
            squared_error.mean() * rows.shape[1]
            + ENERGY_WEIGHT * mixture.energy(z).mean()
            + COVARIANCE_WEIGHT * mixture.covariances.diagonal(dim1=1, dim2=2).reciprocal().sum()
        )
        if network.embedder:
            loss += UMAP_WEIGHT * cross_entropy(embedding[:EDGES], embedding[EDGES:])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        curve.add(loss)
        curve.after(step)
        if step % 50 == 0:
            job.progress(step / STEPS, _("Learning healthy readings"))


def _features(network: Network, som: Som | None, rows: np.ndarray) -> Features:
    like = next(network.parameters())
    x, places = like.new_tensor(rows), like.new_tensor(som.locate(rows) if som else rows[:, :0])
    return network.features(x, places, NOISE * torch.randn_like(x) if network.training else 0.0)


def _softened(rows: np.ndarray) -> np.ndarray:
    return KNEE * np.arcsinh(rows.astype(float) / KNEE)
