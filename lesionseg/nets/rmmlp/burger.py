"""Boundary-Burger: decoder and edge features, cleaned by a low-rank factorisation."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.nets.network import resize_like

EPSILON = 1e-6


def _update(x: Tensor, factor: Tensor, other: Tensor) -> Tensor:
    """One multiplicative update of `factor` (B, N, R), for x (B, N, M) ~ factor @ other.T."""
    return factor * (x @ other) / (factor @ (other.transpose(1, 2) @ other) + EPSILON)


def low_rank(x: Tensor, bases: Tensor, updates: int) -> Tensor:
    """Rebuild non-negative x (B, N, C) from non-negative factors, starting at `bases` (B, C, R).

    As in Hamburger (Geng et al., 2021), only the last update carries a gradient.
    """
    with torch.no_grad():
        coefficients = (x @ bases).softmax(-1)
        for _ in range(updates):
            coefficients = _update(x, coefficients, bases)
            bases = _update(x.transpose(1, 2), bases, coefficients)
    return _update(x, coefficients, bases) @ bases.transpose(1, 2)


class BoundaryBurger(nn.Module):
    """Decoder features (B, C, H, W) and edge features at any scale -> (B, C, H, W)."""

    bases: Tensor

    def __init__(
        self, channels: int, edge_channels: Sequence[int], rank: int, updates: int
    ) -> None:
        super().__init__()
        self.updates = updates
        self.lower_bread = nn.Conv2d(channels, channels, 1)
        self.edges = nn.ModuleList(nn.Conv2d(c, channels, 1, bias=False) for c in edge_channels)
        self.upper_bread = nn.Sequential(
            nn.Conv2d(channels, channels, 1, bias=False), nn.BatchNorm2d(channels)
        )
        self.register_buffer("bases", torch.rand(1, channels, rank))

    def forward(self, x: Tensor, edges: Sequence[Tensor]) -> Tensor:
        combined = self.lower_bread(x)
        for project, edge in zip(self.edges, edges, strict=True):
            combined = combined + resize_like(project(edge), x)
        # Training draws new bases, as the paper does. Prediction must give one mask for one photo.
        bases = self.bases.expand(x.shape[0], -1, -1)
        bases = F.normalize(torch.rand_like(bases) if self.training else bases, dim=1)
        with torch.autocast(x.device.type, enabled=False):
            tokens = low_rank(
                F.relu(combined).float().flatten(2).transpose(1, 2), bases, self.updates
            )
        rebuilt = tokens.unflatten(1, x.shape[2:]).permute(0, 3, 1, 2)
        return F.relu(x + self.upper_bread(rebuilt))
