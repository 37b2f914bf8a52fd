"""Building a network from its settings, and keeping both in one safetensors file."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.errors import LesionsegError, check_format
from lesionseg.files import write_file
from lesionseg.nets.baselines import DynUNet, SmpNetwork
from lesionseg.nets.network import Network
from lesionseg.nets.perceptron import Perceptron
from lesionseg.nets.rmmlp import RMMLP
from lesionseg.nets.vit import ViT

WEIGHTS_VERSION = 2

# Settings may come from a stranger's file, so they choose from this table and never name code.
NETWORKS: dict[str, Callable[..., Network]] = {
    "rmmlp": RMMLP,
    "smp": SmpNetwork,
    "dynunet": DynUNet,
    "vit": ViT,
    "perceptron": Perceptron,
}


def build_network(settings: Mapping[str, Any]) -> Network:
    """`settings` is an entry of `conf/model`."""
    arguments = dict(settings)
    try:
        return NETWORKS[arguments.pop("name")](**arguments)
    except (KeyError, ValueError, TypeError, RuntimeError) as error:
        raise LesionsegError(f"The model's settings are not valid: {error}") from error


def save_network(network: Network, settings: Mapping[str, Any], path: Path) -> None:
    """Matrices and kernels go in half precision. Norm statistics can exceed its range."""
    tensors = {
        name: (tensor.half() if tensor.dim() > 1 else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    description = {"format_version": WEIGHTS_VERSION, "model": dict(settings)}
    write_file(path, save(tensors, {"lesionseg": json.dumps(description)}))


def load_network(path: Path) -> tuple[Network, dict[str, Any]]:
    """The network in evaluation mode, and its settings."""
    try:
        with safe_open(path, "pt") as file:
            description = json.loads(file.metadata()["lesionseg"])
            tensors = {name: file.get_tensor(name) for name in list(file.keys())}
        check_format(description["format_version"], WEIGHTS_VERSION, path)
        settings = description["model"]
        if ":" in settings.get("encoder", ""):
            raise LesionsegError(f"{path} names an encoder on a hub, which is never loaded.")
        network = build_network(settings | {"pretrained": False})
        if description["format_version"] == 1:
            tensors = with_click_planes(tensors, network)
        network.load_state_dict(tensors)
    except (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise LesionsegError(f"{path} is missing, damaged or not lesionseg's: {error}") from error
    return network.eval(), settings


def with_click_planes(tensors: dict[str, Tensor], network: nn.Module) -> dict[str, Tensor]:
    """Version 1 had the box as its only hint. The inputs that it lacks get weights of zero."""
    return {name: widened(tensors[name], like) for name, like in network.state_dict().items()}


def widened(tensor: Tensor, like: Tensor) -> Tensor:
    if tensor.dim() != 4:
        return tensor
    return F.pad(tensor, (0, 0, 0, 0, 0, like.shape[1] - tensor.shape[1]))
