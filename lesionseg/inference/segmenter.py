"""The one model object behind Python, the command line, evaluation and review."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import PIL.Image

from lesionseg.errors import LesionsegError
from lesionseg.files import file_hash
from lesionseg.geometry import (
    Box,
    Image,
    Logits,
    Mask,
    Size,
    box_plane,
    resize,
    size_of,
    size_text,
    to_photo_size,
)
from lesionseg.images.photos import Photo, from_array, from_pillow, read_photo
from lesionseg.inference.model_file import BUILTIN, find_model, open_model
from lesionseg.inference.regions import sharpness, tidy
from lesionseg.inference.status import Evidence, judge
from lesionseg.measure import Measurements, Scale, measure, scale_for
from lesionseg.parallel import usable_cores

SECOND_LOOK = 0.5
"""A first outline with less confidence than this is averaged with that of the turned photo."""
CLOSE_UP = 3
"""With a box, the network sees at most this many times the box's longer side."""
BOX_SLACK = 0.1
"""The share of a box by which an outline may pass each of its sides."""
CERTAIN = 30
"""A logit beyond any that a network gives."""


@dataclass(frozen=True, eq=False)
class Result:
    mask: Mask = field(repr=False)
    """(H, W) bool, the size of the upright photo. Empty for `no_lesion`."""
    status: str
    """`ok`, `review` or `no_lesion`."""
    reason: str
    confidence: float
    """From 0 to 1: how sure the model is of the border. It says nothing about the lesion."""
    scale: Scale | None
    photo: Photo = field(repr=False)

    @cached_property
    def measurements(self) -> Measurements | None:
        """Of the largest outlined area, or None without one."""
        return measure(self.mask, self.photo.image, self.scale)


class Segmenter:
    """Outlines lesions with `model`: a run folder, its `model.onnx`, or `builtin`.

    One object may be shared by threads. Give it `threads=1` when each core has a photo of its own.
    """

    def __init__(self, model: str | os.PathLike[str] = BUILTIN, threads: int | None = None) -> None:
        self.path = find_model(model if isinstance(model, str) else Path(model))
        # Its many small operations would leave more threads than four waiting.
        self._session, self.info = open_model(self.path, threads or min(usable_cores(), 4))

    @cached_property
    def hash(self) -> str:
        """The SHA-256 of the model's file."""
        return file_hash(self.path)

    def segment(
        self,
        photo: str | os.PathLike[str] | PIL.Image.Image | Image | Photo,
        box: Sequence[float] | None = None,
        mm_per_pixel: float | None = None,
    ) -> Result:
        """`box` is (x0, y0, x1, y1) round the lesion, in the pixels of the upright photo."""
        if isinstance(photo, np.ndarray):
            photo = from_array(photo)
        elif isinstance(photo, PIL.Image.Image):
            photo = from_pillow(photo)
        elif not isinstance(photo, Photo):
            photo = read_photo(Path(photo))
        scale = scale_for(photo.spacing_mm, mm_per_pixel)
        evidence = self.examine(photo, None if box is None else _checked(box, photo.size))
        status, reason = judge(evidence, self.info.thresholds)
        if status == "no_lesion":
            return Result(np.zeros(photo.size[::-1], bool), status, reason, 0.0, scale, photo)
        mask = to_photo_size(evidence.logits, photo.size)
        return Result(mask, status, reason, evidence.confidence, scale, photo)

    def examine(self, photo: Photo, box: Box | None = None) -> Evidence:
        """Run the network, and apply none of the model's thresholds."""
        if box is None:
            return self._examine(photo.image, None)
        size = size_of(photo.image)
        box = box.scaled(photo.size, size)
        # A small box would span only a few of the network's pixels, so it gets a closer view.
        rows, columns = box.square(CLOSE_UP * box.span).slices
        crop = photo.image[rows, columns]
        evidence = self._examine(crop, box.moved(-columns.start, -rows.start))
        # A hint shifts the features too, so only a plain view tells how familiar the photo is.
        side = self.info.size
        _, novelty = self._run(resize(photo.image, (side, side)), box_plane(None, side))
        evidence = replace(evidence, novelty=novelty)
        if crop.shape == photo.image.shape:
            return evidence
        logits = np.full(size[::-1], -CERTAIN, np.float32)
        logits[rows, columns] = resize(evidence.logits, size_of(crop))
        return replace(evidence, logits=logits)

    def _examine(self, image: Image, box: Box | None) -> Evidence:
        side = self.info.size
        box = box and box.scaled(size_of(image), (side, side))
        image, hint = resize(image, (side, side)), box_plane(box, side)
        logits, novelty = self._run(image, hint)
        if sharpness(logits) < SECOND_LOOK:
            # One half turn scores as well on validation as all three flips.
            turned, _ = self._run(image[::-1, ::-1], hint[::-1, ::-1])
            logits = (logits + turned[::-1, ::-1]) / 2
        if box:
            logits = np.minimum(logits, CERTAIN * box_plane(box.grown(BOX_SLACK), side))
        peak = float(logits.max())
        # Lifted if need be, so that even the faintest lesion has an outline to review.
        tidied, lesions = tidy(logits - min(peak - 1, 0), single=box is not None)
        return Evidence(tidied, lesions, peak, sharpness(logits), novelty, box is not None)

    def _run(self, image: Image, hint: Logits) -> tuple[Logits, float]:
        inputs = {"images": image.transpose(2, 0, 1)[None], "hints": hint[None, None]}
        logits, novelty = self._session.run(None, inputs)
        return logits[0, 0], float(novelty[0])


def _checked(corners: Sequence[float], size: Size) -> Box:
    if len(corners) == 4 and all(map(math.isfinite, corners)):
        box = Box(*map(float, corners)).clipped(size)
        if box.x1 - box.x0 >= 1 and box.y1 - box.y0 >= 1:
            return box
    raise LesionsegError(
        f"The box {tuple(corners)} is not X0,Y0,X1,Y1 with X0 < X1 and Y0 < Y1 inside the "
        f"{size_text(size)} upright photo."
    )
