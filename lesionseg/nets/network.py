"""What every network takes and returns."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.prompt import HINT_PLANES

PLANES = 3 + HINT_PLANES
IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_STD = (58.395, 57.12, 57.375)


class Prediction(NamedTuple):
    logits: Tensor
    """(B, 1, H, W)."""
    features: Tensor
    """(B, C) pooled encoder features, by which unfamiliar pictures are recognised."""
    side_logits: Sequence[Tensor] = ()
    """(B, 1, h, w) each, finest first, for deep supervision."""
    edge_logits: Sequence[Tensor] = ()
    """(B, 1, h, w) each, finest first."""


class Network(nn.Module):
    """A segmentation network for square pictures of `size` pixels.

    Subclasses take `size` and `pretrained`, keep any pretrained part in `encoder` (it learns more
    slowly), and implement `predict`.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        if size < 64 or size % 32:
            raise ValueError(f"model.size must be a multiple of 32, at least 64, but is {size}.")
        self.size = size
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(IMAGENET_STD).view(3, 1, 1), persistent=False)

    def forward(self, images: Tensor, hints: Tensor) -> Prediction:
        """`images` is (B, 3, H, W) uint8 RGB and `hints` the (B, 3, H, W) of `Prompt.planes`."""
        planes = torch.cat([(images.float() - self.mean) / self.std, hints], dim=1)
        # On Apple's MPS, some releases of torch get batch norm's gradient wrong in this layout.
        if not torch.onnx.is_in_onnx_export() and planes.device.type != "mps":
            planes = planes.contiguous(memory_format=torch.channels_last)
        return self.predict(planes)

    def predict(self, planes: Tensor) -> Prediction:
        """`planes` is (B, PLANES, H, W): the normalised colours, then the hints."""
        raise NotImplementedError


def add_hint_planes(encoder: nn.Module) -> None:
    """Give the first convolution the hints as inputs that start at zero: pretraining is intact."""
    first = next(m for m in encoder.modules() if isinstance(m, nn.Conv2d) and m.in_channels == 3)
    first.weight = nn.Parameter(F.pad(first.weight.detach(), (0, 0, 0, 0, 0, HINT_PLANES)))
    first.in_channels = PLANES


def pool(maps: Sequence[Tensor]) -> Tensor:
    """Join the spatial means of (B, C, h, w) maps into one (B, sum of C) vector."""
    return torch.cat([x.detach().mean((2, 3)) for x in maps], dim=1)


def resize_like(x: Tensor, other: Tensor) -> Tensor:
    return F.interpolate(x, size=other.shape[2:], mode="bilinear")
