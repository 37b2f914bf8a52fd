"""A vision transformer with a light decoder."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.nets.encoders import with_weights
from lesionseg.nets.layers import conv_bn_relu
from lesionseg.nets.network import PLANES, Network, Prediction, add_hint_planes, pool, resize_like

STRIDE = 16
"""Pixels of the input for each token, whatever the encoder's own patch size is."""


class ViT(Network):
    """`encoder` names one of timm's plain ViTs, and `width` is the decoder's."""

    def __init__(self, size: int, pretrained: bool, encoder: str, patch: int, width: int) -> None:
        super().__init__(size)
        self.grid = size // STRIDE
        self.side = self.grid * patch
        vit: Any = with_weights(
            lambda weights: timm.create_model(
                encoder, bool(weights), img_size=self.side, num_classes=0, global_pool=""
            ),
            encoder,
            pretrained,
        )
        add_hint_planes(vit)
        # On so few tokens, the fused kernel slows a CPU's step by a third.
        for block in vit.blocks:
            block.attn.fused_attn = False
        self.encoder = vit
        self.reduce = conv_bn_relu(vit.num_features, width)
        # Tokens are too coarse to place a border, so the decoder also sees 4x4 patches of pixels.
        self.detail = nn.Sequential(nn.PixelUnshuffle(4), conv_bn_relu(PLANES * 4 * 4, width // 2))
        self.decoder = nn.Sequential(
            conv_bn_relu(width + width // 2, width // 2, 3), conv_bn_relu(width // 2, width // 2, 3)
        )
        self.head = nn.Conv2d(width // 2, 1, 1)

    def predict(self, planes: Tensor) -> Prediction:
        tokens = self.encoder(F.interpolate(planes, self.side, mode="bilinear"))
        patches = tokens[:, self.encoder.num_prefix_tokens :]
        deep = patches.unflatten(1, (self.grid, self.grid)).permute(0, 3, 1, 2)
        detail = self.detail(planes)
        x = self.decoder(torch.cat([resize_like(self.reduce(deep), detail), detail], dim=1))
        return Prediction(resize_like(self.head(x).float(), planes), pool([deep]))
