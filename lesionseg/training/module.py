"""The Lightning module: one step of training, and of validation."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import lightning as L
import torch
from hydra.utils import instantiate
from omegaconf import DictConfig
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset

from lesionseg.errors import LesionsegError
from lesionseg.nets.network import Network, resize_like
from lesionseg.training.data import TrainingData
from lesionseg.training.machine import loader_workers
from lesionseg.training.samples import AugmentedSamples, EpochSampler, PlainSamples, Sample


class Training(L.LightningModule):
    """Trains `network`. The result is `average`, the moving average of its weights."""

    def __init__(
        self, network: Network, teachers: Sequence[Network], data: TrainingData, config: DictConfig
    ) -> None:
        super().__init__()
        self.network = network.train().to(memory_format=torch.channels_last)
        self.average: Network = copy.deepcopy(network).requires_grad_(False).eval()
        self.teachers = tuple(teachers)  # A tuple keeps them out of the checkpoint.
        self.data, self.config = data, config
        self.loss = instantiate(config.loss, _convert_="all")
        self.history: list[dict[str, float]] = []
        self._to_compile = config.trainer.compile
        self._losses: list[Tensor] = []
        self._dices: list[Tensor] = []

    def train_dataloader(self) -> DataLoader[Sample]:
        cases, config = self.data.train, self.config
        share = (self.global_rank, self.trainer.world_size)
        sampler = EpochSampler(len(cases), config.trainer.batch_size, config.seed, *share)
        sampler.set_epoch(len(self.history))
        return self._loader(
            AugmentedSamples(cases, self.network.size, config.augmentation), sampler
        )

    def val_dataloader(self) -> DataLoader[Sample]:
        # Every process sees every case: the set is small, and none is then counted twice.
        return self._loader(PlainSamples(self.data.val, self.network.size), None)

    def _loader(self, samples: Dataset[Sample], sampler: EpochSampler | None) -> DataLoader[Sample]:
        workers = loader_workers(self.config.trainer.workers, self.device) if sampler else 0
        return DataLoader(
            samples,
            self.config.trainer.batch_size,
            sampler=sampler,
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=self.device.type == "cuda",
        )

    def configure_optimizers(self) -> Any:
        settings = self.config.optimiser
        groups: dict[tuple[bool, bool], list[nn.Parameter]] = {}
        for name, weight in self.network.named_parameters():
            groups.setdefault((name.startswith("encoder."), weight.dim() > 1), []).append(weight)
        optimiser = instantiate(settings.algorithm, _partial_=True)(
            {
                "params": weights,
                "lr": settings.algorithm.lr * (settings.encoder_lr_share if in_encoder else 1),
                "weight_decay": settings.algorithm.weight_decay if decays else 0,
            }
            for (in_encoder, decays), weights in groups.items()
        )
        steps = self.trainer.estimated_stepping_batches
        warm_up, floor = settings.warm_up_share * steps, settings.final_lr_share

        def rate(step: int) -> float:
            if step + 1 < warm_up:
                return (step + 1) / warm_up
            return floor + (1 - floor) * (1 + math.cos(math.pi * step / steps)) / 2

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, rate)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_fit_start(self) -> None:
        for teacher in self.teachers:
            teacher.to(self.device).to(memory_format=torch.channels_last)
        self._norms = [m for m in self.network.modules() if isinstance(m, nn.BatchNorm2d)]
        for norm in self._norms:
            norm.train(not self.config.optimiser.freeze_statistics)

    def on_train_start(self) -> None:
        states = (self.average.state_dict().values(), self.network.state_dict().values())
        self._averaged, self._live = ([t for t in s if t.is_floating_point()] for s in states)

    def training_step(self, batch: Sample, index: int) -> Tensor:
        # Seeded at every step, so that a resumed run draws what the unbroken one would have.
        torch.manual_seed(hash((self.config.seed, self.current_epoch, index, self.global_rank)))
        for norm in self._norms:
            # A plain mean at first, or a short run would end with its initial statistics.
            norm.momentum = max(0.1, 1 / (self.global_step + 1))
        if self.global_step >= 10 and self._to_compile:  # From here on the momentum is constant.
            self._to_compile = False
            self.network.compile()
        loss = self.loss(self.network(batch.images, batch.hints), batch.targets, self._teach(batch))
        self._losses.append(loss.detach())
        return loss

    @torch.no_grad()
    def _teach(self, batch: Sample) -> Tensor | None:
        probabilities = []
        for teacher in self.teachers:
            inputs = (F.interpolate(x.float(), teacher.size, mode="bilinear") for x in batch[:2])
            logits = teacher(*inputs).logits.float()
            probabilities.append(resize_like(logits, batch.targets).sigmoid())
        return torch.stack(probabilities).mean(0) if probabilities else None

    def on_train_batch_end(self, outputs: Any, batch: Sample, index: int) -> None:
        memory = self.config.optimiser.average_share * self.global_step
        torch._foreach_lerp_(self._averaged, self._live, 1 / max(memory, 1))
        if index % 20 == 0:  # Reading a value makes a GPU wait, so not at every step.
            self._mean_loss()

    def _mean_loss(self) -> float:
        loss = torch.stack(self._losses).mean().item()
        if not math.isfinite(loss):
            raise LesionsegError(
                f"The loss became {loss} in epoch {self.current_epoch + 1}. Lower "
                "optimiser.algorithm.lr, or set trainer.precision=32-true."
            )
        return loss

    def validation_step(self, batch: Sample, index: int) -> None:
        masks, targets = self.average(batch.images, batch.hints).logits > 0, batch.targets > 0.5
        both, total = (
            (masks & targets).sum((1, 2, 3)),
            masks.sum((1, 2, 3)) + targets.sum((1, 2, 3)),
        )
        self._dices.append(torch.where(total > 0, 2 * both / total, 1))

    def on_validation_epoch_end(self) -> None:
        dice = torch.cat(self._dices).mean().item()
        self.history.append(
            {"epoch": self.current_epoch + 1, "loss": self._mean_loss(), "val_dice": dice}
        )
        self._losses, self._dices = [], []

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["history"] = self.history

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["history"]
