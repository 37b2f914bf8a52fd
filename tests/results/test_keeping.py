"""What is stored survives later runs, moves, tags and other programs."""

import logging
import shutil
import threading

import numpy as np
import pytest
from helpers import dice, draw_moles, editing, rows, run, save, save_lesion, table
from PIL import Image

from lesionseg.exports import summaries
from lesionseg.geometry import bounding_box
from lesionseg.images.mask_reading import read_mask
from lesionseg.results.folder import ResultsFolder


def add_comment(path, text=b"tagged"):
    content = path.read_bytes()
    path.write_bytes(content[:2] + b"\xff\xfe" + (len(text) + 2).to_bytes(2) + text + content[2:])


def test_an_option_left_out_changes_nothing_and_one_given_says_so(photos, out, other_model, capsys):
    run("predict", photos, "--out", out, "--mm-per-pixel", 0.02, "--model", other_model)
    run("predict", photos / "a.jpg", "--out", out, "--box", "20,20,90,80")
    assert "outlines of 1 photo." in capsys.readouterr().out
    before = table(out)
    assert run("predict", photos, "--out", out, "--pdf") == 0
    assert table(out) == before
    assert before["b.jpg"]["area_mm2"]
    assert "changed" not in capsys.readouterr().out
    run("predict", photos, "--out", out, "--mm-per-pixel", 0.03, "--model", "builtin")
    printed = capsys.readouterr().out
    assert "outlines of 3 photos" in printed
    assert "scale of 3 photos" in printed
    assert read_mask(out / "masks" / "a_segmentation.png")[20:80, 20:90].any()


def test_a_case_follows_its_photo_when_moved_renamed_tagged_or_swapped(photos, out):
    run("predict", photos, "--out", out)
    with editing(out) as edit:
        edit("a.jpg", "rejected")
        edit("b.jpg", "accepted")
    (photos / "jan").mkdir()
    add_comment((photos / "a.jpg").rename(photos / "jan" / "x.jpg"))
    (photos / "b.jpg").rename(photos / "spare")
    (photos / "c.jpg").rename(photos / "b.jpg")
    (photos / "spare").rename(photos / "c.jpg")
    assert run("predict", photos, "--out", out) == 0
    found = {image: (row["review"], row["photo_missing"]) for image, row in table(out).items()}
    assert found == {
        "jan/x.jpg": ("rejected", "False"),
        "c.jpg": ("accepted", "False"),
        "b.jpg": ("", "False"),
    }


@pytest.mark.parametrize("turn", range(2, 9))
def test_outlines_and_their_history_follow_a_changed_orientation_tag(tmp_path, out, turn):
    def save_with(orientation):
        exif = Image.Exif()
        exif[0x0112] = orientation
        save_lesion(tmp_path / "a.png", exif=exif)

    save_with(6)
    run("predict", tmp_path / "a.png", "--out", out)
    with editing(out) as edit:
        edit("a.png", "no_lesion")
    save_with(turn)
    with editing(out) as edit:
        mask = edit("a.png", "undo").mask
    run("predict", tmp_path / "a.png", "--out", tmp_path / "fresh")
    assert dice(mask, read_mask(tmp_path / "fresh" / "masks" / "a_segmentation.png")) > 0.95


def test_a_folders_name_does_not_turn_a_photo(tmp_path, out):
    for folder, size in (
        ("ISIC2018_Task1_mine", (240, 320)),
        ("ISIC-2017_Training_Data", (320, 240)),
    ):
        results = out / folder
        save_lesion(tmp_path / folder / "ISIC_0000001.jpg", orientation=6)
        run("predict", tmp_path / folder, "--out", results)
        renamed = (tmp_path / folder).rename(tmp_path / f"x{size[0]}")
        assert run("predict", renamed, "--out", results, "--pdf") == 0
        (row,) = rows(results / "results.csv")
        assert read_mask(results / row["mask"]).shape == size
        with Image.open(results / "overlays" / "ISIC_0000001.jpg") as overlay:
            assert overlay.size == (2 * size[1], 2 * size[0])


def test_two_photos_of_one_name_are_told_apart(tmp_path, out):
    for seed, patient in enumerate(("smith", "jones")):
        save_lesion(tmp_path / patient / "IMG_0001.jpg", seed)
        run("predict", tmp_path / patient, "--out", out, "--pdf")
    assert set(table(out)) == {"IMG_0001.jpg", "jones/IMG_0001.jpg"}
    assert (out / "pdf" / "jones" / "IMG_0001.pdf").exists()


def test_a_photo_that_is_gone_is_marked_and_keeps_its_figures(photos, out, tmp_path):
    run("predict", photos, "--out", out)
    before = table(out)
    (photos / "a.jpg").rename(tmp_path / "a.jpg")
    run("predict", photos, "--out", out)
    gone = table(out)["a.jpg"]
    assert (gone["photo_missing"], gone["area_px"]) == ("True", before["a.jpg"]["area_px"])
    (tmp_path / "a.jpg").rename(photos / "a.jpg")
    run("predict", photos, "--out", out)
    assert table(out) == before


