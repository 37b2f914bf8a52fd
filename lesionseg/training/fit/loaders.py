"""The batches of a run."""

import lightning as L
from omegaconf import DictConfig
from torch.utils.data import DataLoader, Dataset

from lesionseg.training.data import TrainingData
from lesionseg.training.fit.machine import loader_workers
from lesionseg.training.fit.samples import AugmentedSamples, EpochSampler, PlainSamples, Sample


class Loaders(L.LightningDataModule):
    trainer: L.Trainer

    def __init__(self, data: TrainingData, config: DictConfig) -> None:
        super().__init__()
        self.data, self.config = data, config

    def train_dataloader(self) -> DataLoader[Sample]:
        data, config = self.data, self.config
        share = (self.trainer.global_rank, self.trainer.world_size)
        sampler = EpochSampler(data.weights, config.trainer.batch_size, config.seed, *share)
        sampler.set_epoch(len(self.trainer.lightning_module.history))  # type: ignore[arg-type]
        samples = AugmentedSamples(data.train, data.weights, config.model.size, config.augmentation)
        return self._loader(samples, sampler)

    def val_dataloader(self) -> DataLoader[Sample]:
        # Every process sees every case: the set is small, and none is then counted twice.
        return self._loader(PlainSamples(self.data.val, self.config.model.size), None)

    def _loader(self, samples: Dataset[Sample], sampler: EpochSampler | None) -> DataLoader[Sample]:
        device = self.trainer.strategy.root_device
        workers = loader_workers(self.config.trainer.workers, device) if sampler else 0
        return DataLoader(
            samples,
            self.config.trainer.batch_size,
            sampler=sampler,
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=device.type == "cuda",
        )
