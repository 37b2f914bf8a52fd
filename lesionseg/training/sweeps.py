"""Several runs from one command, on Hydra's own sweepers and launchers."""

import itertools
import logging
import os
from dataclasses import dataclass, fields
from pathlib import Path

from filelock import FileLock
from hydra import initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig

from lesionseg.errors import LesionsegError
from lesionseg.training.config import CONFIG_MODULE, checked, compose_config, explaining_hydra
from lesionseg.training.old_runs import as_in_version_2
from lesionseg.training.run import Request, train_into, try_out
from lesionseg.training.run_folder import RunFolder

SWEEP_FOLDER = "LESIONSEG_SWEEP"
"""Hydra reads its own folder from this variable, since a path may break an override."""
QUIET = (
    f"hydra.sweep.dir=${{oc.env:{SWEEP_FOLDER}}}",
    "hydra.output_subdir=null",
    "hydra/job_logging=none",
    "hydra/hydra_logging=none",
    "hydra.job.name=train",
)
MOST_CHECKED = 200


def sweep(request: Request) -> list[Path]:
    """Train each combination of the overrides into a numbered folder, and return those."""
    assert request.out is not None
    out, overrides = request.out.absolute(), request.all_overrides()
    if not request.resume and any(out.glob("*/run.json")):
        raise LesionsegError(
            f"{request.out} already holds runs. Add --resume, or choose another --out."
        )
    for choice in _combinations(overrides):
        try_out(request.with_starting_model(compose_config(choice)), RunFolder(out))
    request.sources()  # Any download is done once, here.
    os.environ[SWEEP_FOLDER] = str(out / ".hydra")
    task = _Task(
        Request(*(getattr(request, field.name) for field in fields(Request))), out, Path.cwd()
    )
    with explaining_hydra(), initialize_config_module(CONFIG_MODULE, version_base="1.3"):
        GlobalHydra.instance().hydra.multirun("config", task, [*QUIET, *overrides], False)  # type: ignore[union-attr]
    runs = (run.parent for run in request.out.glob("*/run.json"))
    return sorted(runs, key=lambda run: run.name.zfill(9))


def _combinations(overrides: list[str]) -> list[list[str]]:
    """Those to try out first. A range that a sweeper draws from counts by its two ends."""
    with explaining_hydra():
        parsed = OverridesParser.create().parse_overrides(overrides)
    choices = []
    for override, text in zip(parsed, overrides, strict=True):
        key = override.get_key_element()
        if override.is_hydra_override():
            continue
        if override.is_interval_sweep():
            ends = override.value().start, override.value().end  # type: ignore[union-attr]
            choices.append([f"{key}={end:g}" for end in ends])
        elif override.is_sweep_override():
            choices.append([f"{key}={value}" for value in override.sweep_string_iterator()])
        else:
            choices.append([text])
    return list(map(list, itertools.islice(itertools.product(*choices), MOST_CHECKED)))


@dataclass(frozen=True)
class _Task:
    """One job of a sweep. A launcher may send it to another process or machine."""

    request: Request
    out: Path
    working_folder: Path

    def __call__(self, composed: DictConfig) -> float:
        """Returns the validation Dice, which is what a sweeper optimises."""
        os.chdir(self.working_folder)
        logger = logging.getLogger("lesionseg")
        logger.setLevel(logging.INFO)
        logger.handlers = logger.handlers or [logging.StreamHandler()]
        config = self.request.with_starting_model(checked(composed))
        choice = HydraConfig.get().overrides.task[1:]
        folder, config = self._claim(config, choice, HydraConfig.get().job.num)
        logger.info("Run %s: %s", folder.path.name, " ".join(choice))
        train_into(folder, self.request, config)
        return folder.validation_dice()

    def _claim(
        self, config: DictConfig, choice: list[str], number: int
    ) -> tuple[RunFolder, DictConfig]:
        """The folder that has these very settings, else the first free one from `number` on."""
        # Version 1 had another default network, so its runs are known by their numbers alone.
        if (numbered := RunFolder(self.out / str(number))).version == 1:
            return numbered, numbered.resumed_config(config, choice)
        before = as_in_version_2(config, self.request.overrides)
        with FileLock(self.out / ".hydra" / "claims.lock"):
            taken = [RunFolder(path.parent) for path in sorted(self.out.glob("*/config.yaml"))]
            for folder in taken if self.request.resume else []:
                if folder.has_config(own := before if folder.is_older else config):
                    return folder, own
            folders = (RunFolder(self.out / str(n)) for n in itertools.count(number))
            (folder := next(f for f in folders if f not in taken)).write_config(config)
            return folder, config
