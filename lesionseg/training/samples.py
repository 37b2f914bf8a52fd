"""Turning cached cases into the network's inputs and targets."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import albumentations as A
import cv2
import numpy as np
import torch
from hydra.utils import instantiate
from omegaconf import DictConfig
from torch import Tensor
from torch.utils.data import Dataset, Sampler

from lesionseg.datasets.cache import Reduced
from lesionseg.geometry import Array, Box, Image, box_plane, resize
from lesionseg.training.crops import bare_skin, close_up


class Sample(NamedTuple):
    """One sample, or with a leading axis one batch."""

    images: Tensor
    """(3, H, W) uint8."""
    hints: Tensor
    """(1, H, W) box plane."""
    targets: Tensor
    """(1, H, W) from 0 to 1."""


def _sample(image: Image, coverage: Array, box: Box | None) -> Sample:
    return Sample(
        torch.from_numpy(np.ascontiguousarray(image)).permute(2, 0, 1),
        torch.from_numpy(box_plane(box, len(image)))[None],
        torch.from_numpy(coverage.astype(np.float32) / 255)[None],
    )


class PlainSamples(Dataset[Sample]):
    """The cases as prediction sees them."""

    def __init__(self, cases: Sequence[Reduced], side: int) -> None:
        self.cases, self.size = cases, (side, side)

    def __len__(self) -> int:
        return len(self.cases)

    def __getitem__(self, index: int) -> Sample:
        case = self.cases[index]
        return _sample(resize(case.image, self.size), resize(case.coverage, self.size), None)


class AugmentedSamples(Dataset[Sample]):
    """Indexed by (case, seed), so a sample is the same in any worker and after any restart."""

    def __init__(self, cases: Sequence[Reduced], side: int, settings: DictConfig) -> None:
        self.cases, self.size = cases, (side, side)
        self.bare_share, self.close_up_share = settings.bare_share, settings.close_up_share
        self.box_share, self.box_error = settings.box_share, settings.box_error
        self.geometry = A.Compose(instantiate(settings.geometry, _convert_="all"), strict=True)
        self.appearance = A.Compose(instantiate(settings.appearance, _convert_="all"), strict=True)

    def __getitem__(self, key: tuple[int, int]) -> Sample:
        index, seed = key
        rng = np.random.default_rng(seed)
        stream = random.Random(seed)
        self.geometry.set_random_state(rng, stream)
        self.appearance.set_random_state(rng, stream)

        image, coverage = self.cases[index].image, self.cases[index].coverage
        kind = rng.random()
        if kind < self.bare_share + self.close_up_share:
            crop = bare_skin if kind < self.bare_share else close_up
            image, coverage = crop(image, coverage, rng) or (image, coverage)
        moved = self.geometry(image=image, mask=coverage)
        image, coverage = resize(moved["image"], self.size), resize(moved["mask"], self.size)
        image = self.appearance(image=image)["image"]
        if rng.random() >= self.box_share or coverage.max() < 128:
            return _sample(image, coverage, None)

        # A box picks one lesion. Any other, such as a mirror image at the frame, is then skin.
        _, _, stats, _ = cv2.connectedComponentsWithStats((coverage > 127).view(np.uint8))
        x, y, width, height, _ = max(stats[1:].tolist(), key=lambda row: row[cv2.CC_STAT_AREA])
        box = Box(x, y, x + width, y + height)
        chosen, window = np.zeros_like(coverage), box.grown(0.01).slices
        chosen[window] = coverage[window]
        return _sample(image, chosen, box.jittered(self.box_error, rng))


class EpochSampler(Sampler[tuple[int, int]]):
    """One process's share of a shuffled epoch, filled up to whole batches."""

    def __init__(self, cases: int, batch_size: int, seed: int, rank: int, processes: int) -> None:
        self.cases, self.seed, self.rank, self.processes = cases, seed, rank, processes
        self.length = -(-cases // (batch_size * processes)) * batch_size
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[tuple[int, int]]:
        rng = np.random.default_rng([self.seed, self.epoch])
        order = np.resize(rng.permutation(self.cases), self.length * self.processes)
        keys = list(zip(order.tolist(), rng.integers(2**62, size=len(order)).tolist(), strict=True))
        return iter(keys[self.rank :: self.processes])
