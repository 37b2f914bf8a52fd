"""The one model object behind Python, the command line, evaluation and review."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
import PIL.Image

from lesionseg.errors import LesionsegError
from lesionseg.files import file_hash
from lesionseg.geometry import Array, Box, Image, Size, resize, size_of
from lesionseg.images.finding import InMemory
from lesionseg.images.photos import Photo, from_array, from_pillow, read_photo
from lesionseg.inference.areas import BARELY, CERTAIN, only
from lesionseg.inference.model_file import BUILTIN, ModelInfo, Thresholds, find_models
from lesionseg.inference.models import Normalisation, open_models
from lesionseg.inference.result import Result
from lesionseg.inference.search import Outline, search
from lesionseg.inference.status import Signs, judge, signs_of
from lesionseg.inference.views import Look, Viewer
from lesionseg.parallel import map_on_cores, usable_cores
from lesionseg.prompt import Prompt, checked_prompt
from lesionseg.region import split_regions
from lesionseg.scale import Scale, ScaleSource

PhotoLike = str | os.PathLike[str] | bytes | BinaryIO | PIL.Image.Image | Image | Photo
ModelLike = str | os.PathLike[str]


class Segmenter:
    """Outlines lesions with `model`: a run folder, its `model.onnx`, or `builtin`.

    A folder of runs, or a list of models, is an ensemble. One object may be shared by threads, and
    can be pickled for processes that see the same files. Give it `threads=1` when each core has a
    photo of its own. `normalisation`, as (mean, std), lets it run a plain ONNX file from elsewhere.
    """

    def __init__(
        self,
        model: ModelLike | Sequence[ModelLike] = BUILTIN,
        threads: int | None = None,
        normalisation: tuple[Sequence[float], Sequence[float]] | None = None,
    ) -> None:
        models = [model] if isinstance(model, str | os.PathLike) else model
        self.paths = tuple(path.absolute() for each in models for path in find_models(each))
        """The file of each member."""
        if not self.paths:
            raise LesionsegError("An ensemble needs at least one model.")
        self._settings = threads, normalisation and Normalisation(*map(tuple, normalisation))
        # Its many small operations would leave more threads than four waiting.
        self._model = open_models(self.paths, threads or min(usable_cores(), 4), self._settings[1])

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickled, (
            (BUILTIN,) if self.is_builtin else self.paths,
            self.hash,
            *self._settings,
        )

    @property
    def path(self) -> Path:
        """The model's file, or that of an ensemble's first member."""
        return self.paths[0]

    @property
    def info(self) -> ModelInfo:
        """What the model says of itself: its network, its training data and its thresholds."""
        return self._model.info

    @property
    def is_builtin(self) -> bool:
        """Whether this is the model that comes with lesionseg."""
        return list(self.paths) == find_models(BUILTIN)

    @cached_property
    def hash(self) -> str:
        """The SHA-256 of the model's file, or of those of an ensemble's members."""
        return hash_of(self.paths)

    @cached_property
    def on_one_thread(self) -> "Segmenter":
        """The same model, for a caller that gives each core a photo of its own."""
        threads, normalisation = self._settings
        return self if threads == 1 else Segmenter(self.paths, 1, normalisation)

    def segment_all(
        self, photos: Iterable[PhotoLike], return_errors: bool = False
    ) -> Iterator[Any]:
        """The `Result` of each photo in their order, worked out on all cores.

        Only a few photos are taken ahead, so `photos` may be endless. With `return_errors`, a photo
        that cannot be read gives its `LesionsegError` in place of a result, and the rest go on.
        """
        segmenter = self.on_one_thread

        def work(photo: PhotoLike) -> Result | LesionsegError:
            try:
                return segmenter.segment(photo)
            except LesionsegError as error:
                if return_errors:
                    return error
                raise

        # A file is read at once, since whoever gives it may close it when asked for the next.
        return map_on_cores(work, map(_in_memory, photos))

    def segment(
        self,
        photo: PhotoLike,
        box: Sequence[float] | None = None,
        mm_per_pixel: float | None = None,
        clicks: Iterable[Sequence[float]] = (),
    ) -> Result:
        """Outline every lesion in `photo`, or the one that a box or a click picks.

        `photo` is a path, the bytes of a file, an open file, a PIL image or an (H, W, 3) uint8 RGB
        array. `box` is (x0, y0, x1, y1) round a lesion. A click is (x, y) on it, or (x, y, False)
        on a spot that is not lesion. Both are in the pixels of the upright photo. Input that cannot
        be used raises `LesionsegError`.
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
                verdict = judge(outline, signs, novelty, thresholds)
                found += [(part, *verdict) for part in regions]
        probability = partial(_probability, self.widest, self.outlines, self.photo.size)
        return Result(found, self.photo, scale, probability)


def _probability(widest: Look, outlines: list[Outline], size: Size) -> Array:
    layers = [(o.look, only(o.look.logits + o.lift, o.area) - o.lift) for o in outlines]
    if outlines[0].look.window != widest.window:
        layers.insert(0, (widest, np.minimum(widest.logits, -BARELY)))
    logits = np.full(size[::-1], -CERTAIN, np.float32)
    for index, (look, layer) in enumerate(layers):
        part = logits[look.window.slices]
        np.copyto(part, resize(layer, size_of(part)), where=part < 0 if index else True)
    # In place, since each copy of a large photo's map takes as long as the network.
    cv2.exp(np.negative(logits, out=logits), logits)
    return np.reciprocal(np.add(logits, 1, out=logits), out=logits)


def hash_of(paths: Sequence[Path]) -> str:
    hashes = sorted(map(file_hash, paths))
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()


@lru_cache(4)
def _unpickled(
    models: tuple[ModelLike, ...],
    expected: str,
    threads: int | None,
    normalisation: Normalisation | None,
) -> Segmenter:
    """Opened once in each process, however many tasks carry it."""
    segmenter = Segmenter(models, threads, normalisation)
    if segmenter.hash != expected:
        raise LesionsegError(f"{segmenter.path} is not the model that it was in the other process.")
    return segmenter


def _in_memory(photo: PhotoLike) -> PhotoLike:
    return photo.read() if hasattr(photo, "read") else photo


def _to_photo(given: PhotoLike) -> Photo:
    match photo := _in_memory(given):
        case Photo():
            return photo
        case np.ndarray():
            return from_array(photo)
        case PIL.Image.Image():
            return from_pillow(photo)
        case bytes() | bytearray() | memoryview():
            return read_photo(InMemory(bytes(photo)))
        case str() | os.PathLike():
            return read_photo(Path(photo))
    raise LesionsegError(f"A photo cannot be read from a {type(photo).__name__}.")
