"""Rolling-MLP: a token MLP that sees its neighbours because the channels are displaced."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def roll(tokens: Tensor, pieces: int) -> Tensor:
    """Split the channels, zero-pad each piece and roll it along both height and width.

    (B, H, W, C) -> (B, H + pieces - 1, W + pieces - 1, C). No roll is longer than the padding, so
    it is the same as padding unevenly, which takes one copy instead of three.
    """
    last = pieces - 1
    chunks = tokens.chunk(pieces, dim=3)
    return torch.cat([F.pad(c, (0, 0, i, last - i, i, last - i)) for i, c in enumerate(chunks)], 3)


class RollingMLP(nn.Module):
    """(B, C, H, W) -> (B, C, H, W)."""

    def __init__(self, channels: int, pieces: int) -> None:
        super().__init__()
        self.pieces = pieces
        self.project = nn.Linear(channels, channels)
        self.norm = nn.LayerNorm(channels)
        self.mix = nn.Linear(channels, channels)
        # Unpadded, so it returns to the input's size while reading all of the enlarged map.
        self.gather = nn.Conv2d(channels, channels, pieces, groups=channels)

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.norm(self.project(x.permute(0, 2, 3, 1)))
        mixed = F.relu(self.mix(roll(tokens, self.pieces)))
        return self.gather(mixed.permute(0, 3, 1, 2))
