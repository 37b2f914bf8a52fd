"""One training run, from its command line to its finished folder."""

import logging
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightning as L
import torch
from lightning.pytorch.utilities import rank_zero_only
from omegaconf import DictConfig

from lesionseg.datasets.cases import DataSet
from lesionseg.datasets.layouts import open_data, open_unlabelled
from lesionseg.datasets.official import PUBLIC_SETS
from lesionseg.errors import LesionsegError
from lesionseg.inference.segmenter import Segmenter
from lesionseg.nets.store import build_network
from lesionseg.training.config import compose_config, model_settings
from lesionseg.training.data import gather
from lesionseg.training.export.model import export_model
from lesionseg.training.fit.callbacks import Progress, SaveEachEpoch, moving_average
from lesionseg.training.fit.loaders import Loaders
from lesionseg.training.fit.machine import fastest_precision, tune_process
from lesionseg.training.fit.module import Training
from lesionseg.training.run_folder import RunFolder, unused_folder
from lesionseg.training.trained_models import TrainedModel, load_trained

log = logging.getLogger(__name__)

OUR_TRAINER_KEYS = ("batch_size", "workers", "compile")


@dataclass(frozen=True)
class Request:
    """The arguments of `lesionseg train`."""

    data: Sequence[str | Path]
    out: Path | None = None
    overrides: Sequence[str] = ()
    resume: bool = False
    start: str | Path | None = None
    teachers: Sequence[str | Path] = ()
    split_file: Path | None = None
    unlabelled: Sequence[Path] = ()
    validation: Sequence[str | Path] = ()


def configure(kind: str, overrides: Sequence[str], start: TrainedModel | None) -> DictConfig:
    """The config for a data set of this kind. A starting model brings its own `model` group."""
    config = compose_config([f"data={kind}", *["experiment=finetune"] * bool(start), *overrides])
    if start:
        if any(override.lstrip("+~").startswith("model") for override in overrides):
            raise LesionsegError("--from fixes the network. Leave out the model overrides.")
        config.model = start.settings
    return config


def preview(request: Request) -> DictConfig:
    """The config that `train` would use. It downloads nothing."""
    kind = str(request.data[0]) if request.data else "folder"
    if request.data and kind not in PUBLIC_SETS:
        kind = open_data(kind).kind
    return configure(
        kind, request.overrides, load_trained(request.start) if request.start else None
    )


def train(request: Request) -> Path | None:
    """Train, export and calibrate a model. The process that wrote its folder returns the path."""
    if request.resume and request.out is None:
        raise LesionsegError("--resume needs --out, the folder of the run to continue.")
    start = load_trained(request.start) if request.start else None
    teachers = [Segmenter(teacher, threads=1) for teacher in request.teachers]
    if request.unlabelled and not teachers:
        raise LesionsegError("--unlabelled needs a --teacher to label its photos.")
    if str(request.data[0]) in PUBLIC_SETS:  # A mistyped override should not wait for a download.
        configure(str(request.data[0]), request.overrides, start)
    sets = [open_data(data, may_download=True) for data in request.data]
    config = configure(sets[0].kind, request.overrides, start)

    folder = RunFolder(request.out or unused_folder(sets[0].name))
    if request.resume and folder.finished:
        log.info("%s is already finished.", folder.path)
        return folder.path
    # With several devices Lightning runs this whole command once for each. Only the first writes.
    writes = getattr(rank_zero_only, "rank", 0) == 0
    # Version 1 had other defaults, so its command no longer gives its config.
    if request.resume and (not request.overrides or folder.version == 1):
        config = folder.saved_config() or config
    if writes and not (request.resume and folder.checkpoint.exists()):
        folder.check_free()
    with folder.logging() if writes else nullcontext():
        _run(request, sets, config, folder, start, teachers, writes)
    return folder.path if writes else None


def _run(
    request: Request,
    sets: Sequence[DataSet],
    config: DictConfig,
    folder: RunFolder,
    start: TrainedModel | None,
    teachers: list[Segmenter],
    writes: bool,
) -> None:
    tune_process()
    unlabelled = [open_unlabelled(photos) for photos in request.unlabelled]
    validation = [open_data(data, may_download=True) for data in request.validation]
    data = gather(sets, config, request.split_file, unlabelled, validation, teachers)
    first = start.segmenter if start else None
    if writes:
        folder.begin(config, data, [model.hash for model in (first, *teachers) if model])
    resume_from = folder.checkpoint if request.resume and folder.checkpoint.exists() else None

    torch.manual_seed(config.seed)
    # A resumed run's weights come from its checkpoint, so it needs no download.
    settings = model_settings(config) | ({"pretrained": False} if resume_from else {})
    network = start.network if start else build_network(settings)
    training = Training(network, config)
    with warnings.catch_warnings():
        # Lightning's advice on workers and on evaluation mode does not apply to these choices.
        warnings.filterwarnings("ignore", module="lightning")
        trainer = _trainer(config, folder)
        log.log(
            logging.INFO if writes else logging.DEBUG,
            "Training %s on %d cases, validating on %d (%s, %s).",
            *(config.model.name, len(data.train), len(data.val)),
            *(trainer.strategy.root_device.type, trainer.precision),
        )
        trainer.fit(training, Loaders(data, config), ckpt_path=resume_from, weights_only=True)
    if writes:
        export_model(training, data, first, teachers, folder.path)


def _trainer(config: DictConfig, folder: RunFolder) -> L.Trainer:
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    logging.getLogger("lightning.fabric").setLevel(logging.WARNING)
    options = {str(k): v for k, v in config.trainer.items() if k not in OUR_TRAINER_KEYS}
    if options["precision"] == "auto":
        options["precision"] = fastest_precision(options["accelerator"])
    fixed: dict[str, Any] = {
        "callbacks": [
            Progress(),
            moving_average(config.optimiser.average_share),
            SaveEachEpoch(folder.checkpoint),
        ],
        "logger": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
        "use_distributed_sampler": False,
        "num_sanity_val_steps": 0,
        "benchmark": True,
    }
    return L.Trainer(**fixed | options)
