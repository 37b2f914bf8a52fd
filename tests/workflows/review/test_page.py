import io
import re
import subprocess

import numpy as np
import pydicom
import pytest
from helpers import dice, draw_moles, program, rows, save, save_lesion
from PIL import Image
from playwright.sync_api import expect
from rulers import lay, reticle

from lesionseg.geometry import bounding_box
from lesionseg.images.mask_reading import read_mask


def settle(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false", timeout=60_000)


def press(page, key):
    page.keyboard.press(key)
    settle(page)


def on_screen(page, point):
    """From pixels of the upright photo."""
    a, d, e, f = page.evaluate("(m => [m.a, m.d, m.e, m.f])(scene.getScreenCTM())")
    return a * point[0] + e, d * point[1] + f


def drag(page, tool, start, *points, wait=True):
    page.keyboard.press(tool)
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    for point in points:
        page.mouse.move(*on_screen(page, point), steps=2)
    page.mouse.up()
    if wait:
        settle(page)


@pytest.fixture
def visit(browser):
    """Open a page whose script must raise no error."""
    errors, pages = [], []

    def start(address, **options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        settle(page)
        return page

    yield start
    for page in pages:
        page.close()
    assert errors == []


@pytest.fixture
def one(serve, visit, tmp_path):
    """The page of one photo, the lesion that was drawn in it, and a reader of its saved mask."""
    truth = save_lesion(tmp_path / "a.jpg", 2, (640, 480))
    page = visit(serve(tmp_path)[1])
    return page, truth, lambda: read_mask(tmp_path / "results" / "masks" / "a_segmentation.png")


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
    settle(page)
    press(page, "a")
    expect(page.locator("#progress")).to_have_text("1 of 1 reviewed")

    server.kill()
    page.goto(serve(out)[1])
    expect(page.locator("#reason")).to_contain_text("corrected and accepted")
    page.click("#export")
    page.check("[value=pdf]")
    page.check("[value=dicom]")
    page.click("#write")
    expect(page.locator("#exported")).to_contain_text("The files are in", timeout=60_000)

    (row,) = rows(out / "results.csv")
    assert (row["status"], row["review"]) == ("ok", "corrected")
    assert float(row["mm_per_pixel_x"]) == pytest.approx(0.01, rel=0.01)
    assert np.array_equal(read_mask(saved), brushed)
    assert np.array_equal(read_mask(out / "originals" / saved.name), original)
    seg = pydicom.dcmread(out / "dicom" / "a_seg.dcm")
    assert np.array_equal(seg.pixel_array.any(0), brushed)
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
    order = page.locator("#queue bdi").all_inner_texts()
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


def test_from_an_empty_folder_to_a_downloaded_pdf(serve, visit, photos, tmp_path):
    (tmp_path / "empty").mkdir()
    page = visit(serve(tmp_path / "empty")[1])
    expect(page.locator("#blank")).to_contain_text("Drop photos")
    page.set_input_files("#folder", photos)
    expect(page.locator("#progress")).to_have_text("0 of 3 reviewed", timeout=60_000)
    settle(page)
    page.fill("#reviewer", "Łukasz")
    page.click("#accepted")
    page.set_input_files("#files", photos / "a.jpg")
    expect(page.locator("#message")).to_contain_text("already in the list, as photos/a.jpg")
    page.fill("#search", " A.JPG ")
    page.click("#export")
    page.select_option("#scope", "listed")
    with page.expect_download() as download:
        page.click("[data-download=pdf]")
    text = subprocess.check_output([program("pdftotext"), download.value.path(), "-"], text=True)
    assert (text.count("\f"), "by Łukasz" in text) == (1, True)


def test_a_dropped_folder_is_read(serve, visit, photos, tmp_path):
    (tmp_path / "empty").mkdir()
    page = visit(serve(tmp_path / "empty")[1])
    driver = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(photos)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        driver.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 400, "data": data})
    expect(page.locator("#queue bdi")).to_have_text(
        [f"photos/{n}.jpg" for n in "abc"], timeout=60_000
    )


