"""Showing the network a photo: whole, cropped or in tiles."""

from dataclasses import dataclass

import numpy as np

from lesionseg.field import without_border
from lesionseg.geometry import Box, Image, Logits, Size, box_plane, resize, size_of
from lesionseg.images.photos import Photo
from lesionseg.inference.areas import CERTAIN, obeying
from lesionseg.inference.models import Runner
from lesionseg.prompt import Prompt

BOX_SLACK = 0.1
"""The share of a box by which an outline may pass each of its sides."""
COARSEST = 0.6
"""A crop with fewer pixels than this share of the network's is read again in more detail."""


@dataclass(frozen=True, eq=False)
class Look:
    """What the network made of one window of the photo."""

    window: Box
    """In whole pixels of the full-size photo."""
    logits: Logits
    novelty: float
    """Distance from the training photos. Theirs is about 1."""

    def to_photo(self, box: Box) -> Box:
        """From the pixels of `logits`."""
        return box.scaled(size_of(self.logits), self.window.size).moved(*self.window[:2])


class Viewer:
    def __init__(self, model: Runner, photo: Photo) -> None:
        self.model, self.photo, self.side = model, photo, model.info.size
        self._image = photo.image
        self.frame = without_border(photo.image).scaled(size_of(photo.image), photo.size).rounded()

    def look(self, window: Box, prompt: Prompt, turned: bool = False) -> Look:
        """`turned` shows the network the window upside down, for a second opinion."""
        image, window = self._crop(window)
        prompt = prompt.seen_in(window, (self.side, self.side))
        hints, step = prompt.planes(self.side), -1 if turned else 1
        logits, novelty = self.model.run(image[::step, ::step], hints[:, ::step, ::step])
        logits = logits[::step, ::step]
        if prompt.box:
            logits = np.minimum(logits, CERTAIN * box_plane(prompt.box.grown(BOX_SLACK), self.side))
        return Look(window, obeying(logits, prompt.clicks), novelty)

    def round(self, box: Box, zoom: float) -> Box:
        """A square of `zoom` times the box's span, moved and cut to lie inside the frame."""
        frame = self.frame.joined(box).clipped(self.photo.size)
        square = box.square(max(zoom * box.span, 16))
        x = max(frame.x0 - square.x0, 0) + min(frame.x1 - square.x1, 0)
        y = max(frame.y0 - square.y0, 0) + min(frame.y1 - square.y1, 0)
        return square.moved(x, y).overlap(frame) or frame

    def tiles(self) -> list[Box]:
        """Overlapping squares that cover the frame, each 0.45 of its longer side."""
        (width, height), side = self.frame.size, 0.45 * self.frame.span
        across, down = (
            np.linspace(0, max(n - side, 0), int(np.ceil(max(n - side, 0) / (0.8 * side))) + 1)
            for n in (width, height)
        )
        tile = Box(0, 0, min(side, width), min(side, height)).moved(*self.frame[:2])
        return [tile.moved(x, y) for y in down.tolist() for x in across.tolist()]

    def _crop(self, window: Box) -> tuple[Image, Box]:
        """The network's square, and the window of whole pixels that it really shows."""
        size: Size = self.photo.size
        pixels = window.scaled(size, size_of(self._image)).span
        if pixels < COARSEST * self.side and size_of(self._image) != size:
            self._image = self.photo.detailed(round(self.side * max(size) / window.span))
        shown = size_of(self._image)
        cut = window.scaled(size, shown).rounded().clipped(shown)
        image = resize(self._image[cut.slices], (self.side, self.side))
        return image, cut.scaled(shown, size).rounded()
