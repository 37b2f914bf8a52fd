"""Turning cached cases into the network's inputs and targets."""

import math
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

from lesionseg.datasets.cache import CachedCase
from lesionseg.geometry import Array, Box, Mask, bounding_box, resize
from lesionseg.prompt import Click, Prompt, depths
from lesionseg.training.augment.crops import Labelled, bare_skin, close_up, side_by_side
from lesionseg.training.augment.drift import drifted
from lesionseg.training.augment.wide import plain_spot, wide_view

VIEWS = ("bare", "close_up", "wide", "pair", "plain")


class Sample(NamedTuple):
    """One sample, or with a leading axis one batch."""

    images: Tensor
    """(3, H, W) uint8."""
    hints: Tensor
    """(HINT_PLANES, H, W)."""
    targets: Tensor
    """(1, H, W) from 0 to 1."""
    taught: Tensor
    """(1, H, W): the teachers' probability, or without teachers the targets again."""


def _labelled(case: CachedCase) -> Labelled:
    taught = case.coverage if case.taught is None else case.taught
    return Labelled(case.image, cv2.merge([case.coverage, taught]))


def _sample(photo: Labelled, prompt: Prompt) -> Sample:
    labels = torch.from_numpy(photo.labels.astype(np.float32) / 255).permute(2, 0, 1)
    return Sample(
        torch.from_numpy(np.ascontiguousarray(photo.image)).permute(2, 0, 1),
        torch.from_numpy(prompt.planes(len(photo.image))),
        labels[:1],
        # The teachers saw no prompt, so they cannot say what one asks for.
        labels[:1] if prompt else labels[1:],
    )


class SharedCases:
    """The pictures of many cases in one tensor, which torch hands to a worker without a copy."""

    def __init__(self, cases: Sequence[CachedCase]) -> None:
        self.cases = [case.case for case in cases]
        self.shapes = [(*case.coverage.shape, 5) for case in cases]
        self.starts = np.cumsum([0, *map(math.prod, self.shapes)])
        self.pixels = torch.empty(self.starts[-1], dtype=torch.uint8).share_memory_()
        for index, case in enumerate(cases):
            self._planes(index)[:] = np.dstack(_labelled(case))

    def __getitem__(self, index: int) -> CachedCase:
        planes = self._planes(index)
        image, coverage, taught = (planes[..., part].copy() for part in (slice(3), 3, 4))
        return CachedCase(self.cases[index], image, coverage, frozenset(), taught)

    def _planes(self, index: int) -> Array:
        return self.pixels.numpy()[self.starts[index] : self.starts[index + 1]].reshape(
            self.shapes[index]
        )


class PlainSamples(Dataset[Sample]):
    """The cases as prediction first sees them."""

    def __init__(self, cases: Sequence[CachedCase], side: int) -> None:
        self.cases, self.size = cases, (side, side)

    def __len__(self) -> int:
        return len(self.cases)

    def __getitem__(self, index: int) -> Sample:
        photo = Labelled(*(resize(part, self.size) for part in _labelled(self.cases[index])))
        return _sample(photo, Prompt())


