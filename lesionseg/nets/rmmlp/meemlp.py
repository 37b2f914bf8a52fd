"""MEEMLP: multi-scale edge extraction with Rolling-MLPs."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lesionseg.nets.layers import conv_bn_relu
from lesionseg.nets.rmmlp.cbam import CBAM
from lesionseg.nets.rmmlp.rolling_mlp import RollingMLP


class MEEMLP(nn.Module):
    """(B, C, H, W) -> features (B, C, H, W) and edge logits (B, 1, H, W)."""

    def __init__(self, channels: int, kernels: Sequence[int], pieces: int) -> None:
        super().__init__()
        width = channels // 2
        self.narrow = nn.Conv2d(channels, width, 1)
        self.branches = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, width, kernel, padding=kernel // 2, groups=width),
                RollingMLP(width, pieces),
            )
            for kernel in kernels
        )
        self.fuse = conv_bn_relu(width * len(kernels), channels)
        self.attention = CBAM(channels)
        self.edge_head = nn.Conv2d(channels, 1, 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        narrow = self.narrow(x)
        fused = self.fuse(torch.cat([branch(narrow) for branch in self.branches], dim=1))
        features = self.attention(x + fused)
        return features, self.edge_head(features)
