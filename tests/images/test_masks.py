import cv2
import numpy as np
import pytest
from helpers import dice, save
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lesionseg import LesionsegError
from lesionseg.datasets.drawn import draw_lesion
from lesionseg.images.mask_reading import read_mask
from lesionseg.images.masks import decode_mask, encode_mask
from lesionseg.region import Region


def painted(inside, outside, dtype=np.uint8):
    def paint(mask):
        where = mask[..., None] if np.ndim(inside) else mask
        return Image.fromarray(np.where(where, inside, outside).astype(dtype))

    return paint


def white_first_palette(mask):
    picture = Image.fromarray((~mask).astype(np.uint8))
    picture.putpalette([255, 255, 255, 0, 0, 0])
    return picture


def grey_edge(mask):
    soft = cv2.blur(mask * np.uint8(255), (3, 3))
    return Image.fromarray(np.where(mask, soft.clip(140), soft.clip(0, 120)))


ENCODINGS = {
    "0/255": painted(255, 0),
    "0/1": painted(1, 0),
    "1-bit": Image.fromarray,
    "16-bit": painted(65535, 0, np.uint16),
    "rgb": painted((255, 255, 255), (0, 0, 0)),
    "dark colour": painted((0, 0, 40), (0, 0, 0)),
    "opaque rgba": painted((255, 0, 0, 255), (0, 0, 0, 255)),
    "white layer": painted((255, 255, 255, 255), (255, 255, 255, 0)),
    "black layer": painted((0, 0, 0, 255), (0, 0, 0, 0)),
    "palette": white_first_palette,
    "grey edge": grey_edge,
}


@pytest.mark.parametrize("encoding", ENCODINGS)
@given(seed=st.integers(0, 10**6), width=st.integers(40, 90), empty=st.booleans())
def test_every_encoding_reads_as_the_clean_mask(encoding, tmp_path_factory, seed, width, empty):
    mask = draw_lesion(seed, (width, 48))[1] & (not empty)
    path = tmp_path_factory.getbasetemp() / "mask.png"
    ENCODINGS[encoding](mask).save(path)
    assert np.array_equal(read_mask(path), mask)


def test_a_jpeg_mask_reads_as_nearly_the_clean_one(tmp_path):
    mask = draw_lesion(0)[1]
    assert dice(read_mask(save(tmp_path / "m.jpg", mask * np.uint8(255), quality=60)), mask) > 0.998


def test_the_lesion_is_above_128_as_for_the_isic_scorer(tmp_path):
    path = save(tmp_path / "m.png", np.array([[0, 128, 129, 255]], np.uint8))
    assert read_mask(path).tolist() == [[False, False, True, True]]


@pytest.mark.parametrize("classes", [(1, 2), (128, 255), ((255, 0, 0), (0, 255, 0)), (1, 255)])
def test_several_classes_are_refused(classes, tmp_path):
    pixels = np.zeros((60, 60, *np.shape(classes[0])), np.uint8)
    pixels[5:25, 5:25], pixels[30:50, 30:50] = classes
    with pytest.raises(LesionsegError, match=r"m\.png has several classes"):
        read_mask(save(tmp_path / "m.png", pixels))


def test_masks_are_written_as_8_bit_grey(tmp_path):
    mask = draw_lesion(0)[1]
    png = encode_mask([Region(0, 0, mask)], mask.shape[::-1])
    (tmp_path / "m.png").write_bytes(png)
    with Image.open(tmp_path / "m.png") as picture:
        assert (picture.mode, np.unique(picture).tolist()) == ("L", [0, 255])
    assert np.array_equal(decode_mask(png), mask)
