import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from helpers import program, run, save, save_lesion


def test_the_report_puts_review_first_and_sorts_filters_and_pages(browser, photos, tmp_path):
    for n in range(101):
        save_lesion(photos / f"n{n}.jpg", n, (96, 72))
    save_lesion(photos / "<b>#%.jpg")
    save(photos / "z-skin.jpg", np.full((72, 96, 3), (225, 185, 165), np.uint8))
    assert run("predict", photos, "--out", tmp_path / "out") == 0
    page = browser.new_page()
    page.goto((tmp_path / "out" / "report.html").as_uri())
    names = page.locator("article h2")
    assert (names.count(), names.first.inner_text()) == (100, "z-skin.jpg")
    assert "No outline found" in page.locator("article").first.inner_text()
    page.click("#next")
    assert names.count() == 6
    page.select_option("[name=order]", "name")
    assert names.all_inner_texts()[1:4] == ["a.jpg", "b.jpg", "c.jpg"]
    page.fill("[name=text]", "<b>")
    assert names.all_inner_texts() == ["<b>#%.jpg"]
    page.wait_for_function("document.querySelector('img').naturalWidth > 0")


def test_a_pdf_is_one_page_in_which_the_name_stays_text(tmp_path, segmenter):
    save_lesion(tmp_path / "<b>=痣 é.jpg")
    out = tmp_path / "out"
    assert (
        run("predict", tmp_path / "<b>=痣 é.jpg", "--out", out, "--pdf", "--mm-per-pixel", 0.05)
        == 0
    )
    (pdf,) = (out / "pdf").iterdir()
    text = subprocess.check_output([program("pdftotext"), pdf, "-"], encoding="utf-8")
    assert text.count("\f") == 1
    fonts = subprocess.check_output([program("pdffonts"), pdf], text=True).splitlines()[2:]
    assert {font.split()[-5] for font in fonts} == {"yes"}
    for expected in (
        "<b>=痣 é.jpg",
        "5 mm",
        "given by the user",
        "research use",
        segmenter.hash[:12],
    ):
        assert expected in text


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The address of a report of 123 photos, one of them with a scale."""
    root = tmp_path_factory.mktemp("report")
    for n in range(120):
        save_lesion(root / "in" / f"n{n}.jpg", n, (160, 120))
    save_lesion(root / "in" / "Rene\u0301e.jpg", 2, (96, 72))
    save(root / "in" / "skin.jpg", np.full((72, 96, 3), (225, 185, 165), np.uint8))
    (root / "in" / "broken.jpg").write_text("no")
    run("predict", root / "in", "--out", root / "out")
    run("predict", root / "in" / "Rene\u0301e.jpg", "--out", root / "out", "--mm-per-pixel", 0.1)
    handler = partial(SimpleHTTPRequestHandler, directory=root / "out")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/report.html"
        server.shutdown()


def test_back_returns_to_the_same_list_and_place(browser, report):
    page = browser.new_page()
    page.goto(report)
    page.fill("[name=text]", "n1")
    names = page.locator("article h2").all_inner_texts()
    page.locator("article img").last.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    page.locator("article img").last.dispatch_event("click")
    page.wait_for_url("**/*.jpg")
    page.go_back()
    assert page.locator("article h2").all_inner_texts() == names
    assert (page.input_value("[name=text]"), page.evaluate("scrollY")) == ("n1", place)


def test_a_print_holds_every_photo_that_it_says(browser, report, tmp_path):
    page = browser.new_page()
    page.goto(report, wait_until="networkidle")
    page.fill("[name=text]", "n")
    page.pdf(path=tmp_path / "a.pdf")
    text = subprocess.check_output([program("pdftotext"), tmp_path / "a.pdf", "-"], text=True)
    assert (text.count(".jpg\n"), "123 of 123 photos" in text) == (123, True)
    pictures = subprocess.check_output(
        [program("pdfimages"), "-list", tmp_path / "a.pdf"], text=True
    )
    assert pictures.count("jpeg") == 122


def test_the_filters_find_what_needs_a_look_and_keep_units_apart(browser, report):
    page = browser.new_page()
    page.goto(report)
    page.select_option("[name=label]", label="Needs review")
    assert {"skin.jpg", "broken.jpg"} <= set(page.locator("article h2").all_inner_texts())
    assert page.locator("article", has_text="skin.jpg").inner_text().count("No outline found") == 1
    page.select_option("[name=label]", "")
    page.select_option("[name=order]", "size")
    assert page.locator("main > *").nth(1).inner_text().startswith("No scale")
    page.fill("[name=text]", "Ren\u00e9e ")
    assert page.locator("#counts").inner_text().startswith("1 of 123 photos")
