"""The box and the clicks that a person who knew the reference mask would give."""

import zlib

import numpy as np

from lesionseg.geometry import Mask, bounding_box, fit_within, resize_mask
from lesionseg.images.photos import Photo
from lesionseg.inference.segmenter import Segmenter
from lesionseg.prompt import Click, Prompt, next_click

CLICK_GRID = 1024
"""Clicks are placed on masks reduced to at most this many pixels a side."""


def simulated_prompt(
    segmenter: Segmenter,
    photo: Photo,
    reference: Mask,
    name: str,
    box_error: float | None,
    clicks: int,
) -> Prompt:
    """The box has each side off by up to `box_error`, drawn with `name` as the seed.

    Each click is deepest in what is then wrong, so the first is at the lesion's deepest point.
    """
    prompt = Prompt()
    if box_error is not None and (box := bounding_box(reference)):
        rng = np.random.default_rng(zlib.crc32(ascii(name).encode()))
        prompt = Prompt(box.jittered(box_error, rng).clipped(photo.size))
    grid = fit_within(photo.size, CLICK_GRID)
    x, y = np.divide(photo.size, grid).tolist()
    for _ in range(clicks):
        mask = np.zeros(grid[::-1], bool)
        if prompt:
            mask = resize_mask(
                segmenter.segment(photo, prompt.box, clicks=prompt.clicks).mask, grid
            )
        if click := next_click(mask, resize_mask(reference, grid)):
            added = Click(click.x * x, click.y * y, click.inside)
            prompt = Prompt(prompt.box, (*prompt.clicks, added))
    return prompt