def test_a_double_click_or_a_held_key_decides_one_photo(serve, visit, photos):
    page = visit(serve(photos)[1])
    page.evaluate("accepted.click(), setTimeout(() => accepted.click(), 200)")
    page.wait_for_timeout(300)
    settle(page)
    expect(page.locator("#progress")).to_have_text("1 of 3 reviewed")
    press(page, "h")
    page.focus("#rejected")
    for _ in range(3):
        page.keyboard.down("Enter")
        settle(page)
    expect(page.locator("#progress")).to_have_text("2 of 3 reviewed")
    expect(page.locator("#outline")).to_be_visible()


def test_a_slip_changes_nothing(one):
    page, truth, saved = one
    press(page, "a")
    before, (x, y) = saved(), bounding_box(truth).centre
    drag(page, "e", (20, 20))
    for tool in "cb":
        drag(page, tool, (x - 100, y), (x + 100, y + 6))
    expect(page.locator("#message")).to_contain_text("too thin")
    expect(page.locator("#label")).to_have_text("Reviewed")
    assert np.array_equal(saved(), before)


def test_tracing_fills_the_slider_moves_the_border_and_redo_returns(one):
    page, _, saved = one
    first = saved()
    for step, compare in (("-6", np.less), ("6", np.greater), ("0", np.equal)):
        page.fill("#border", step)
        settle(page)
        assert compare(saved().sum(), first.sum())
    drag(page, "d", (30, 30), (130, 30), (130, 130), (30, 130), (30, 45))
    assert saved()[30:130, 30:130].all()
    press(page, "Control+z")
    assert np.array_equal(saved(), first)
    press(page, "Control+Shift+z")
    assert saved()[80, 80]


def test_clicks_take_out_and_add_lesions(serve, visit, tmp_path):
    image, masks = draw_moles(1, 2)
    save(tmp_path / "a.png", image)
    page, path = visit(serve(tmp_path)[1]), tmp_path / "results" / "masks" / "a_segmentation.png"
    first, centre = read_mask(path), np.argwhere(masks[1]).mean(0)[::-1]
    drag(page, "x", centre)
    assert dice(read_mask(path), masks[0]) > 0.85
    drag(page, "c", centre)
    assert dice(read_mask(path), first) > 0.9
    expect(page.locator("#numbers text")).to_have_count(2)


def test_a_refused_stroke_is_not_hidden_by_the_key_after_it(one, visit):
    page, _, saved = one
    other = visit(page.url)
    drag(other, "d", (20, 20), (60, 20))
    drag(page, "d", (20, 400), (60, 400), wait=False)
    press(page, "a")
    press(page, "a")
    expect(page.locator("#message")).to_contain_text("was not saved")
    expect(page.locator("#progress")).to_have_text("0 of 1 reviewed")
    assert (saved()[20, 40], saved()[400, 40]) == (True, False)
    press(page, "Escape")
    press(page, "a")
    expect(page.locator("#progress")).to_have_text("1 of 1 reviewed")


def test_leaving_while_a_stroke_is_waiting_asks_first(one):
    page, held = one[0], []
    page.route("**/cases/*", lambda route: held.append(route))
    drag(page, "d", (20, 20), (60, 20), wait=False)
    expect(page.locator("#saving")).to_have_text("Saving…")
    with page.expect_event("dialog") as dialog:
        page.evaluate("setTimeout(() => location.reload())")
    dialog.value.dismiss()
    held[0].continue_()
    expect(page.locator("#saving")).to_have_text("Saved")


