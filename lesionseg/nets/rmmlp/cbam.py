"""CBAM (Woo et al., 2018): channel attention, then spatial attention."""

import torch
from torch import Tensor, nn


class CBAM(nn.Module):
    """(B, C, H, W) -> (B, C, H, W)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(channels // 4, 4)
        self.channel = nn.Sequential(
            nn.Conv2d(channels, hidden, 1), nn.ReLU(), nn.Conv2d(hidden, channels, 1)
        )
        self.spatial = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, x: Tensor) -> Tensor:
        mean = x.mean((2, 3), keepdim=True)
        # The two are equal. The pool trains faster, but not every torch can export it.
        peak = nn.functional.adaptive_max_pool2d(x, 1) if self.training else x.amax((2, 3), True)
        x = x * torch.sigmoid(self.channel(mean) + self.channel(peak))
        summary = torch.cat([x.mean(1, keepdim=True), x.max(1, keepdim=True).values], dim=1)
        return x * torch.sigmoid(self.spatial(summary))
