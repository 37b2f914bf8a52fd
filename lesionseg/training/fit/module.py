"""The Lightning module: one step of training, and of validation."""

import math
from typing import Any

import lightning as L
import torch
from hydra.utils import instantiate
from omegaconf import DictConfig
from timm.layers import convert_sync_batchnorm
from torch import Tensor, nn

from lesionseg.errors import LesionsegError
from lesionseg.nets.network import Network
from lesionseg.prompt import Prompt, next_click
from lesionseg.training.fit.depthwise import speed_up_depthwise
from lesionseg.training.fit.samples import Sample
from lesionseg.training.old_runs import upgrade_checkpoint

NORMS = (nn.BatchNorm2d, nn.SyncBatchNorm)


class Training(L.LightningModule):
    """Trains `network`."""

    def __init__(self, network: Network, config: DictConfig, device: str) -> None:
        super().__init__()
        if config.trainer.get("sync_batchnorm"):  # Lightning's own would drop timm's activations.
            network = convert_sync_batchnorm(network)
        self.network = network.train()
        if device != "mps" and config.model.name != "custom":
            network.to(memory_format=torch.channels_last)
        self.config = config
        self.loss = instantiate(config.loss, _convert_="all")
        self.history: list[dict[str, float]] = []
        self._to_compile = config.trainer.compile
        self._losses: list[Tensor] = []
        self._dices: list[Tensor] = []

    def _groups(self) -> dict[tuple[bool, bool], list[nn.Parameter]]:
        """The weights, by whether they are the encoder's and whether they decay."""
        groups: dict[tuple[bool, bool], list[nn.Parameter]] = {}
        for name, weight in self.network.named_parameters():
            if weight.requires_grad:
                groups.setdefault((name.startswith("encoder."), weight.dim() > 1), []).append(
                    weight
                )
        return groups

    def configure_optimizers(self) -> Any:
        settings = self.config.optimiser
        # Lightning cannot clip the gradients of a fused optimiser in mixed precision.
        unfused = (
            {"fused": False}
            if self.trainer.gradient_clip_val and "fused" in settings.algorithm
            else {}
        )
        optimiser = instantiate(settings.algorithm, _partial_=True, _convert_="all", **unfused)(
            {
                "params": weights,
                "lr": settings.algorithm.lr * (settings.encoder_lr_share if in_encoder else 1),
                "weight_decay": settings.algorithm.weight_decay if decays else 0,
            }
            for (in_encoder, decays), weights in self._groups().items()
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
        if self.device.type == "cpu":
            speed_up_depthwise(self.network)
        self._norms = [m for m in self.network.modules() if isinstance(m, NORMS)]
        self._train_mode()

    def _train_mode(self) -> None:
        self.network.train()
        for norm in self._norms:
            norm.train(not self.config.optimiser.freeze_statistics)

    def training_step(self, batch: Sample, index: int) -> Tensor:
        # Seeded at every step, so that a resumed run draws what the unbroken one would have.
        torch.manual_seed(hash((self.config.seed, self.current_epoch, index, self.global_rank)))
        for norm in self._norms:
            # A plain mean at first, or a short run would end with its initial statistics.
            norm.momentum = max(0.1, 1 / (self.global_step + 1))
        if self.global_step >= 10 and self._to_compile:  # From here on the momentum is constant.
            self._to_compile = False
            self.network.compile()
        self._correct(batch)
        loss = self.loss(self.network(batch.images, batch.hints), batch.targets, batch.taught)
        self._losses.append(loss.detach())
        self.log("loss", loss)
        return loss

    @torch.no_grad()
    def _correct(self, batch: Sample) -> None:
        """Give the first samples the click with which a person would correct their outline."""
        count = round(self.config.augmentation.correction_share * len(batch.images))
        if not count:
            return
        self.network.eval()
        masks = self.network(batch.images[:count], batch.hints[:count]).logits > 0
        torch.clear_autocast_cache()  # Or weights cast without a gradient would be reused.
        self._train_mode()
        references = batch.targets[:count] > 0.5
        for i, pair in enumerate(zip(masks.cpu().numpy(), references.cpu().numpy(), strict=True)):
            if click := next_click(pair[0][0], pair[1][0]):
                planes = torch.from_numpy(Prompt(clicks=(click,)).planes(self.network.size))
                batch.hints[i, 1:] = batch.hints[i, 1:].maximum(planes[1:].to(self.device))
                batch.taught[i] = batch.targets[i]

    def on_train_batch_end(self, outputs: Any, batch: Sample, index: int) -> None:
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
        masks, targets = self.network(batch.images, batch.hints).logits > 0, batch.targets > 0.5
        both, total = (
            (masks & targets).sum((1, 2, 3)),
            masks.sum((1, 2, 3)) + targets.sum((1, 2, 3)),
        )
        self._dices.append(torch.where(total > 0, 2 * both / total, 1))

    def on_validation_epoch_end(self) -> None:
        dice = torch.cat(self._dices).mean().item()
        self.log("val_dice", dice)
        self.history.append(
            {"epoch": self.current_epoch + 1, "loss": self._mean_loss(), "val_dice": dice}
        )
        self._losses, self._dices = [], []

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["history"] = self.history

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history = checkpoint["history"]
        if "averaging_state" not in checkpoint:
            upgrade_checkpoint(
                checkpoint, self, [w for group in self._groups().values() for w in group]
            )
