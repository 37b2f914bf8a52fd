import cv2
import numpy as np
import pytest
from helpers import dice
from hypothesis import given
from hypothesis import strategies as st

from lesionseg.geometry import Box, bounding_box, box_plane, resize, to_grey
from lesionseg.region import Region, paint

shares = st.floats(0.35, 0.65)


def to_photo_size(logits, size):
    return paint(filter(None, [Region.of_logits(logits, Box(0, 0, *size))]), size)


@given(st.integers(120, 1500), st.integers(120, 1500), shares, shares)
def test_a_mask_comes_back_from_the_network_size_in_its_place(width, height, x, y):
    canvas = np.zeros((height, width), np.uint8)
    centre, axes = (int(x * width), int(y * height)), (width // 4, height // 5)
    mask = cv2.ellipse(canvas, centre, axes, 0, 0, 360, 1, -1) > 0
    logits = resize(to_grey(mask), (160, 160)).astype(np.float32) - 127.5
    back = to_photo_size(logits, (width, height))
    assert dice(back, mask) > 0.99
    assert np.argwhere(back).mean(0) == pytest.approx(np.argwhere(mask).mean(0), abs=0.3)


@given(st.integers(700, 2500), st.integers(700, 2500), st.integers(0, 1000), st.floats(0, 3))
def test_the_quick_resize_of_logits_equals_the_plain_one(width, height, seed, level):
    logits = np.random.default_rng(seed).standard_normal((12, 16), np.float32) - np.float32(level)
    plain = resize(logits, (width, height))
    differs = to_photo_size(logits, (width, height)) != (plain > 0)
    assert (np.abs(plain[differs]) < 1e-4).all()


def test_a_bounding_box_lies_between_pixel_edges():
    mask = np.zeros((5, 6), bool)
    assert bounding_box(mask) is None
    mask[1:3, 2:5] = True
    assert bounding_box(mask) == (2, 1, 5, 3)


def test_the_box_plane_is_signed_and_zero_without_a_box():
    assert not box_plane(None, 4).any()
    assert box_plane(Box(1, 0, 2.5, 1), 4)[:2].tolist() == [[-1, 1, 0, -1], [-1, -1, -1, -1]]
