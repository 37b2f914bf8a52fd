import re

import numpy as np
import pydicom
import pytest
from helpers import dice, rows, save_lesion
from playwright.sync_api import expect

from lesionseg.geometry import bounding_box
from lesionseg.images.masks import read_mask


def settle(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false", timeout=60_000)


def press(page, key):
    page.keyboard.press(key)
    settle(page)


def drag(page, tool, start, end):
    """From and to pixels of the upright photo."""
    press(page, tool)
    a, d, e, f = page.evaluate("(m => [m.a, m.d, m.e, m.f])(scene.getScreenCTM())")
    page.mouse.move(a * start[0] + e, d * start[1] + f)
    page.mouse.down()
    page.mouse.move(a * end[0] + e, d * end[1] + f, steps=4)
    page.mouse.up()
    settle(page)


def test_a_whole_review_of_a_turned_photo(browser, serve, tmp_path):
    truth = save_lesion(tmp_path / "a.jpg", 4, (1500, 900), orientation=6)
    out = tmp_path / "results"
    saved = out / "masks" / "a_segmentation.png"
    server, address = serve(tmp_path)
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(address)
    settle(page)
    original = read_mask(saved)

    box = bounding_box(truth)
    drag(page, "b", box[:2], box[2:])
    boxed = read_mask(saved)
    assert boxed.shape == (900, 1500)
    assert dice(boxed, truth) > 0.93
    assert not np.array_equal(boxed, original)

    press(page, "+")
    drag(page, "d", (300, 250), (360, 250))
    brushed = read_mask(saved)
    assert np.argwhere(brushed & ~boxed).mean(0) == pytest.approx([249.5, 329.5], abs=1.5)
    press(page, "f")
    drag(page, "e", (750, 300), (750, 600))
    assert not read_mask(saved)[300:600, 750].any()
    press(page, "z")
    assert np.array_equal(read_mask(saved), brushed)

    drag(page, "s", (100, 800), (1100, 800))
    page.fill("#length", "10,0")
    page.keyboard.press("Enter")
    expect(page.locator("#measurements")).to_contain_text("mm²")
    press(page, "a")
    expect(page.locator("#progress")).to_have_text("1 of 1 reviewed")

    server.kill()
    page.goto(serve(out)[1])
    expect(page.locator("#reason")).to_contain_text("corrected and accepted")
    page.click("#export")
    page.check("[value=pdf]")
    page.check("[value=dicom]")
    page.click("#write")
    expect(page.locator("#exported a")).to_be_visible(timeout=60_000)

    (row,) = rows(out / "results.csv")
    assert (row["status"], row["review"]) == ("ok", "corrected")
    assert float(row["mm_per_pixel_x"]) == pytest.approx(0.01, rel=0.01)
    assert np.array_equal(read_mask(saved), brushed)
    assert np.array_equal(read_mask(out / "originals" / saved.name), original)
    seg = pydicom.dcmread(out / "dicom" / "a_seg.dcm")
    assert np.array_equal(seg.pixel_array > 0, brushed)
    assert "Reviewed" in seg.SeriesDescription
    assert (out / "pdf" / "a.pdf").exists()
    assert "corrected and accepted" in (out / "report.html").read_text()
    actions = [re.match(r"\w+", step["action"])[0] for step in rows(out / "review_log.csv")]
    assert actions == ["outlined", "outline", "brush", "erase", "undo", "scale", "accepted"]
    assert errors == []


def test_keys_walk_the_queue_and_new_photos_join_it(browser, serve, photos, tmp_path):
    page = browser.new_page()
    page.goto(serve(photos)[1])
    settle(page)
    order = page.locator("#queue button").all_inner_texts()
    press(page, "n")
    press(page, "r")
    expect(page.locator("#name")).to_have_text(order[2])
    press(page, "z")
    expect(page.locator("#name")).to_have_text(order[1])
    expect(page.locator("#progress")).to_have_text("1 of 3 reviewed")
    press(page, "ArrowLeft")
    expect(page.locator("#label")).to_have_text("Reviewed: no outline")
    save_lesion(tmp_path / "<i>new.jpg", 7)
    page.set_input_files("#files", tmp_path / "<i>new.jpg")
    expect(page.locator("#name")).to_contain_text("new.jpg", timeout=60_000)
    expect(page.locator("#progress")).to_have_text("1 of 4 reviewed")
