"""What a trained model costs: parameters, multiply-adds and latency."""

import time

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from lesionseg.inference.model_file import MODEL_FILE, WEIGHTS_FILE
from lesionseg.inference.models import open_models
from lesionseg.nets.store import load_network
from lesionseg.prompt import Prompt

ROUNDS, CALLS = 9, 10


def cost_of(runs):
    """For each run's folder, the three figures as text. The models are timed in turn."""
    models = [open_models([run / MODEL_FILE], 1, None) for run in runs]
    seconds = np.median([[_latency(model) for model in models] for _ in range(ROUNDS)], axis=0)
    return [(*_counts(run), f"{1e3 * s:.1f} ms") for run, s in zip(runs, seconds, strict=True)]


def _blank(side):
    return np.full((side, side, 3), 128, np.uint8), Prompt().planes(side)


def _latency(model):
    inputs = _blank(model.info.size)
    model.run(*inputs)
    started = time.perf_counter()
    for _ in range(CALLS):
        model.run(*inputs)
    return (time.perf_counter() - started) / CALLS


def _counts(run):
    """Multiply-adds are those of convolutions and matrix products, for one view."""
    network = load_network(run / WEIGHTS_FILE)
    # The counter does not see inside the CPU's fused attention.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        image, hints = map(torch.from_numpy, _blank(network.size))
        network(image.permute(2, 0, 1)[None], hints[None])
    parameters = sum(weight.numel() for weight in network.parameters())
    multiply_adds = counter.get_total_flops() // 2
    return (
        f"{parameters / 1e6:.2f} M" if parameters > 1e6 else f"{parameters:,}",
        f"{multiply_adds / 1e6:,.0f} M" if multiply_adds > 1e6 else f"{multiply_adds:,}",
    )
