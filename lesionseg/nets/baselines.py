"""Other people's networks, on the same pipeline as RMMLP."""

from types import ModuleType
from unittest.mock import patch

import segmentation_models_pytorch as smp
from torch import Tensor, nn

from lesionseg.nets.encoders import with_weights
from lesionseg.nets.network import PLANES, Network, Prediction, add_hint_planes, pool


class SmpNetwork(Network):
    """Any architecture of segmentation-models-pytorch: `unet`, `fpn`, `deeplabv3plus`..."""

    def __init__(self, size: int, pretrained: bool, architecture: str, encoder: str) -> None:
        super().__init__(size)
        model = with_weights(
            lambda weights: smp.create_model(architecture, encoder, weights), encoder, pretrained
        )
        self.encoder, self.decoder, self.head = (
            model.encoder,
            model.decoder,
            model.segmentation_head,
        )
        add_hint_planes(self.encoder)

    def predict(self, planes: Tensor) -> Prediction:
        maps = self.encoder(planes)
        return Prediction(self.head(self.decoder(maps)), pool(maps[-4:-1]))


def import_monai() -> ModuleType:
    """It is slow to import, and 1.6 asks for a TorchScript decorator that torch no longer has."""
    with patch("torch.jit.interface", lambda kind: kind, create=True):
        import monai
    return monai


class DynUNet(Network):
    """MONAI's nnU-Net architecture, with one level per entry of `widths`."""

    def __init__(self, size: int, pretrained: bool, widths: list[int]) -> None:
        super().__init__(size)
        if pretrained:
            raise ValueError("DynUNet has no pretrained weights. Set model.pretrained=false.")
        halvings = [2] * (len(widths) - 1)
        nets = import_monai().networks.nets
        net = nets.DynUNet(2, PLANES, 1, [3] * len(widths), [1, *halvings], halvings, list(widths))
        self.down = nn.ModuleList([net.input_block, *net.downsamples, net.bottleneck])
        self.up, self.head = net.upsamples, net.output_block

    def predict(self, planes: Tensor) -> Prediction:
        maps = [planes]
        for block in self.down:
            maps.append(block(maps[-1]))
        x = maps[-1]
        for block, skip in zip(self.up, reversed(maps[1:-1]), strict=True):
            x = block(x, skip)
        return Prediction(self.head(x), pool(maps[-4:-1]))
