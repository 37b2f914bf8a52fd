"""Composing a run's config with Hydra. Paths never pass through here."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

from hydra import compose, initialize_config_module
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from lesionseg.errors import LesionsegError
from lesionseg.training.fit.trainer import lightning_options
from lesionseg.training.schema import checked_settings, suggestion

CONFIG_MODULE = "lesionseg.conf"


def compose_config(overrides: Sequence[str]) -> DictConfig:
    if any(re.match(r"\W*hydra\b", override) for override in overrides):
        raise LesionsegError("Hydra's own settings take effect only with --multirun or --folds.")
    with explaining_hydra(), initialize_config_module(CONFIG_MODULE, version_base="1.3"):
        return checked(compose("config", list(overrides)))


def checked(config: DictConfig) -> DictConfig:
    with explaining_hydra():
        settings = cast(
            dict[str, Any], OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        )
    return OmegaConf.create(checked_settings(settings, lightning_options()))


@contextmanager
def explaining_hydra() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        message = str(error).split("\nConfig search path")[0].split("\n    full_key")[0].strip()
        # Hydra would advise adding the key with a +, and nothing would then read it.
        if found := re.match(
            r"Could not override '((?!trainer\.|model\.module|hydra)[\w.]+)'\.\nTo append", message
        ):
            message = suggestion(found[1], _defaults())
        raise LesionsegError(message or str(error.__cause__)) from error


def _defaults() -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(compose_config([])))


def model_settings(config: DictConfig) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(config.model))
