import errno
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from helpers import dice, kill_when, rows, run, save_lesion
from PIL import Image

from lesionseg.images.mask_reading import read_mask


def stamps(out):
    return {path.name: path.stat().st_mtime_ns for path in (out / "masks").iterdir()}


def test_every_input_gets_its_own_mask_and_row(photos, out):
    names = ["a.png", "A.bmp", "sub/a.jpg", "=1+1.jpg", "痣 [1],2.jpg"]
    drawn = {
        name: save_lesion(photos / name, 5 + n, (301 + n, 200)) for n, name in enumerate(names)
    }
    (photos / "cut.jpg").write_bytes((photos / "a.jpg").read_bytes()[:2000])
    assert run("predict", photos, photos / "b.jpg", "--out", out) == 1
    table = {row["image"].lstrip("'"): row for row in rows(out / "results.csv")}
    assert len(table) == 9
    assert table["=1+1.jpg"]["image"] == "'=1+1.jpg"
    assert (table["cut.jpg"]["status"], table["cut.jpg"]["mask"]) == ("error", "")
    assert "truncated" in table["cut.jpg"]["reason"]
    assert table["sub/a.jpg"]["mask"] == "masks/sub/a_segmentation.png"
    assert table["a.png"]["mask"] == "masks/a_png_segmentation.png"
    for name, mask in drawn.items():
        assert dice(read_mask(out / table[name]["mask"]), mask) > 0.8
    assert len([path for path in (out / "masks").rglob("*") if path.is_file()]) == 8


def test_a_name_that_is_not_unicode_is_outlined(photos, out):
    try:
        (photos / "a.jpg").rename(photos / os.fsdecode(b"caf\xe9.jpg"))
    except (OSError, UnicodeError):
        pytest.skip("This file system has no such names")
    assert run("predict", photos, "--out", out, "--pdf", "--dicom") == 0
    assert len(stamps(out)) == 3


def test_a_second_run_does_only_what_is_missing_or_changed(photos):
    out = photos / "results"
    assert run("predict", photos, "--out", out, "--masks-only") == 0
    assert {p.name for p in out.iterdir() if p.is_dir()} == {"masks"}
    before = stamps(out)
    save_lesion(photos / "b.jpg", 9)
    save_lesion(photos / "a.bmp", 8)
    assert run("predict", photos, "--out", out, "--masks-only") == 0
    changed = {name for name, stamp in stamps(out).items() if before.get(name) != stamp}
    assert changed == {"b_segmentation.png", "a_bmp_segmentation.png"}
    assert run("predict", photos, "--out", out, "--mm-per-pixel", 0.1) == 0
    assert len(list((out / "overlays").iterdir())) == len(rows(out / "results.csv")) == 4
    for row in rows(out / "results.csv"):
        assert float(row["area_mm2"]) == pytest.approx(int(row["area_px"]) / 100)


def test_another_model_outlines_again(photos, out, other_model):
    run("predict", photos, "--out", out)
    before = stamps(out)
    run("predict", photos, "--out", out, "--model", other_model)
    assert not before.items() & stamps(out).items()


def test_moved_photos_keep_their_cases(photos, out):
    run("predict", photos, "--out", out)
    before = stamps(out)
    run("predict", photos.rename(photos.with_name("moved")), "--out", out)
    assert stamps(out) == before


def test_photos_on_another_windows_drive_are_outlined(photos, out, monkeypatch):
    def no_way(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", no_way)
        assert (
            run("predict", photos, "--out", out)
            == run("predict", photos, "--out", out, "--pdf")
            == 0
        )
    assert len(stamps(out)) == len(list(out.glob("pdf/*"))) == 3


def test_a_killed_run_is_completed(photos, out):
    for n in range(150):
        shutil.copy(photos / "a.jpg", photos / f"{n}.jpg")
    kill_when(lambda: len(list(out.glob("masks/*"))) > 5, "predict", photos, "--out", out)
    assert all(read_mask(path).shape == (240, 320) for path in (out / "masks").iterdir())
    early = stamps(out)
    assert len(early) < 153
    assert run("predict", photos, "--out", out) == 0
    assert (
        len(rows(out / "results.csv"))
        == len(stamps(out))
        == len(list(out.glob("overlays/*")))
        == 153
    )
    assert early.items() <= stamps(out).items()


def test_a_full_disk_leaves_no_half_file(photos, out, monkeypatch, capsys):
    write = Path.write_bytes

    def write_half(path, content):
        if content.startswith(b"\x89PNG"):
            write(path, content[:50])
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_half)
        assert run("predict", photos, "--out", out) == 2
    assert "No space left" in capsys.readouterr().err
    assert stamps(out) == {}
    assert run("predict", photos, "--out", out) == 0
    assert len(stamps(out)) == 3


def test_no_metadata_or_absolute_path_reaches_the_output(photos, out, tmp_path, segmenter):
    exif = Image.Exif()
    exif[0x010F] = "SecretCamera"
    save_lesion(photos / "a.jpg", exif=exif, comment="SecretCamera")
    (photos / "bad.png").write_text("no")
    assert run("predict", photos, "--out", out, "--pdf", "--dicom") == 1
    for path in filter(Path.is_file, out.rglob("*")):
        assert b"SecretCamera" not in path.read_bytes(), path
        assert os.fsencode(tmp_path) not in path.read_bytes(), path
    assert json.loads((out / "settings.json").read_text())["model_hash"] == segmenter.hash


def test_someone_elses_masks_are_never_overwritten(photos, out):
    save_lesion(out / "masks" / "a_segmentation.png")
    before = stamps(out)
    assert run("predict", photos, "--out", out) == 2
    assert stamps(out) == before


def test_a_newer_folder_is_refused(photos, out, capsys):
    run("predict", photos, "--out", out)
    with closing(sqlite3.connect(out / "record.sqlite")) as database:
        database.execute("PRAGMA user_version = 4")
    assert run("predict", photos, "--out", out) == 2
    assert "Upgrade lesionseg" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options",
    [["--box", "1,1,50,50"], ["--model", "typo"], ["--mm-per-pixel", "0"], ["missing.jpg"]],
)
def test_a_wrong_command_writes_nothing(photos, out, options):
    assert run("predict", photos, *options, "--out", out) == 2
    assert not out.exists()


def test_a_box_is_in_the_upright_photos_pixels(out, tmp_path):
    save_lesion(tmp_path / "a.jpg", orientation=6)
    assert run("predict", tmp_path / "a.jpg", "--box", "200,20,300,90", "--out", out) == 0
    mask = read_mask(out / "masks" / "a_segmentation.png")
    assert mask[10:100, 190:310].sum() == mask.sum() > 0


def test_one_scale_is_refused_for_photos_of_two_sizes_and_a_table_serves(photos, out, capsys):
    save_lesion(photos / "sub" / "half.jpg", 0, (160, 120))
    assert run("predict", photos, "--out", out, "--mm-per-pixel", 0.05) == 2
    assert "half.jpg (160x120)" in capsys.readouterr().err
    assert not out.exists()
    metadata = photos / "scales.csv"
    metadata.write_text(
        "Image;mm per pixel\nA.JPG;0,05\nhalf;0,1\nother.jpg;1\nb.jpg;\n", "utf-8-sig"
    )
    assert run("predict", photos, "--out", out, "--metadata", metadata) == 0
    sizes = [row["diameter_mm"] for row in rows(out / "results.csv")]
    assert sizes[1:3] == ["", ""]
    assert float(sizes[0]) == pytest.approx(float(sizes[3]), rel=0.05)
