"""Building a network from its settings, and keeping both in one safetensors file."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.errors import LesionsegError, check_format
from lesionseg.files import write_file
from lesionseg.nets.baselines import DynUNet, SmpNetwork
from lesionseg.nets.custom import Custom
from lesionseg.nets.network import Network
from lesionseg.nets.perceptron import Perceptron
from lesionseg.nets.rmmlp import RMMLP
from lesionseg.nets.vit import ViT

WEIGHTS_VERSION = 2

# Settings may come from a stranger's file, so they choose from this table. `custom` alone names
# code, and it is built only from the user's own config.
NETWORKS: dict[str, Callable[..., Network]] = {
    "rmmlp": RMMLP,
    "smp": SmpNetwork,
    "dynunet": DynUNet,
    "vit": ViT,
    "perceptron": Perceptron,
    "custom": Custom,
}


def build_network(settings: Mapping[str, Any]) -> Network:
    """`settings` is an entry of `conf/model`."""
    arguments = dict(settings)
    try:
        return NETWORKS[arguments.pop("name")](**arguments)
    except LesionsegError:
        raise
    except Exception as error:  # A user's own module may raise anything.
        cause = error.__cause__ or error
        raise LesionsegError(f"The model's settings are not valid: {cause}") from error


def save_network(network: Network, settings: Mapping[str, Any], path: Path) -> None:
    """Matrices and kernels go in half precision. Norm statistics can exceed its range."""
    tensors = {
        name: (tensor.half() if tensor.dim() > 1 and tensor.is_floating_point() else tensor)
        .cpu()
        .contiguous()
        .clone()
        for name, tensor in network.state_dict().items()
    }
    kept = {key: value for key, value in settings.items() if key != "module"}
    description = {"format_version": WEIGHTS_VERSION, "model": kept}
    write_file(path, save(tensors, {"lesionseg": json.dumps(description)}))


def stored_settings(path: Path) -> dict[str, Any]:
    with _opened(path) as (_, description):
        return description["model"]


def load_network(path: Path, own: Mapping[str, Any] | None = None) -> Network:
    """In evaluation mode. A `custom` one is built from `own`, the user's settings."""
    with _opened(path) as (file, description):
        settings = description["model"] | {"pretrained": False}
        if settings["name"] == "custom":
            if not (own and own["name"] == "custom"):
                raise LesionsegError(
                    f"{path} is of someone's own network, and never names its code."
                )
            settings = own
        if ":" in settings.get("encoder", ""):
            raise LesionsegError(f"{path} names an encoder on a hub, which is never loaded.")
        network = build_network(settings)
        tensors = {name: file.get_tensor(name) for name in list(file.keys())}
        if description["format_version"] == 1:
            tensors = with_click_planes(tensors, network)
        network.load_state_dict(tensors)
    return network.eval()


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
    try:
        with safe_open(path, "pt") as file:
            description = json.loads(file.metadata()["lesionseg"])
            check_format(description["format_version"], WEIGHTS_VERSION, path)
            yield file, description
    except (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise LesionsegError(f"{path} is missing, damaged or not lesionseg's: {error}") from error


def with_click_planes(tensors: dict[str, Tensor], network: nn.Module) -> dict[str, Tensor]:
    """Version 1 had the box as its only hint. The inputs that it lacks get weights of zero."""
    return {name: widened(tensors[name], like) for name, like in network.state_dict().items()}


def widened(tensor: Tensor, like: Tensor) -> Tensor:
    if tensor.dim() != 4:
        return tensor
    return F.pad(tensor, (0, 0, 0, 0, 0, like.shape[1] - tensor.shape[1]))
