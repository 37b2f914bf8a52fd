"""How far a picture lies from the training photos: a Mahalanobis distance of encoder features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

from lesionseg.datasets.cache import CachedCase
from lesionseg.nets.network import Network
from lesionseg.training.fit.samples import PlainSamples

MOST_CASES = 1000


class Novelty(nn.Module):
    """Features (B, C) -> distances (B,), scaled so that the training photos' median is 1."""

    centre: Tensor
    whitening: Tensor

    def __init__(self, centre: Tensor, whitening: Tensor) -> None:
        super().__init__()
        self.register_buffer("centre", centre)
        self.register_buffer("whitening", whitening)

    def forward(self, features: Tensor) -> Tensor:
        return ((features - self.centre) @ self.whitening).square().sum(1).sqrt()


@torch.no_grad()
def fit_novelty(network: Network, cases: Sequence[CachedCase]) -> Novelty:
    samples = PlainSamples(cases[:: -(-len(cases) // MOST_CASES)], network.size)
    features = torch.cat(
        [network(*batch[:2]).features for batch in DataLoader(samples, 8)]
    ).double()
    count, channels = features.shape
    centre = features.mean(0)
    spread = features.std(0, correction=0)
    spread += 0.1 * spread.mean() + 1e-6
    standard = (features - centre) / spread
    # The fewer the cases, the less their correlations are believed.
    doubt = channels / (channels + count)
    covariance = (1 - doubt) * standard.T @ standard / count + doubt * torch.eye(channels)
    whitening = torch.linalg.inv(torch.linalg.cholesky(covariance)).T / spread[:, None]
    typical = Novelty(centre, whitening)(features).median().clamp(min=1e-6)
    return Novelty(centre.float(), (whitening / typical).float())
