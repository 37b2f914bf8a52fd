"""Drawn files of the kinds that users really have."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import dice, program, run, save, save_dicom, table
from PIL import Image

from lesionseg import LesionsegError
from lesionseg.datasets.drawn import draw_lesion
from lesionseg.images.mask_reading import read_mask
from lesionseg.images.photos import read_photo

INPUTS = Path(__file__).with_name("stored") / "inputs"
AS_CLEAN = ["camera.HIF", "browser.avif", "archive.IMA", "no_extension", "no_preamble.dcm"]
AS_CLEAN += ["broken_profile.jpg", "12_bits_in_16.png", "p3_by_nclx.heic", "sex_u.dcm"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    out = tmp_path_factory.mktemp("inputs")
    assert run("predict", INPUTS / "photos", "--out", out, "--dicom") == 1
    assert len(table(out)) == len(list((INPUTS / "photos").iterdir()))
    return out


@pytest.mark.parametrize("name", AS_CLEAN)
def test_a_photo_is_outlined_as_the_clean_one(results, name):
    rows = table(results)
    assert dice(*(read_mask(results / rows[n]["mask"]) for n in (name, "clean.png"))) > 0.97
    assert (results / "dicom" / f"{Path(name).stem}_seg.dcm").exists()


def test_colours_given_by_codes_are_converted(results):
    rows = table(results)
    ours, clean = (
        bytes.fromhex(rows[n]["lesion_colour"][1:]) for n in ("p3_by_nclx.heic", "clean.png")
    )
    assert np.abs(np.subtract(list(ours), list(clean))).max() <= 2


def test_the_other_photos_get_their_own_results(results):
    rows = table(results)
    for name, words in (
        ("spacing_placeholder.dcm", "placeholder"),
        ("spacing_of_sensor.dcm", "sensor"),
    ):
        assert (bool(rows[name]["area_px"]), rows[name]["area_mm2"]) == (True, "")
        assert words in rows[name]["reason"]
    assert (rows["broke_off_mpo.jpg"]["status"], rows["broke_off_mpo.jpg"]["mask"]) == ("error", "")
    assert "truncated" in rows["broke_off_mpo.jpg"]["reason"]
    assert rows["plain_mole.png"]["area_px"]


@pytest.mark.parametrize(
    ("name", "least"), [("no_palette.png", 1), ("array.npy", 1), ("void_border.png", 0.9)]
)
def test_a_mask_is_read_as_the_clean_one(name, least):
    assert (
        dice(read_mask(INPUTS / "masks" / name), read_mask(INPUTS / "masks" / "clean.png")) >= least
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("zero_one.jpg", "saved as JPEG"),
        ("outline_only.png", "no fill"),
        ("painted_on_photo.png", "painted"),
    ],
)
def test_what_is_no_mask_is_refused_with_the_cause(name, cause):
    with pytest.raises(LesionsegError, match=cause):
        read_mask(INPUTS / "masks" / name)


def test_a_lesion_cut_out_of_its_photo_is_no_mask(tmp_path):
    image, mask = draw_lesion(0)
    with pytest.raises(LesionsegError, match="is a photo"):
        read_mask(save(tmp_path / "m.png", image * mask[..., None]))


def test_pascal_vocs_void_colour_is_shared_out(tmp_path):
    indices = np.asarray(Image.open(INPUTS / "masks" / "void_border.png"))
    colours = np.zeros((256, 3), np.uint8)
    colours[1], colours[255] = (128, 0, 0), (224, 224, 192)
    mask = read_mask(save(tmp_path / "m.png", colours[indices]))
    assert np.array_equal(mask, read_mask(INPUTS / "masks" / "void_border.png"))


def test_dicom_in_lossless_jpeg_is_read(tmp_path):
    image = draw_lesion(0)[0]
    subprocess.run(
        [program("dcmcjpeg"), save_dicom(tmp_path / "a.dcm", image), tmp_path / "b.dcm"], check=True
    )
    assert np.array_equal(read_photo(tmp_path / "b.dcm").image, image)


def test_nothing_in_a_folder_is_passed_over_in_silence(photos, out, capsys):
    for folder in ("Labels", "trial"):
        (photos / folder).mkdir()
        shutil.copy(photos / "a.jpg", photos / folder)
    (photos / "trial" / "train.log").write_text("notes")
    (photos / "raw.NEF").write_bytes(b"II*\0")
    save(photos / "masks" / "a.png", draw_lesion(0)[1])
    assert run("predict", photos, "--out", out) == 0
    assert set(table(out)) == {"a.jpg", "b.jpg", "c.jpg", "Labels/a.jpg", "trial/a.jpg"}
    named = capsys.readouterr().err
    assert all(name in named for name in ("raw.NEF", "masks/ (masks)", "trial/train.log"))
