import os
import subprocess
from datetime import date

import cv2
import numpy as np
import pytest
from helpers import editing, program, rows, run, save
from PIL import Image

from lesionseg import LesionsegError
from lesionseg.change.dates import date_in, day_comes_first
from lesionseg.datasets.drawn import draw_lesion
from lesionseg.workflows import track


def visit(skin=0, area=1.0, zoom=1.0, degrees=0):
    """One mole, whose pattern grows with it, on freckled skin that stays as it is."""
    size, rng = (640, 480), np.random.default_rng(skin)
    mole, mask = draw_lesion(2, size)
    grow = cv2.getRotationMatrix2D((320, 240), 0, 0.6 * area**0.5)
    cover = cv2.blur(cv2.warpAffine(mask.astype(np.float32), grow, size), (5, 5))[..., None]
    mottle = cv2.resize(rng.normal(1, 0.02, (90, 120)), size, interpolation=cv2.INTER_CUBIC)
    image = cover * cv2.warpAffine(mole, grow, size) + (1 - cover) * mottle[..., None] * (
        222,
        182,
        160,
    )
    camera = cv2.getRotationMatrix2D((310, 250), degrees, zoom)
    return (
        cv2.warpAffine(image, camera, size, borderMode=cv2.BORDER_REFLECT)
        .clip(0, 255)
        .astype(np.uint8)
    )


@pytest.fixture
def tracked(tmp_path, out):
    photos = tmp_path / "photos"
    save(photos / "back" / "2024-01-10.png", visit())
    save(photos / "back" / "IMG_20240709_101500.png", visit(zoom=1.3, degrees=40))
    exif = Image.Exif()
    exif[0x8769] = {0x9003: "2025:01:10 09:00:00"}
    save(photos / "back" / "0.png", visit(area=1.6, zoom=0.9, degrees=-70), exif=exif)
    save(photos / "mixed up" / "2.png", visit(skin=1))
    save(photos / "mixed up" / "10.png", visit(skin=2))
    run("predict", photos, "--out", out)
    assert run("track", out) == 0
    return photos


def test_growth_is_measured_against_the_skin(tracked, out):
    same, grown, mixed = rows(out / "changes.csv")
    assert (same["verdict"], same["days"]) == ("no_clear_change", "181")
    assert float(same["area_ratio"]) == pytest.approx(1, abs=0.05)
    assert "could have been missed" in same["reason"]
    assert (grown["verdict"], grown["later"]) == ("larger", "back/0.png")
    assert float(grown["area_ratio"]) == pytest.approx(1.6, rel=0.06)
    assert (mixed["verdict"], mixed["earlier"], mixed["area_ratio"]) == (
        "not_comparable",
        "mixed up/2.png",
        "",
    )
    assert "changes/back/0.jpg" in (out / "report.html").read_text()


@pytest.mark.skipif(os.name == "nt", reason="needs pdftotext")
def test_the_visits_are_in_a_pdf(tracked, out):
    assert b"Visits of back" in subprocess.check_output(
        [program("pdftotext"), out / "changes.pdf", "-"]
    )


def test_a_second_track_compares_only_what_is_new(tracked, out, monkeypatch):
    calls, compare = [], track.compare_visits
    monkeypatch.setattr(track, "compare_visits", lambda *given: calls.append(1) or compare(*given))
    save(tracked / "back" / "2026-01-01.png", visit(area=1.6))
    run("predict", tracked, "--out", out)
    run("track", out)
    assert (len(calls), len(rows(out / "changes.csv"))) == (1, 4)
    monkeypatch.setattr(track, "METHOD", track.METHOD + 1)
    run("track", out)
    assert len(calls) == 1 + 4


def test_the_verdict_follows_a_review(tracked, out):
    with editing(out) as edit:
        edit("back/IMG_20240709_101500.png", "rejected")
        edit("back/2024-01-10.png", "brush", points=[[320, 240]], radius=150)
    back, _ = rows(out / "changes.csv")
    assert (back["days"], back["verdict"]) == ("366", "smaller")
    assert len(list((out / "changes" / "back").iterdir())) == 2


def test_a_table_names_lesions_and_dates_and_an_ambiguous_one_is_refused(tracked, out, capsys):
    table = tracked / "visits.csv"
    table.write_text(
        "image,patient,lesion,date\n0.png,P1,1,03/04/2024\n2024-01-10,p1,1,05/06/2024\n"
    )
    assert run("track", out, "--metadata", table) == 2
    assert "could be 2024-03-04 or 2024-04-03" in capsys.readouterr().err
    table.write_text(table.read_text().replace("05/06", "25/06"))
    assert run("track", out, "--metadata", table) == run("track", out) == 0
    (row,) = rows(out / "changes.csv")
    assert (row["lesion"].upper(), row["days"], row["verdict"]) == ("P1/1", "83", "smaller")


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-15",
        "mole_2024.3.15.jpg",
        "WhatsApp Image 2024-03-15 at 10.11.12.jpeg",
        "PXL_20240315_101112345.jpg",
        "15.03.2024",
        "3/15/2024 9:30",
        "15 March 2024",
        "Mar 15, 2024",
    ],
)
def test_dates_are_read_as_people_write_them(text):
    assert date_in(text) == date(2024, 3, 15)


def test_dates_are_never_guessed():
    assert date_in("ISIC_0024597.jpg") is date_in("IMG_2019.jpg") is None
    assert day_comes_first(["13/01/2024", "01/13/2024"]) is None
    with pytest.raises(LesionsegError, match="could be"):
        date_in("born 1961-02-03 seen 2024-03-15")


@pytest.mark.parametrize("lesion", ["HAM_0004811", "HAM_0004850", "HAM_0007425"])
def test_skin_that_darkens_towards_a_lesion_does_not_hide_its_growth(real, segmenter, lesion):
    change = pytest.importorskip("change", reason="benchmarks/ is not there")
    paths = sorted((real("repeats") / lesion).iterdir())
    earlier, later = (change.visit(segmenter, path) for path in paths)
    grown = track.compare_visits(earlier, change.visit(segmenter, change.grown(later)))
    assert grown.ratio == pytest.approx(1.4 * track.compare_visits(earlier, later).ratio, rel=0.08)
