"""One training run, from its config to its finished folder."""

import logging
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from hydra.utils import instantiate
from omegaconf import DictConfig

from lesionseg.datasets.cases import DataSet
from lesionseg.datasets.layouts import open_data, open_unlabelled
from lesionseg.datasets.official import PUBLIC_SETS
from lesionseg.errors import LesionsegError
from lesionseg.inference.model_file import WEIGHTS_FILE
from lesionseg.inference.segmenter import Segmenter
from lesionseg.nets.store import build_network, load_network, stored_settings
from lesionseg.training.config import compose_config, model_settings
from lesionseg.training.data import Sources, TrainingData, gather
from lesionseg.training.export.model import export_model
from lesionseg.training.fit.loaders import Loaders
from lesionseg.training.fit.machine import is_first_process, tune_process
from lesionseg.training.fit.module import Training
from lesionseg.training.fit.samples import AugmentedSamples
from lesionseg.training.fit.trainer import building, make_trainer
from lesionseg.training.run_folder import RunFolder, unused_folder

log = logging.getLogger(__name__)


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
    metadata: Path | None = None
    masks: Path | None = None
    """Those of the first of `data`, if they lie elsewhere."""

    @cached_property
    def first_set(self) -> DataSet:
        return open_data(self.data[0], True, self.masks)

    @cached_property
    def starting_model(self) -> Segmenter | None:
        if self.start and len((model := Segmenter(self.start, threads=1)).paths) > 1:
            raise LesionsegError(f"--from takes one run, but {self.start} holds several.")
        return model if self.start else None

    def all_overrides(self) -> list[str]:
        """With those that the data and --from imply. It downloads nothing."""
        kind = str(self.data[0]) if self.data else "folder"
        if self.data and kind not in PUBLIC_SETS:
            kind = self.first_set.kind
        return [f"data={kind}", *["experiment=finetune"] * bool(self.start), *self.overrides]

    def with_starting_model(self, config: DictConfig) -> DictConfig:
        """A starting model brings its own `model` group. Only the user's config may name code."""
        if self.starting_model:
            settings = stored_settings(self.starting_model.path.with_name(WEIGHTS_FILE))
            if settings["name"] == "custom" and config.model.name != "custom":
                raise LesionsegError(
                    f"{self.start} is your own network. Repeat its model overrides."
                )
            if settings["name"] != "custom":
                if any(override.lstrip("+~").startswith("model") for override in self.overrides):
                    raise LesionsegError("--from fixes the network. Leave out the model overrides.")
                config.model = settings
        return config

    def config(self) -> DictConfig:
        return self.with_starting_model(compose_config(self.all_overrides()))

    def sources(self) -> Sources:
        if self.unlabelled and not self.teachers:
            raise LesionsegError("--unlabelled needs a --teacher to label its photos.")
        teachers = [Segmenter(teacher, threads=1) for teacher in self.teachers]
        return Sources(
            [self.first_set, *(open_data(data, may_download=True) for data in self.data[1:])],
            self.split_file,
            self.metadata,
            [open_unlabelled(photos) for photos in self.unlabelled],
            [open_data(data, may_download=True) for data in self.validation],
            teachers,
        )


def train(request: Request) -> Path | None:
    """Train, export and calibrate a model. The process that wrote its folder returns the path."""
    config = request.config()
    name = str(request.data[0]) if request.data[0] in PUBLIC_SETS else request.first_set.name
    folder = RunFolder(request.out or unused_folder(name))
    # An earlier version had other defaults, so its command no longer gives its config.
    if request.resume and (not request.overrides or folder.is_older):
        config = folder.resumed_config(config, request.overrides)
    train_into(folder, request, config)
    return folder.path if is_first_process() else None


def try_out(config: DictConfig, folder: RunFolder) -> None:
    """Build all that the config names, so that a bad value is refused before any work."""
    with warnings.catch_warnings(action="ignore"):
        make_trainer(config, folder.path, folder.checkpoint)
        with building("loss"):
            instantiate(config.loss, _convert_="all")
        with building("optimiser"):
            instantiate(config.optimiser.algorithm, [torch.zeros(1)], _convert_="all")
        with building("augmentation"):
            AugmentedSamples([], [1], config.model.size, config.augmentation)
    build_network(_without_download(config))


def train_into(folder: RunFolder, request: Request, config: DictConfig) -> None:
    # With several devices Lightning runs this whole command once for each. Only the first writes.
    writes = is_first_process()
    continued = request.resume and (folder.finished or folder.checkpoint.exists())
    if continued:
        folder.check_config(config)
    elif writes:
        folder.check_free()
    tune_process()
    try_out(config, folder)
    sources, start = request.sources(), request.starting_model
    with folder.logging() if writes and not folder.finished else nullcontext():
        data = gather(sources, config)
        models = [model.hash for model in (start, *sources.teachers) if model]
        if continued:
            folder.check_data(data, models)
        if folder.finished:
            log.info("%s is already finished.", folder.path)
            return
        if writes:
            folder.remove_leftovers()
        if writes and not continued:
            folder.begin(config, data, models)
        training = _fit(folder, config, data, start, continued)
        if writes:
            export_model(training, data, start, sources.teachers, folder.path)


def _without_download(config: DictConfig) -> dict[str, object]:
    settings = model_settings(config)
    return settings | {"pretrained": False} if "encoder" in settings else settings


def _fit(
    folder: RunFolder,
    config: DictConfig,
    data: TrainingData,
    start: Segmenter | None,
    continued: bool,
) -> Training:
    torch.manual_seed(config.seed)
    if start:
        network = load_network(start.path.with_name(WEIGHTS_FILE), model_settings(config))
    else:  # A resumed run's weights come from its checkpoint.
        network = build_network(_without_download(config) if continued else model_settings(config))
    with warnings.catch_warnings():
        # Lightning's advice on workers and on evaluation mode does not apply to these choices.
        warnings.filterwarnings("ignore", module="lightning")
        trainer = make_trainer(config, folder.path, folder.checkpoint)
        device = trainer.strategy.root_device.type
        log.log(
            logging.INFO if is_first_process() else logging.DEBUG,
            "Training %s on %d cases, validating on %d (%s, %s).",
            *(config.model.name, len(data.train), len(data.val), device, trainer.precision),
        )
        training, checkpoint = (
            Training(network, config, device),
            folder.checkpoint if continued else None,
        )
        trainer.fit(training, Loaders(data, config), ckpt_path=checkpoint, weights_only=True)
    return training
