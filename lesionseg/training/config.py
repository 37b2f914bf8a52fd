"""Composing a run's config with Hydra. Paths never pass through here."""

import itertools
from collections.abc import Sequence
from typing import Any, cast

from hydra import compose, initialize_config_module
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from lesionseg.errors import LesionsegError


def compose_config(overrides: Sequence[str]) -> DictConfig:
    try:
        with initialize_config_module("lesionseg.conf", version_base="1.3"):
            config = compose("config", list(overrides))
        OmegaConf.resolve(config)
    except (HydraException, OmegaConfBaseException) as error:
        message = str(error).split("\nConfig search path")[0].strip()
        raise LesionsegError(message or str(error.__cause__)) from error
    for key in ("max_epochs", "batch_size"):
        if not isinstance(value := config.trainer[key], int) or value < 1:
            raise LesionsegError(f"trainer.{key} must be a whole number above 0, but is {value}.")
    return config


def model_settings(config: DictConfig) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(config.model))


def sweep(overrides: Sequence[str]) -> list[list[str]]:
    """Every combination of a multirun's overrides: `seed=0,1` gives two."""
    try:
        parsed = OverridesParser.create().parse_overrides(list(overrides))
    except HydraException as error:
        raise LesionsegError(str(error)) from error
    choices = [
        [f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()]
        if override.is_sweep_override()
        else [text]
        for override, text in zip(parsed, overrides, strict=True)
    ]
    return [list(combination) for combination in itertools.product(*choices)]