def test_small_screens_keep_the_zoom_the_buttons_and_the_ends_of_names(serve, visit, tmp_path):
    save_lesion(tmp_path / ("long " * 20 + "left.jpg"), size=(3600, 2400))
    page = visit(serve(tmp_path)[1], viewport={"width": 1024, "height": 768})
    for _ in range(3):
        press(page, "+")
    place = page.get_attribute("#scene", "transform")
    for tool in "dxsb":
        press(page, tool)
    assert page.get_attribute("#scene", "transform") == place
    detail = page.request.get(page.get_attribute("#detail", "href")).body()
    assert Image.open(io.BytesIO(detail)).size == (3600, 2400)
    name, row = (page.locator(part).bounding_box() for part in ("#queue bdi", "#queue span"))
    assert name["x"] < row["x"] < name["x"] + name["width"] <= row["x"] + row["width"] + 1
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("#rejected").bounding_box()["height"] < 50


def test_a_photo_that_fails_to_load_has_no_outline_to_accept(one):
    page = one[0]
    page.route("**/photo", lambda route: route.abort())
    page.reload()
    expect(page.locator("#warnings")).to_contain_text("could not be loaded")
    expect(page.locator("#outline")).to_be_hidden()
    expect(page.locator("#accepted")).to_be_disabled()


def test_the_rulers_dialog_takes_units_and_explains_a_refusal(one):
    page = one[0]
    drag(page, "s", (100, 440), (300, 440))
    for typed, words in (("ten", "above 0"), ("20000", "mm across"), ("1000", "mm across")):
        page.fill("#length", typed)
        press(page, "Enter")
        expect(page.locator("#scale-dialog .problem")).to_contain_text(words)
    page.fill("#length", "1 cm")
    press(page, "Enter")
    expect(page.locator("#scale")).to_contain_text(re.compile(r"0\.0(5|49)"))
    assert page.get_attribute("#marks", "d").startswith("M")
    assert len(page.get_attribute("#marks", "d").split()) == 4


def test_a_key_straight_after_a_dialog_closes_is_obeyed(one):
    page = one[0]
    drag(page, "s", (100, 400), (300, 400))
    expect(page.locator("#length")).to_be_focused()
    # The hidden field keeps the focus until the browser next draws the page.
    page.evaluate("""() => {
        document.querySelector("dialog[open]").close();
        const key = new KeyboardEvent("keydown", { key: "a", bubbles: true });
        document.activeElement.dispatchEvent(key);
    }""")
    expect(page.locator("#progress")).to_have_text("1 of 1 reviewed")


def test_a_removed_photo_leaves_the_list(serve, visit, photos):
    page = visit(serve(photos)[1])
    page.click("#remove")
    page.click("[value=remove]")
    expect(page.locator("#progress")).to_have_text("0 of 2 reviewed")
    assert len(list(photos.glob("results/masks/*"))) == 2


def test_a_rulers_scale_is_confirmed_and_shared(serve, visit, tmp_path):
    save(tmp_path / "a.png", lay(reticle(), 50))
    save_lesion(tmp_path / "b.png", 1, (1200, 900))
    save_lesion(tmp_path / "other size.png")
    page = visit(serve(tmp_path)[1])
    page.click("#queue button[title='a.png']")
    settle(page)
    page.click("#confirm")
    expect(page.locator("#scale")).to_contain_text("confirmed")
    page.click("#share")
    page.click("[value=share]")
    expect(page.locator("#message")).to_contain_text("copied to 1 photo.")
    page.click("#queue button[title='b.png']")
    expect(page.locator("#scale")).to_contain_text(re.compile(r"0\.0(2|199).*copied"))


def test_visits_that_do_not_match_are_aligned_by_hand(serve, visit, tmp_path):
    for day, seed in (("2024-01-01", 1), ("2024-07-01", 2)):
        save_lesion(tmp_path / "mole" / f"{day}.png", seed)
    page = visit(serve(tmp_path)[1])
    page.click("#visits")
    expect(page.locator("#visits-body")).to_contain_text("Not comparable", timeout=60_000)
    page.get_by_text("Align by hand", exact=True).click()
    for photo in page.locator("#sides img").all():
        for x, y in ((20, 20), (420, 300)):
            photo.click(position={"x": x, "y": y})
    page.get_by_text("Align", exact=True).click()
    expect(page.locator("#visits-body")).to_contain_text(re.compile("Larger.*aligned by hand"))
