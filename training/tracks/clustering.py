"""DTCR (Algorithm 1): an autoencoder of tracks whose latent space is drawn towards K-means clusters."""

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import nn

from ...base import Advance, Floats, Ints

_CHANNELS, _LATENT, _HIDDEN = 16, 16, 64
_STEPS_A_ROUND = 12
_ROUNDS_AN_UPDATE = 5


class Encoder(nn.Module):
    """(tracks, slots, signals) in their own units to (tracks, latent)."""

    centre: torch.Tensor
    spread: torch.Tensor

    def __init__(self, tracks: torch.Tensor) -> None:
        super().__init__()
        _, slots, signals = tracks.shape
        self.register_buffer("centre", tracks.mean(dim=(0, 1)))
        self.register_buffer("spread", tracks.std(dim=(0, 1)))
        temporal = nn.Sequential(
            nn.Conv1d(signals, _CHANNELS, 5, stride=2),
            nn.ELU(),
            nn.Conv1d(_CHANNELS, _CHANNELS, 5, stride=2),
            nn.ELU(),
            nn.Flatten(),
        )
        self.layers = nn.Sequential(
            temporal, nn.Linear(temporal(torch.zeros(1, signals, slots)).shape[1], _LATENT)
        )

    def scaled(self, tracks: torch.Tensor) -> torch.Tensor:
        return (tracks - self.centre) / self.spread

    def forward(self, tracks: torch.Tensor) -> torch.Tensor:
        latents: torch.Tensor = self.layers(self.scaled(tracks).transpose(1, 2))
        return latents


def cluster_tracks(
    tracks: Floats, kinds: int, rounds: int, weight: float, seed: int, advance: Advance
) -> tuple[Encoder, Floats, Ints, Floats]:
    """The encoder, the centres in its latent space, each track's nearest centre and its distance from it."""
    inputs = torch.tensor(tracks, dtype=torch.float32)
    encoder = Encoder(inputs)
    targets = encoder.scaled(inputs).flatten(1)
    decoder = nn.Sequential(nn.Linear(_LATENT, _HIDDEN), nn.ELU(), nn.Linear(_HIDDEN, targets.shape[1]))
    optimizer = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], 3e-3)

    def indicators() -> torch.Tensor:
        """The relaxed cluster indicators are the latents' first singular vectors (Ky Fan)."""
        vectors: torch.Tensor = torch.linalg.svd(encoder(inputs).detach(), full_matrices=False)[0]
        return vectors[:, :kinds]

    for number in range(rounds):
        if number % _ROUNDS_AN_UPDATE == 0:
            relaxed = indicators()
        for _ in range(_STEPS_A_ROUND):
            latents = encoder(inputs)
            scatter = latents.square().sum() - (relaxed.T @ latents).square().sum()
            loss = ((decoder(latents) - targets).square().sum() + weight * scatter) / len(inputs)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        advance("Clustering tracks", number + 1, rounds)
    points = encoder(inputs).detach().numpy()
    # At their singular values' scale. Unscaled, a slight spread of speeds would weigh as much as the lane.
    rows = indicators().numpy() * np.linalg.svd(points, compute_uv=False)[:kinds]
    labels = KMeans(kinds, n_init=20, random_state=seed).fit_predict(rows)
    # K-means' own centres lie among the indicators, where no new track can be placed.
    centres = np.array([points[labels == kind].mean(axis=0) for kind in range(kinds)])
    distances = np.linalg.norm(points[:, None] - centres, axis=2)
    return encoder, centres, distances.argmin(axis=1), distances.min(axis=1)