def test_a_mask_edited_elsewhere_is_a_correction(photos, out, other_model, capsys):
    run("predict", photos, "--out", out)
    path = out / "masks" / "a_segmentation.png"
    first, painted = read_mask(path), np.zeros((240, 320, 3), np.uint8)
    painted[50:150, 100:200] = (255, 0, 0)
    save(path, painted)
    run("predict", photos, "--out", out, "--model", other_model)
    row = table(out)["a.jpg"]
    assert (row["area_px"], row["status"], row["confidence"]) == ("10000", "review", "")
    assert np.array_equal(read_mask(out / "originals" / path.name), first)
    with editing(out) as edit:
        assert np.array_equal(edit("a.jpg", "undo").mask, first)
    save(path, painted[:100])
    assert run("predict", photos, "--out", out, "--model", "builtin") == 1
    assert "is 320x100 but its photo is 320x240" in capsys.readouterr().err
    assert read_mask(path).shape == (100, 320)


def test_undo_leaves_a_later_scale_and_a_scale_leaves_the_date(photos, out, monkeypatch):
    run("predict", photos, "--out", out)
    with monkeypatch.context() as patch, editing(out) as edit:
        patch.setattr("lesionseg.workflows.review.editor.now", lambda: "2020-02-02T10:00:00+00:00")
        edit("a.jpg", "accepted")
    run("predict", photos, "--out", out, "--mm-per-pixel", 0.05)
    with editing(out) as edit:
        edit("a.jpg", "scale", start=[0, 0], end=[100, 0], length_mm=10)
    row = table(out)["a.jpg"]
    assert (row["mm_per_pixel_x"], row["reviewed_at"][:4]) == ("0.1", "2020")
    with editing(out) as edit:
        edit("a.jpg", "undo")
        entry = edit("a.jpg", "undo").entry
        assert (entry.decision, entry.scale.x_mm) == (None, 0.05)
        assert edit("a.jpg", "redo").entry.decision == "accepted"


def test_a_prompt_or_a_stroke_changes_one_lesion_and_numbers_stay(tmp_path, out):
    image, masks = draw_moles(1, 2, 4)
    photo = save(tmp_path / "a.png", image)
    run("predict", photo, "--out", out)
    before = rows(out / "lesions.csv")
    assert [row["lesion"] for row in before] == ["1", "2", "3"]
    x0, y0, x1, y1 = (int(before[0][key]) for key in ("x0", "y0", "x1", "y1"))
    run("predict", photo, "--out", out, "--box", f"{x0},{y0},{(x0 + x1) / 2},{y1}")
    after = rows(out / "lesions.csv")
    assert after[1:] == before[1:]
    assert int(after[0]["area_px"]) < 0.8 * int(before[0]["area_px"])
    with editing(out) as edit:
        edit("a.png", "remove_lesion", lesion=2)
        draft = edit("a.png", "click", point=[float(before[1][f"centre_{a}"]) for a in "xy"])
    assert [(r["lesion"], bool(r["confidence"])) for r in rows(out / "lesions.csv")] == [
        ("1", True),
        ("3", True),
        ("4", False),
    ]
    assert max(dice(draft.regions[4].within((0, 0, *draft.size)), m) for m in masks) > 0.85
    assert table(out)["a.png"]["confidence"] == ""


def test_a_click_on_the_command_line_picks_a_lesion_with_its_probabilities(tmp_path, out):
    image, masks = draw_moles(1, 2)
    click = "{},{}".format(*bounding_box(masks[1]).centre)
    words = ["--click", click, "--probabilities", "--crops"]
    assert run("predict", save(tmp_path / "a.png", image), "--out", out, *words) == 0
    mask = read_mask(out / "masks" / "a_segmentation.png")
    assert dice(mask, masks[1]) > 0.85
    assert (
        dice(np.asarray(Image.open(out / "probabilities" / "a_probability.png")) > 127, mask) > 0.99
    )
    assert Image.open(out / "crops" / "a_1.png").width == pytest.approx(
        1.3 * bounding_box(mask).span, abs=2
    )


def test_a_second_run_says_that_it_waits(photos, out, caplog):
    with ResultsFolder(out) as first, ResultsFolder(out) as second:

        def wait_for_turn():
            with second.turn("run"):
                pass

        with caplog.at_level(logging.INFO, "lesionseg"), first.turn("run"):
            (waiting := threading.Thread(target=wait_for_turn)).start()
            while "Waiting for another" not in caplog.text:
                waiting.join(0.05)
                assert waiting.is_alive()
        waiting.join()


def test_after_a_change_only_that_case_is_rendered_again(photos, out, monkeypatch):
    for n in range(20):
        shutil.copy(photos / "a.jpg", photos / f"{n}.jpg")
    run("predict", photos, "--out", out)
    with ResultsFolder(out) as folder:
        (written := summaries.Summaries(folder)).write()
        with editing(out) as edit:
            edit("b.jpg", "accepted")
        rendered, row = [], summaries.rows.photo_row
        monkeypatch.setattr(
            summaries.rows, "photo_row", lambda e: rendered.append(e.image) or row(e)
        )
        written.write()
    assert (rendered, table(out)["b.jpg"]["review"]) == (["b.jpg"], "accepted")