class AugmentedSamples(Dataset[Sample]):
    """Indexed by (case, seed), so a sample is the same in any worker and after any restart."""

    def __init__(
        self, cases: Sequence[CachedCase], weights: Sequence[float], side: int, settings: DictConfig
    ) -> None:
        self.cases: Sequence[CachedCase] | SharedCases = cases
        self.side = side
        self.ends = np.cumsum(weights) / sum(weights)
        self.views = np.cumsum([settings[f"{view}_share"] for view in VIEWS])
        self.clean_share = settings.clean_share
        self.prompts = np.cumsum([settings.box_share, settings.click_share])
        self.box_error, self.prompt_drift = settings.box_error, settings.prompt_drift
        self.geometry = A.Compose(instantiate(settings.geometry, _convert_="all"), strict=True)
        self.appearance = A.Compose(instantiate(settings.appearance, _convert_="all"), strict=True)

    def __getstate__(self) -> dict[str, object]:
        """A worker that is spawned, not forked, gets the pictures in memory that all share."""
        if not isinstance(self.cases, SharedCases):
            self.cases = SharedCases(self.cases)
        return vars(self)

    def __getitem__(self, key: tuple[int, int]) -> Sample:
        index, seed = key
        rng = np.random.default_rng(seed)
        stream = random.Random(seed)
        self.geometry.set_random_state(rng, stream)
        self.appearance.set_random_state(rng, stream)

        clean = self.clean_share > 0 and rng.random() < self.clean_share
        photo = _labelled(self.cases[index])
        image, labels = photo if clean else self._view(photo, rng)
        moved = self.geometry(image=image, mask=labels)
        image, labels = (resize(moved[part], (self.side,) * 2) for part in ("image", "mask"))
        image = image if clean else self.appearance(image=image, mask=labels)["image"]
        photo = Labelled(image, labels)
        kind = self.prompts.searchsorted(rng.random())
        if kind == len(self.prompts) or photo.lesion is None:
            return _sample(photo, Prompt())
        if self.prompt_drift:
            labels = drifted(photo, self.prompt_drift, kind == 0, rng)
            photo = Labelled(photo.image, labels)
        _, regions, stats, _ = cv2.connectedComponentsWithStats(
            (labels[..., 0] > 127).view(np.uint8)
        )
        lesion = regions == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
        if kind == 1:
            return _sample(photo, Prompt(clicks=_clicks(lesion, regions == 0, rng)))
        # A box picks one lesion. Any other, such as a mirror image at the frame, is then skin.
        box = bounding_box(lesion) or Box(0, 0, self.side, self.side)
        chosen, window = np.zeros_like(labels), box.grown(0.01).slices
        chosen[window] = labels[window]
        return _sample(Labelled(photo.image, chosen), Prompt(box.jittered(self.box_error, rng)))

    def _view(self, photo: Labelled, rng: np.random.Generator) -> Labelled:
        def other() -> Labelled:
            return _labelled(self.cases[self.ends.searchsorted(rng.random())])

        match self.views.searchsorted(rng.random()):
            case 0:
                return bare_skin(photo, rng)
            case 1:
                return close_up(photo, rng)
            case 2:
                return wide_view(photo, other, self.side, rng)
            case 3:
                return side_by_side(photo, other())
            case 4:
                return plain_spot(photo, self.side, rng)
        return photo


def _clicks(lesion: Mask, skin: Mask, rng: np.random.Generator) -> tuple[Click, ...]:
    """One click well inside the lesion, and sometimes more on either side of its border."""

    def somewhere(odds: Array) -> Click:
        ends = odds.cumsum(dtype=float)
        y, x = divmod(int(ends.searchsorted(rng.random() * ends[-1])), len(odds))
        return Click(x + 0.5, y + 0.5, bool(lesion[y, x]))

    inside = depths(lesion)
    clicks = [somewhere((inside / inside.max()) ** rng.choice([3, 30, 30]))]
    if further := rng.choice([0, 0, 0, 0, 1, 2, 4]):
        away = cv2.distanceTransform((~lesion).view(np.uint8), cv2.DIST_L2, 3) * skin + inside
        near_border = (away > 0) & (away < 0.5 * inside.max() + 2)
        clicks += [somewhere(near_border) for _ in range(further)]
    return tuple(clicks)


class EpochSampler(Sampler[tuple[int, int]]):
    """One process's share of a shuffled epoch, filled up to whole batches.

    Each case comes up in proportion to its weight, as nearly as whole numbers allow.
    """

    def __init__(
        self, weights: Sequence[float], batch_size: int, seed: int, rank: int, processes: int
    ) -> None:
        self.weights, self.seed, self.rank, self.processes = weights, seed, rank, processes
        self.length = -(-len(weights) // (batch_size * processes)) * batch_size
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[tuple[int, int]]:
        rng = np.random.default_rng([self.seed, self.epoch])
        cases, count = rng.permutation(len(self.weights)), self.length * self.processes
        ends = np.take(self.weights, cases).cumsum()
        marks = (np.arange(count) + rng.random()) * ends[-1] / count
        order = rng.permutation(cases[ends.searchsorted(marks)])
        keys = list(zip(order.tolist(), rng.integers(2**62, size=len(order)).tolist(), strict=True))
        return iter(keys[self.rank :: self.processes])
