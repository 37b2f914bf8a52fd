"""One pass of the page in Firefox, through Mozilla's own driver. The other tests use Chromium."""

import subprocess

import numpy as np
import pytest
from helpers import dice, program, rows, save_lesion
from marionette_driver import Wait
from marionette_driver.marionette import Marionette

from lesionseg.geometry import bounding_box
from lesionseg.images.mask_reading import read_mask


@pytest.fixture
def firefox(tmp_path, monkeypatch):
    monkeypatch.setenv("MOZ_DISABLE_NONLOCAL_CONNECTIONS", "1")
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    driver = Marionette(
        bin=program("firefox-esr"),
        headless=True,
        prefs=saving,
        gecko_log=str(tmp_path / "firefox.log"),
    )
    driver.start_session({"strictFileInteractability": False})
    yield driver
    driver.cleanup()


def test_from_an_empty_folder_to_a_downloaded_pdf(firefox, serve, tmp_path):
    def element(selector):
        return firefox.find_element("css selector", selector)

    def until(condition):
        Wait(firefox, 60).until(lambda _: condition())

    def settle():
        until(lambda: element("body").get_attribute("aria-busy") == "false")

    def drag(tool, *points):
        element(f"[data-tool={tool}]").click()
        script = "const m = document.getElementById('scene').getScreenCTM(); return [m.a, m.e, m.f]"
        zoom, *corner = firefox.execute_script(script)
        first, *others = (np.multiply(points, zoom) + corner).round().astype(int).tolist()
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*first).pointer_down()
        for point in others:
            mouse.pointer_move(*point, duration=50)
        mouse.pointer_up().perform()
        settle()

    truth, out = save_lesion(tmp_path / "a.jpg", 2, (640, 480)), tmp_path / "out"
    firefox.navigate(serve(out)[1])
    settle()
    element("#files").send_keys(str(tmp_path / "a.jpg"))
    until(lambda: element("#name").text == "a.jpg")
    settle()
    (saved,) = (out / "masks").rglob("*.png")

    box = bounding_box(truth)
    drag("box", box[:2], box[2:])
    assert dice(boxed := read_mask(saved), truth) > 0.93
    drag("brush", (30, 40), (90, 40))
    assert np.argwhere(read_mask(saved) & ~boxed).mean(0) == pytest.approx([39.5, 59.5], abs=1.5)
    firefox.actions.sequence("key", "keys").send_keys("z").perform()
    settle()
    assert np.array_equal(read_mask(saved), boxed)
    drag("scale", (100, 440), (600, 440))
    element("#length").send_keys("10 mm\ue007")
    until(lambda: "mm²" in element("#measurements").text)
    element("#accepted").click()
    until(lambda: element("#progress").text == "1 of 1 reviewed")

    element("#export").click()
    element("[data-download=pdf]").click()
    until(lambda: any(pdf.stat().st_size for pdf in tmp_path.glob("*.pdf")))
    text = subprocess.check_output([program("pdftotext"), *tmp_path.glob("*.pdf"), "-"], text=True)
    assert "corrected and accepted" in text
    until(lambda: rows(out / "results.csv")[0]["review"] == "corrected")
    assert float(rows(out / "results.csv")[0]["mm_per_pixel_x"]) == pytest.approx(0.02, rel=0.01)
