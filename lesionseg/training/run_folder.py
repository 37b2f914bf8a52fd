"""The folder of one run: claiming it, resuming it, and never overwriting it."""

import csv
import hashlib
import itertools
import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from lesionseg.datasets.split_file import SET_COLUMN
from lesionseg.errors import LesionsegError, check_format
from lesionseg.files import write_csv, write_file
from lesionseg.inference.model_file import MODEL_FILE
from lesionseg.training.data import TrainingData
from lesionseg.training.old_runs import has_choices, upgraded_config

RUN_VERSION = 3
SINGLE_VALUE = re.compile(r"\W*(\w+\.|seed=|quantise=)")


def unused_folder(name: str) -> Path:
    candidates = (Path("runs", name if n == 1 else f"{name}-{n}") for n in itertools.count(1))
    return next(path for path in candidates if not path.exists())


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.ckpt"

    @property
    def finished(self) -> bool:
        """The model is the last file that a run writes."""
        return (self.path / MODEL_FILE).exists()

    @property
    def version(self) -> int | None:
        """None until the run has begun."""
        record = self.path / "run.json"
        return json.loads(record.read_bytes())["format_version"] if record.exists() else None

    @property
    def is_older(self) -> bool:
        return (self.version or RUN_VERSION) < RUN_VERSION

    def saved_config(self) -> DictConfig:
        check_format(self.version or RUN_VERSION, RUN_VERSION, self.path)
        text = (self.path / "config.yaml").read_text(encoding="utf-8")
        return upgraded_config(text) if self.is_older else DictConfig(OmegaConf.create(text))

    def resumed_config(self, today: DictConfig, overrides: Sequence[str]) -> DictConfig:
        """The saved one if the run has begun, else `today`, which `overrides` give now."""
        if self.version is None:
            return today
        config = self.saved_config()
        values = [text.lstrip("+") for text in overrides if SINGLE_VALUE.match(text)]
        has_values = OmegaConf.merge(config, OmegaConf.from_dotlist(values)) == config
        if not (has_values and has_choices(config, today, overrides)):
            raise self._other("settings")
        return config

    def has_config(self, config: DictConfig) -> bool:
        return config == self.saved_config()

    def write_config(self, config: DictConfig) -> None:
        write_file(self.path / "config.yaml", OmegaConf.to_yaml(config))

    def validation_dice(self) -> float:
        """After the last epoch."""
        with (self.path / "history.csv").open(encoding="utf-8") as file:
            return float(list(csv.DictReader(file))[-1]["val_dice"])

    def check_free(self) -> None:
        if self.finished:
            raise LesionsegError(f"{self.path} holds a finished run. Choose another --out.")
        if self.checkpoint.exists():
            raise LesionsegError(
                f"{self.path} holds an unfinished run. Add --resume, or choose another --out."
            )
        names = {path.name for path in self.path.glob("[!.]*")}
        if names - {"config.yaml"} and "train.log" not in names:
            raise LesionsegError(f"{self.path} holds other files. Choose an empty --out.")

    def check_config(self, config: DictConfig) -> None:
        if not self.has_config(config):
            raise self._other("settings")

    def check_data(self, data: TrainingData, models: list[str]) -> None:
        """`models` are the hashes of the starting model and the teachers."""
        saved = json.loads((self.path / "run.json").read_bytes())
        if (saved["data"], saved["models"]) != (_digest(data), models):
            raise self._other("data or models")

    def remove_leftovers(self) -> None:
        for leftover in self.path.glob(".*.partial"):
            leftover.unlink()

    def begin(self, config: DictConfig, data: TrainingData, models: list[str]) -> None:
        """Record what the run is made from, once: its version tells which defaults it had."""
        self.write_config(config)
        write_csv(self.path / "split.csv", ["image", "split", SET_COLUMN], data.splits)
        record = {"format_version": RUN_VERSION, "data": _digest(data), "models": models}
        write_file(self.path / "run.json", json.dumps(record, indent=2))

    def _other(self, what: str) -> LesionsegError:
        return LesionsegError(
            f"{self.path} was started with other {what}. Repeat its command with --resume added, "
            "or choose another --out."
        )

    @contextmanager
    def logging(self) -> Iterator[None]:
        """Copy the package's messages to `train.log`."""
        self.path.mkdir(parents=True, exist_ok=True)
        handler = logging.FileHandler(self.path / "train.log", encoding="utf-8", errors="replace")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        logger = logging.getLogger("lesionseg")
        logger.addHandler(handler)
        try:
            yield
        finally:
            logger.removeHandler(handler)
            handler.close()


def _digest(data: TrainingData) -> str:
    digest = hashlib.sha256()
    for case in data.train + data.val:
        digest.update(f"{case.case.split}{sorted(case.fingerprints)}".encode())
        digest.update(case.coverage.tobytes())
    return digest.hexdigest()
