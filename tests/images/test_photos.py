import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from helpers import dice, save, save_dicom
from PIL import Image, ImageCms

from lesionseg import LesionsegError
from lesionseg.datasets.drawn import draw_lesion
from lesionseg.images.finding import find_pictures
from lesionseg.images.photos import read_photo
from lesionseg.scale import Scale, ScaleSource

IMAGE, _ = draw_lesion(3, (1403, 1001))


def swapped_profile():
    """sRGB with its red and blue primaries exchanged."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"_XYZ").replace(b"bXYZ", b"rXYZ").replace(b"_XYZ", b"bXYZ")
    return swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))


def deep(extension):
    bgr = IMAGE[..., ::-1].astype(np.uint16) * 257
    return lambda path: path.write_bytes(cv2.imencode(extension, bgr)[1])


SAVERS = {
    "progressive.jpg": lambda p: save(p, IMAGE, progressive=True, quality=95),
    "cmyk.jpg": lambda p: Image.fromarray(IMAGE).convert("CMYK").save(p, quality=95),
    "alpha.png": lambda p: Image.fromarray(IMAGE).convert("RGBA").save(p),
    "palette.png": lambda p: Image.fromarray(IMAGE).quantize().save(p),
    "deep.png": deep(".png"),
    "deep.tif": deep(".tif"),
    "profile.png": lambda p: save(p, IMAGE[..., ::-1].copy(), icc_profile=swapped_profile()),
    "plain.BMP": lambda p: save(p, IMAGE),
    "plain.webp": lambda p: save(p, IMAGE, quality=95),
    "plain.heic": lambda p: pillow_heif.from_pillow(Image.fromarray(IMAGE)).save(p, quality=80),
    "really-png.jpg": lambda p: save(p, IMAGE, format="PNG"),
    "IM0001": lambda p: save_dicom(p, IMAGE),
    "turned.tif": lambda p: save(p, IMAGE, 6),
    "turned.png": lambda p: save(p, IMAGE, 8),
    **{f"{n}.jpg": lambda p, n=n: save(p, IMAGE, n, quality=95) for n in range(1, 9)},
}


@pytest.mark.parametrize("name", SAVERS)
def test_one_picture_gives_one_mask_however_it_was_saved(name, tmp_path, segmenter):
    SAVERS[name](tmp_path / name)
    (found,) = find_pictures(tmp_path)
    result, clean = segmenter.segment(found), segmenter.segment(IMAGE)
    assert result.mask.shape == IMAGE.shape[:2]
    assert np.abs(result.photo.image.astype(int) - clean.photo.image).mean() < 3
    assert clean.mask.any()
    assert dice(result.mask, clean.mask) > 0.985


def test_official_isic_photos_are_not_turned(tmp_path):
    path = save(tmp_path / "ISIC2018_Task1-2_Test_Input" / "ISIC_0000001.jpg", IMAGE, 6)
    assert read_photo(path).size == (1001, 1403)


@pytest.mark.parametrize("name", ["1.jpg", "progressive.jpg", "alpha.png", "plain.webp", "IM0001"])
def test_a_truncated_file_is_refused_by_name(name, tmp_path):
    path = tmp_path / name
    SAVERS[name](path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(LesionsegError, match=f"^{name} "):
        read_photo(path)


def test_a_jpeg_whose_copy_broke_off_into_zeros_is_refused(tmp_path):
    path = save(tmp_path / "a.jpg", IMAGE, quality=100)
    whole = path.read_bytes()
    path.write_bytes(whole + bytes(5000))
    assert read_photo(path).size == (1403, 1001)
    path.write_bytes(whole[: len(whole) // 2].ljust(4 * len(whole), b"\0"))
    with pytest.raises(LesionsegError, match="truncated"):
        read_photo(path)


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_a_huge_picture_is_refused_from_its_header(side, tmp_path):
    png = bytearray(save(tmp_path / "a.png", IMAGE[:8, :8]).read_bytes())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    with pytest.raises(LesionsegError, match="limit of 150 megapixels"):
        read_photo(tmp_path / "a.png")


def test_dicom_spacing_is_rows_first(tmp_path):
    path = save_dicom(tmp_path / "a.dcm", IMAGE, PixelSpacing=[0.02, 0.01])
    assert read_photo(path).spacing.scale == Scale(0.01, 0.02, ScaleSource.DICOM)


def test_litter_and_looping_links_are_passed_over(tmp_path):
    for name in ("a.JPG", "._a.jpg", "Thumbs.db", "__MACOSX/a.jpg", "sub/b.png", "notes"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    assert [path.name for path in find_pictures(tmp_path)] == ["a.JPG", "b.png"]


def test_every_real_format_is_read(real):
    photos = {path.name: read_photo(path) for path in find_pictures(real("formats"))}
    assert len(photos) == 20
    upright = photos["Portrait_1.jpg"].image.astype(int)
    for n in range(2, 9):
        assert np.abs(photos[f"Portrait_{n}.jpg"].image - upright).mean() < 5
