"""Lightning's Trainer, as a run's config asks for it."""

import inspect
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import lightning as L
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from lesionseg.errors import LesionsegError
from lesionseg.training.fit.callbacks import MovingAverage, Progress, SaveEachEpoch
from lesionseg.training.fit.machine import fastest_precision, usable_accelerator

OURS = ("batch_size", "workers", "compile", "sync_batchnorm")
FIXED = {"use_distributed_sampler": False, "num_sanity_val_steps": 0, "enable_checkpointing": True}
"""The run depends on these."""
UNSUPPORTED = (
    "fast_dev_run",
    "barebones",
    "val_check_interval",
    "check_val_every_n_epoch",
    "limit_val_batches",
)
"""A run validates in full after each epoch."""
BUILT = ("logger", "callbacks", "plugins", "profiler", "strategy")
FOLDER_KEYS = ("save_dir", "dirpath")
"""Where a logger or a callback has one of these, it is taken to lie within the run's folder."""


def lightning_options() -> dict[str, Any]:
    """The type of each option of the Trainer that a config may set."""
    parameters = inspect.signature(L.Trainer.__init__).parameters
    return {
        name: Any if name in BUILT else parameter.annotation
        for name, parameter in parameters.items()
        if name not in ("self", *FIXED, *UNSUPPORTED)
    }


@contextmanager
def building(group: str) -> Iterator[None]:
    """What a config names may raise anything at a value that it does not like."""
    try:
        yield
    except LesionsegError:
        raise
    except Exception as error:
        cause = str(error.__cause__ or error).strip()
        raise LesionsegError(f"The settings of {group} cannot be used: {cause}") from error


def make_trainer(config: DictConfig, folder: Path, checkpoint: Path) -> L.Trainer:
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)

    def built(part: Any) -> Any:
        if not (isinstance(part, DictConfig) and "_target_" in part):
            return part
        places = {key: str(folder / part[key]) for key in FOLDER_KEYS if part.get(key)}
        return instantiate(part, _convert_="all", **places)

    def each(group: str) -> list[Any]:
        extra = config.trainer.get(group)
        parts = [*config[group].values(), *(extra if OmegaConf.is_list(extra) else [extra])]
        with building(group):
            return [built(part) for part in parts if isinstance(part, DictConfig)]

    ours = [Progress(), MovingAverage(config.optimiser.average_share), SaveEachEpoch(checkpoint)]
    with building("trainer"):
        options = {
            str(k): built(v)
            for k, v in config.trainer.items()
            if k not in (*OURS, "logger", "callbacks")
        }
        options["accelerator"] = usable_accelerator(options["accelerator"])
        if options["precision"] == "auto":
            options["precision"] = fastest_precision(options["accelerator"])
        if OmegaConf.is_list(options["devices"]):
            options["devices"] = list(options["devices"])
        usual = {"enable_progress_bar": False, "enable_model_summary": False, "benchmark": True}
        loggers = config.trainer.get("logger") is not False and each("logger")
        trainer = L.Trainer(
            **{**usual, "default_root_dir": folder, "log_every_n_steps": 10, **options, **FIXED},
            logger=loggers or False,
            callbacks=[*ours, *each("callbacks")],
        )
    if config.trainer.get("sync_batchnorm") and trainer.strategy.root_device.type != "cuda":
        raise LesionsegError("trainer.sync_batchnorm needs GPUs.")
    return trainer
