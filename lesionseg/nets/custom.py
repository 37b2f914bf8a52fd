"""A user's own network, on the same pipeline as RMMLP."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from hydra.utils import instantiate
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.nets.network import Network, Prediction, resize_like


class Custom(Network):
    """`module` names any `nn.Module` from (B, 3, H, W) colours to (B, 1, h, w) logits.

    The colours are normalised as for ImageNet. The module is given no hints.
    """

    def __init__(self, size: int, module: dict[str, Any]) -> None:
        super().__init__(size)
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        self.module = instantiate(module, _convert_="all")
        if not isinstance(self.module, nn.Module):
            raise ValueError(f"{module['_target_']} is not an nn.Module.")
        with torch.no_grad():  # So that a wrong shape shows before any work.
            self.eval().predict(torch.zeros(2, 3, size, size))
        self.train()

    def predict(self, planes: Tensor) -> Prediction:
        colours = planes[:, :3].contiguous()
        logits = self.module(colours)
        if isinstance(logits, Mapping | tuple | list):  # The main output, and auxiliary ones.
            logits = next(iter(logits.values() if isinstance(logits, Mapping) else logits))
        logits = logits.float()[:, None] if logits.dim() == 3 else logits.float()
        if logits.dim() != 4 or logits.shape[1] > 2:
            raise ValueError(f"The module must give (B, 1, h, w), but gives {tuple(logits.shape)}.")
        if logits.shape[1] == 2:
            logits = logits[:, 1:] - logits[:, :1]
        # Its inner features are unknown, so a picture is unfamiliar by its colours alone.
        return Prediction(
            resize_like(logits, planes), F.avg_pool2d(colours, self.size // 4).flatten(1)
        )
