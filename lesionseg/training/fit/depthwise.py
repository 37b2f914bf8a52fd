"""Faster gradients for depthwise convolutions on a CPU.

oneDNN has no tuned kernel for the weights' gradient beyond 3x3, nor for the input's when strided in
bfloat16. Those two take half of an EfficientNet's step. Both can be put as forward convolutions.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.grad import conv2d_weight


def speed_up_depthwise(network: nn.Module) -> None:
    """Change how gradients are computed, and neither the weights nor any result."""
    for conv in network.modules():
        if isinstance(conv, nn.Conv2d) and _is_slow(conv):
            conv.forward = partial(_forward, conv)  # type: ignore[method-assign]


def _is_slow(conv: nn.Conv2d) -> bool:
    kernel, stride = conv.kernel_size[0], conv.stride[0]
    plain = (conv.kernel_size, conv.stride, conv.padding, conv.dilation, conv.padding_mode) == (
        *((n, n) for n in (kernel, stride, kernel // 2, 1)),
        "zeros",
    )
    depthwise = type(conv) is nn.Conv2d and conv.groups == conv.in_channels == conv.out_channels
    return depthwise and plain and kernel % 2 == 1 and (kernel > 3 or stride > 1)


def _forward(conv: nn.Conv2d, x: Tensor) -> Tensor:
    dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else x.dtype
    y = _Depthwise.apply(x.to(dtype), conv.weight.to(dtype), conv.stride[0])
    return y if conv.bias is None else y + conv.bias.to(dtype)[:, None, None]


class _Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, stride: int) -> Tensor:
        context.save_for_backward(x, weight)
        context.stride = stride
        return F.conv2d(x, weight, None, stride, weight.shape[-1] // 2, 1, len(weight))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        (x, weight), stride = context.saved_tensors, context.stride
        (batch, channels, height, width), kernel = x.shape, weight.shape[-1]
        spread = gradient = gradient.contiguous(memory_format=torch.channels_last)
        if stride > 1:
            spread = torch.zeros_like(x)
            spread[:, :, ::stride, ::stride] = gradient
        of_x = F.conv2d(spread, weight.flip(2, 3), None, 1, kernel // 2, 1, channels)
        if kernel == 3:
            of_weight = conv2d_weight(x, weight.shape, gradient, stride, 1, 1, channels)
            return of_x, of_weight, None
        # With the batch folded into the channels, each map's gradient is that map's own kernel.
        folded = x.permute(2, 3, 0, 1).reshape(1, height, width, -1).permute(0, 3, 1, 2)
        kernels = gradient.flatten(0, 1)[:, None]
        each = F.conv2d(folded, kernels, None, 1, kernel // 2, stride, batch * channels)
        return of_x, each[..., :kernel, :kernel].reshape(batch, *weight.shape).sum(0), None
