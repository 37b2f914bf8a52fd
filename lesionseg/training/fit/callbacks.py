"""What a run shows, averages and saves while it trains."""

import logging
import time
from functools import partial
from pathlib import Path
from typing import Any

import lightning as L
import torch
from lightning.pytorch.callbacks import Checkpoint, WeightAveraging
from torch import Tensor
from tqdm import tqdm

from lesionseg.files import replacing

log = logging.getLogger(__name__)


class Progress(L.Callback):
    """One bar over the whole run, and a line for each epoch with the time left."""

    def on_train_start(self, trainer: L.Trainer, module: Any) -> None:
        self.started, self.first_step = time.monotonic(), trainer.global_step
        self.steps = int(trainer.estimated_stepping_batches)
        hidden = None if trainer.is_global_zero else True
        self.bar = tqdm(
            None, "Training", self.steps, False, initial=self.first_step, disable=hidden
        )

    def on_train_batch_end(self, trainer: L.Trainer, *_: Any) -> None:
        self.bar.update(trainer.global_step - self.bar.n)

    def on_train_epoch_end(self, trainer: L.Trainer, module: Any) -> None:
        if trainer.is_global_zero and module.history and trainer.global_step > self.first_step:
            # The pace is this epoch's alone, since a GPU's first can take six times as long.
            pace = (time.monotonic() - self.started) / (trainer.global_step - self.first_step)
            self.started, self.first_step = time.monotonic(), trainer.global_step
            left = tqdm.format_interval(pace * (self.steps - trainer.global_step))
            last = module.history[-1]
            self.bar.clear()
            log.info(
                "Epoch %d/%d: loss %.4f, validation Dice %.4f, %s left",
                *(last["epoch"], trainer.max_epochs, last["loss"], last["val_dice"], left),
            )

    def on_train_end(self, trainer: L.Trainer, module: Any) -> None:
        self.bar.close()


class MovingAverage(WeightAveraging):
    """Over about the last `share` of the steps taken. It is what is validated, and kept."""

    state_key = "WeightAveraging"  # As stored checkpoints have it.

    def __init__(self, share: float) -> None:
        super().__init__(multi_avg_fn=partial(_move_average, share))

    def on_fit_end(self, trainer: L.Trainer, module: Any) -> None:
        self.on_train_end(trainer, module)  # A run that is resumed after its last epoch skips it.


def _move_average(share: float, averaged: list[Tensor], live: list[Tensor], steps: Tensor) -> None:
    if averaged[0].is_floating_point():
        torch._foreach_lerp_(averaged, live, 1 / max(share * (int(steps) + 1), 1))


class SaveEachEpoch(Checkpoint):
    """Lightning's own copies from the temporary folder, so a kill could leave half a file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_epoch_end(self, trainer: L.Trainer, module: Any) -> None:
        if not trainer.is_global_zero:
            trainer.save_checkpoint(self.path, weights_only=False)  # Joins in, and writes nothing.
            return
        with replacing(self.path) as hidden:
            trainer.save_checkpoint(hidden, weights_only=False)
