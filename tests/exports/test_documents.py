import subprocess

import numpy as np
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
    for expected in (
        "<b>=痣 é.jpg",
        "5 mm",
        "given by the user",
        "research use",
        segmenter.hash[:12],
    ):
        assert expected in text
