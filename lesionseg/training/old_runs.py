"""Resuming an unfinished run of an earlier format version."""

from collections.abc import Sequence
from typing import Any, cast

import torch
from omegaconf import DictConfig, OmegaConf
from torch import nn

from lesionseg.nets.store import widened, with_click_planes

MOVED = {
    "lesionseg.training.artefacts.": "lesionseg.training.augment.artefacts.",
    "lesionseg.training.loss.": "lesionseg.training.fit.loss.",
}
ADDED = {
    "data": {"weights": None, "folds": None, "fold": 0},
    "logger": {},
    "callbacks": {},
    "augmentation": {
        "click_share": 0,
        "correction_share": 0,
        "wide_share": 0,
        "pair_share": 0,
        "plain_share": 0,
        "prompt_drift": 0,
        "clean_share": 0,  # The only one that version 2 lacks as well.
    },
}
# What tells the choices of a group apart, and has been the same in every version.
MARKS = {
    "model": ("model.name", "model.encoder", "model.static_mixer"),
    "optimiser": ("optimiser.algorithm._target_",),
    "augmentation": ("augmentation.geometry", "augmentation.appearance.0"),
}
ON_RESNET_BEFORE = {"model=rmmlp", "model=mixer"}


def has_choices(saved: DictConfig, today: DictConfig, overrides: Sequence[str]) -> bool:
    """Whether a run was made with the choices, such as `model=unet`, that give `today` now."""
    marks = {mark for text in overrides for mark in MARKS.get(text.partition("=")[0], ())}
    if ON_RESNET_BEFORE & set(overrides) and saved.model.get("encoder") == "tu-resnet18.a1_in1k":
        marks.remove("model.encoder")
    return all(OmegaConf.select(saved, mark) == OmegaConf.select(today, mark) for mark in marks)


def as_in_version_2(config: DictConfig, overrides: Sequence[str]) -> DictConfig:
    """What the command that gives `config` gave in that version, which left no samples clean."""
    if any("clean_share" in override for override in overrides):
        return config
    return cast(DictConfig, OmegaConf.merge(config, {"augmentation": {"clean_share": 0}}))


def upgraded_config(text: str) -> DictConfig:
    for old, new in MOVED.items():
        text = text.replace(old, new)
    return cast(DictConfig, OmegaConf.merge(ADDED, OmegaConf.create(text)))


def upgrade_checkpoint(
    checkpoint: dict[str, Any], module: nn.Module, order: list[nn.Parameter]
) -> None:
    """Version 1 kept the average beside the network, and its first layer had no click inputs.

    `order` is that of the weights in the optimiser.
    """
    stored = checkpoint["state_dict"]
    for key, prefix in (("current_model_state", "network."), ("state_dict", "average.")):
        own = {
            f"network.{name.removeprefix(prefix)}": tensor
            for name, tensor in stored.items()
            if name.startswith(prefix)
        }
        checkpoint[key] = with_click_planes(own, module)
    checkpoint["averaging_state"] = {"n_averaged": torch.tensor(checkpoint["global_step"])}
    for index, moments in checkpoint["optimizer_states"][0]["state"].items():
        # Fused optimisers take a moment to lie in memory as its weight does.
        moments |= {
            name: torch.empty_like(order[index]).copy_(widened(moment, order[index]))
            for name, moment in moments.items()
            if moment.dim() == 4
        }
