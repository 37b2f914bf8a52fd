"""DMMLP: token mixing whose matrices are computed from the picture, as in DynaMixer."""

import torch
from torch import Tensor, nn


class RowMixer(nn.Module):
    """Y = Mx along each row, with M made from that row. (B, H, W, C) -> (B, H, W, C)."""

    def __init__(self, channels: int, length: int, summary: int = 8) -> None:
        super().__init__()
        self.summarise = nn.Linear(channels, summary)
        self.to_matrix = nn.Linear(length * summary, length * length)
        self.out = nn.Linear(channels, channels)

    def forward(self, tokens: Tensor) -> Tensor:
        _, rows, length, _ = tokens.shape
        matrix = self.to_matrix(self.summarise(tokens).flatten(2))
        return self.out(matrix.reshape(-1, rows, length, length).softmax(-1) @ tokens)


class DMMLP(nn.Module):
    """(B, C, side, side) -> (B, C, side, side)."""

    def __init__(self, channels: int, side: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.rows = RowMixer(channels, side)
        self.columns = RowMixer(channels, side)
        self.channels = nn.Linear(channels, channels)
        self.weigh = nn.Sequential(
            nn.Linear(channels, channels // 4), nn.GELU(), nn.Linear(channels // 4, 3 * channels)
        )
        self.project = nn.Linear(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.norm(x.permute(0, 2, 3, 1))
        columns = self.columns(tokens.transpose(1, 2)).transpose(1, 2)
        branches = torch.stack([self.rows(tokens), columns, self.channels(tokens)], dim=1)
        weights = self.weigh(branches.sum(1).mean((1, 2))).reshape(-1, 3, 1, 1, x.shape[1])
        mixed = (branches * weights.softmax(1)).sum(1)
        return x + self.project(mixed).permute(0, 3, 1, 2)
