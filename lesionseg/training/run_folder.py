"""The folder of one run: claiming it, resuming it, and never overwriting it."""

import hashlib
import itertools
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from lesionseg.errors import LesionsegError, check_format
from lesionseg.files import write_csv, write_file
from lesionseg.inference.model_file import MODEL_FILE
from lesionseg.training.data import TrainingData
from lesionseg.training.old_runs import upgraded_config

RUN_VERSION = 2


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

    def saved_config(self) -> DictConfig | None:
        if self.version is None:
            return None
        check_format(self.version, RUN_VERSION, self.path)
        text = (self.path / "config.yaml").read_text(encoding="utf-8")
        return upgraded_config(text) if self.version == 1 else DictConfig(OmegaConf.create(text))

    def check_free(self) -> None:
        if self.finished:
            raise LesionsegError(f"{self.path} holds a finished run. Choose another --out.")
        if self.checkpoint.exists():
            raise LesionsegError(
                f"{self.path} holds an unfinished run. Add --resume, or choose another --out."
            )
        if any(self.path.glob("[!.]*")) and not (self.path / "train.log").exists():
            raise LesionsegError(f"{self.path} holds other files. Choose an empty --out.")

    def begin(self, config: DictConfig, data: TrainingData, models: list[str]) -> None:
        """Record what the run is made from, or check that a resumed one is made from the same.

        `models` are the hashes of the starting model and the teachers.
        """
        digest = hashlib.sha256()
        for case in data.train + data.val:
            digest.update(f"{case.case.split}{sorted(case.fingerprints)}".encode())
            digest.update(case.coverage.tobytes())
        record = {"format_version": RUN_VERSION, "data": digest.hexdigest(), "models": models}
        if self.checkpoint.exists():
            saved = json.loads((self.path / "run.json").read_bytes())
            if config != self.saved_config() or saved | {"format_version": RUN_VERSION} != record:
                raise LesionsegError(
                    f"{self.path} was started with other data, models or settings. Repeat its "
                    "command with --resume added, or choose another --out."
                )
        for leftover in self.path.glob(".*.partial"):
            leftover.unlink()
        write_file(self.path / "config.yaml", OmegaConf.to_yaml(config))
        write_csv(self.path / "split.csv", ["image", "split"], data.splits)
        write_file(self.path / "run.json", json.dumps(record, indent=2))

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
