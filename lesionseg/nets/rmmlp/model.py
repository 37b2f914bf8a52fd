"""The blocks of RMMLP, joined."""

from collections.abc import Sequence

import segmentation_models_pytorch as smp
from torch import Tensor, nn

from lesionseg.nets.encoders import with_weights
from lesionseg.nets.layers import conv_bn_relu
from lesionseg.nets.network import Network, Prediction, add_hint_planes, pool, resize_like
from lesionseg.nets.rmmlp.burger import BoundaryBurger
from lesionseg.nets.rmmlp.detail import Detail
from lesionseg.nets.rmmlp.dmmlp import DMMLP
from lesionseg.nets.rmmlp.dsff import DSFF
from lesionseg.nets.rmmlp.meemlp import MEEMLP
from lesionseg.nets.rmmlp.mlp_mixer import MLPMixer


class RMMLP(Network):
    """`widths` are the channels at strides 4, 8, 16 and 32. The booleans switch blocks off.

    `static_mixer` puts an MLP-Mixer block in DMMLP's place. `detail` adds a head at stride 2.
    """

    def __init__(
        self,
        size: int,
        pretrained: bool,
        encoder: str,
        widths: Sequence[int] = (32, 48, 64, 128),
        kernels: Sequence[int] = (3, 5, 7),
        pieces: int = 3,
        rank: int = 16,
        updates: int = 6,
        meemlp: bool = True,
        dmmlp: bool = True,
        dsff: bool = True,
        burger: bool = True,
        static_mixer: bool = False,
        detail: bool = False,
    ) -> None:
        super().__init__(size)
        self.encoder = with_weights(
            lambda weights: smp.encoders.get_encoder(encoder, weights=weights), encoder, pretrained
        )
        add_hint_planes(self.encoder)
        *fine, deep = widths
        stages = self.encoder.out_channels[-4:]
        self.reduce = nn.ModuleList(map(conv_bn_relu, stages, widths))
        self.meemlp = nn.ModuleList(MEEMLP(width, kernels, pieces) for width in fine if meemlp)
        mixer = MLPMixer if static_mixer else DMMLP
        self.dmmlp = mixer(deep, size // 32) if dmmlp else nn.Identity()
        self.gates = nn.ModuleList(nn.Conv2d(deep, width, 1) for width in fine if dmmlp)
        self.dsff = nn.ModuleList(DSFF(widths[i + 1], widths[i], dsff) for i in range(3))
        self.side_heads = nn.ModuleList(nn.Conv2d(width, 1, 1) for width in fine if dsff)
        self.burger = BoundaryBurger(fine[0], fine, rank, updates) if burger else None
        self.head = nn.Conv2d(fine[0], 1, 1)
        self.detail = Detail(fine[0], self.encoder.out_channels[-5]) if detail else None

    def predict(self, planes: Tensor) -> Prediction:
        *_, finest, f1, f2, f3, f4 = self.encoder(planes)
        stages = f1, f2, f3, f4
        *edges, deep = (reduce(x) for reduce, x in zip(self.reduce, stages, strict=True))
        edge_logits = []
        for i, meemlp in enumerate(self.meemlp):
            edges[i], logits = meemlp(edges[i])
            edge_logits.append(logits)

        x = deep = self.dmmlp(deep)
        skips = list(edges)
        for i, gate in enumerate(self.gates):
            skips[i] = skips[i] * resize_like(gate(deep).sigmoid(), skips[i])

        decoded: list[Tensor] = []
        for i in (2, 1, 0):
            x = self.dsff[i](x, skips[i])
            decoded.insert(0, x)
        side_logits = [head(decoded[i]) for i, head in enumerate(self.side_heads)]

        if self.burger is not None:
            x = self.burger(x, edges)
        logits = self.head(x).float()
        if self.detail is not None:
            logits = resize_like(logits, finest) + self.detail(x, finest)
        return Prediction(resize_like(logits, planes), pool(stages[:3]), side_logits, edge_logits)
