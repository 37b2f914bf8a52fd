"""The one model object behind Python, the command line, evaluation and review."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from lesionseg.files import file_hash
from lesionseg.geometry import Array, Box, Image, Size, resize
from lesionseg.images.photos import Photo, from_array, from_pillow, read_photo
from lesionseg.inference.areas import BARELY, CERTAIN, only
from lesionseg.inference.model_file import BUILTIN, Model, ModelInfo, Thresholds, find_model
from lesionseg.inference.result import Result
from lesionseg.inference.search import Outline, search
from lesionseg.inference.status import Signs, judge, signs_of
from lesionseg.inference.views import Look, Viewer
from lesionseg.parallel import usable_cores
from lesionseg.prompt import Prompt, checked_prompt
from lesionseg.region import split_regions
from lesionseg.scale import Scale, ScaleSource

PhotoLike = str | os.PathLike[str] | PIL.Image.Image | Image | Photo


class Segmenter:
    """Outlines lesions with `model`: a run folder, its `model.onnx`, or `builtin`.

    One object may be shared by threads. Give it `threads=1` when each core has a photo of its own.
    """

    def __init__(self, model: str | os.PathLike[str] = BUILTIN, threads: int | None = None) -> None:
        self.path = find_model(model if isinstance(model, str) else Path(model))
        # Its many small operations would leave more threads than four waiting.
        self._model = Model(self.path, threads or min(usable_cores(), 4))

    @property
    def info(self) -> ModelInfo:
        """What the model says of itself: its network, its training data and its thresholds."""
        return self._model.info

    @property
    def is_builtin(self) -> bool:
        """Whether this is the model that comes with lesionseg."""
        return self.path == find_model(BUILTIN)

    @cached_property
    def hash(self) -> str:
        """The SHA-256 of the model's file."""
        return file_hash(self.path)

    def segment(
        self,
        photo: PhotoLike,
        box: Sequence[float] | None = None,
        mm_per_pixel: float | None = None,
        clicks: Iterable[Sequence[float]] = (),
    ) -> Result:
        """Outline every lesion in `photo`, or the one that a box or a click picks.

        `photo` is a path, a PIL image or an (H, W, 3) uint8 RGB array. `box` is (x0, y0, x1, y1)
        round a lesion. A click is (x, y) on it, or (x, y, False) on a spot that is not lesion. Both
        are in the pixels of the upright photo. Input that cannot be used raises `LesionsegError`.
        """
        photo = _to_photo(photo)
        given = photo.spacing.scale_of(mm_per_pixel, ScaleSource.GIVEN)
        evidence = self.examine(photo, checked_prompt(box, clicks, photo.size))
        return evidence.judged(self.info.thresholds, given)

    def look(self, photo: Photo, window: Box) -> Look:
        """One pass of the network over a part of the photo."""
        return Viewer(self._model, photo).look(window, Prompt())

    def examine(self, photo: Photo, prompt: Prompt) -> "Evidence":
        """Run the network, and apply none of the model's thresholds."""
        viewer = Viewer(self._model, photo)
        outlines, widest = search(viewer, prompt)
        novelties = [outline.look.novelty for outline in outlines]
        if prompt:  # A hint shifts the features too, so only a plain view tells what is familiar.
            novelties = [viewer.look(outlines[0].look.window, Prompt()).novelty] * len(outlines)
        signs = [signs_of(outline, viewer.frame, prompt) for outline in outlines]
        return Evidence(photo, prompt, outlines, signs, novelties, widest)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the network made of one photo. The lists have an item for each outline."""

    photo: Photo
    prompt: Prompt
    outlines: list[Outline]
    signs: list[Signs]
    novelties: list[float]
    widest: Look

    @property
    def peak(self) -> float:
        return max(outline.peak for outline in self.outlines)

    def judged(self, thresholds: Thresholds, scale: Scale | None = None) -> Result:
        found = []
        if self.peak >= thresholds.no_lesion_peak or self.prompt.points_at_lesion:
            for outline, signs, novelty in zip(
                self.outlines, self.signs, self.novelties, strict=True
            ):
                regions = [region := outline.region()]
                if self.prompt.clicks:  # They may be on several lesions, or have cut one in two.
                    regions = split_regions(region.pixels, region.x, region.y)
                verdict = judge(signs, outline.peak, novelty, thresholds)
                found += [(part, *verdict) for part in regions]
        probability = partial(_probability, self.widest, self.outlines, self.photo.size)
        return Result(found, self.photo, scale, probability)


def _probability(widest: Look, outlines: list[Outline], size: Size) -> Array:
    logits = np.full(size[::-1], -CERTAIN, np.float32)
    layers = [(widest, np.minimum(widest.logits, -BARELY))]
    layers += [(o.look, only(o.look.logits + o.lift, o.area) - o.lift) for o in outlines]
    for look, layer in layers:
        part = logits[look.window.slices]
        np.copyto(part, resize(layer, (part.shape[1], part.shape[0])), where=part < 0)
    return 1 / (1 + cv2.exp(-logits))


def _to_photo(photo: PhotoLike) -> Photo:
    if isinstance(photo, np.ndarray):
        return from_array(photo)
    if isinstance(photo, PIL.Image.Image):
        return from_pillow(photo)
    return photo if isinstance(photo, Photo) else read_photo(Path(photo))
