"""DSFF: the deeply supervised fusion of a coarse map with the next finer one."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.nets.layers import conv_bn_relu
from lesionseg.nets.network import resize_like


class ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        self.norm = nn.BatchNorm2d(channels)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.norm(self.conv(x)), inplace=True)


class DSFF(nn.Module):
    """Coarse (B, C', H/2, W/2) and fine (B, C, H, W) -> (B, C, H, W).

    With `residual` off it is the ablation's plain decoder stage: one 3x3 convolution.
    """

    def __init__(self, coarse_channels: int, channels: int, residual: bool) -> None:
        super().__init__()
        self.fuse = conv_bn_relu(coarse_channels + channels, channels, 1 if residual else 3)
        if residual:
            self.fuse.extend([ResidualBlock(channels), ResidualBlock(channels)])

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.fuse(torch.cat([resize_like(coarse, fine), fine], dim=1))
