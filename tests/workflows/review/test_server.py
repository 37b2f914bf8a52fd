import http.client
import io
import json
import mimetypes
import os
import shutil
import signal
import subprocess
import time
import zipfile
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import openpyxl
import pytest
from helpers import command, rows, run, save, save_lesion, table
from PIL import Image

from lesionseg.datasets.layouts import open_data
from lesionseg.images.mask_reading import read_mask
from lesionseg.results.folder import ResultsFolder
from lesionseg.workflows.review.editor import Editor
from lesionseg.workflows.review.routes import file_routes

BRUSH = {"action": "brush", "points": [[20, 20]], "radius": 5}


def ask(address, path="", body=None, method=None, **headers):
    parts = urlsplit(address)
    if isinstance(body, dict):
        body, headers = json.dumps(body), {"Content-Type": "application/json"}
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    connection.request(
        method or ("GET" if body is None else "POST"), parts.path + path, body, headers
    )
    response = connection.getresponse()
    return response.status, response.read()


def edit(address, name, revision, change):
    revision = revision or json.loads(ask(address, f"cases/{name.encode().hex()}")[1])["revision"]
    return ask(address, f"cases/{name.encode().hex()}", {"revision": revision, "edit": change})[0]


@pytest.fixture
def out(photos, tmp_path):
    assert run("predict", photos, "--out", tmp_path / "out", "--pdf") == 0
    return tmp_path / "out"


def test_nothing_is_answered_without_the_token_or_under_another_host(serve, out):
    _, address = serve(out)
    assert address.startswith("http://127.0.0.1:")
    assert ask(address)[0] == ask(address, "files/report.html")[0] == 200
    root = f"http://{urlsplit(address).netloc}/"
    for path in ("", "cases", "docs", "wrong/cases"):
        assert ask(root, path)[0] == 403
    assert ask(address, Host="other.test")[0] == 403
    for path in ("files/record.sqlite", "files/overlays/../../photos/a.jpg", "../server.py"):
        assert ask(address, path)[0] == 404


def test_a_second_tab_cannot_overwrite_the_first(serve, out):
    _, address = serve(out)
    assert edit(address, "a", 1, BRUSH) == 200
    assert edit(address, "a", 1, {"action": "no_lesion"}) == 409
    assert read_mask(out / "masks" / "a_segmentation.png")[20, 20]


def test_predict_never_overwrites_reviewed_work(serve, out, photos, other_model):
    _, address = serve(out)
    for name in "ab":
        assert edit(address, name, 1, BRUSH) == 200
    reviewed = {path: path.read_bytes() for path in out.glob("masks/[ab]_*")}
    (out / "masks" / "a_segmentation.png").unlink()
    save_lesion(photos / "b.jpg", 9)
    assert run("predict", photos, "--out", out, "--model", other_model, "--mm-per-pixel", 0.1) == 0
    assert {path: path.read_bytes() for path in reviewed} == reviewed
    assert (out / "masks" / "b_jpg_segmentation.png").exists()
    assert rows(out / "results.csv")[0]["area_mm2"]


def test_decisions_reach_every_file_and_become_a_data_set(serve, out):
    _, address = serve(out)
    pdf = (out / "pdf" / "a.pdf").read_bytes()
    for name, action in zip("abc", ("accepted", "no_lesion", "rejected"), strict=True):
        assert edit(address, name, 1, {"action": action}) == 200
    assert ask(address, "files/results.csv")[0] == 200
    assert [row["status"] for row in rows(out / "results.csv")] == ["ok", "no_lesion", "error"]
    assert (out / "pdf" / "a.pdf").read_bytes() != pdf
    assert not list(out.glob("[mp]*/c*"))
    data = open_data(out)
    assert [(case.id, read_mask(case.mask).any()) for case in data.cases] == [
        ("a", True),
        ("b", False),
    ]


def test_an_upload_is_kept_without_its_metadata_or_refused(serve, out, tmp_path):
    _, address = serve(out)
    exif = Image.Exif()
    exif[0x010F] = "SecretCamera"
    save_lesion(tmp_path / "new.jpg", 7, exif=exif)
    assert ask(address, "uploads?name=../../a.jpg", (tmp_path / "new.jpg").read_bytes())[0] == 200
    assert ask(address, "uploads?name=b.jpg", b"no photo")[0] == 400
    assert ask(address, "uploads?name=c.jpg", b"", **{"Content-Length": "200000001"})[0] == 413
    (kept,) = (out / "uploads").iterdir()
    assert b"SecretCamera" not in kept.read_bytes()
    assert (out / "masks" / "a_jpg_segmentation.png").exists()


def test_moved_photos_and_models_are_asked_for(serve, photos, other_model, tmp_path, capsys):
    out, model = tmp_path / "out", shutil.copy(other_model / "model.onnx", tmp_path)
    run("predict", photos, "--out", out, "--model", model, "--masks-only")
    moved = photos.rename(tmp_path / "moved")
    _, address = serve(out)
    assert json.loads(ask(address, f"cases/{b'a'.hex()}")[1])["gone"]
    shutil.move(model, tmp_path / "moved.onnx")
    assert run("review", out, "--photos", moved) == 2
    assert "--model" in capsys.readouterr().err
    _, address = serve(out, "--model", tmp_path / "moved.onnx")
    assert edit(address, "a", None, {"action": "box", "box": [80, 60, 240, 180]}) == 200


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def listed(address):
    return {case["image"]: case for case in json.loads(ask(address, "cases")[1])["cases"]}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGHUP")
def test_closing_the_terminal_leaves_the_table_up_to_date(serve, out):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # Under nohup the server would inherit deafness.
    server, address = serve(out)
    assert edit(address, "a", 1, {"action": "accepted"}) == 200
    server.send_signal(signal.SIGHUP)
    server.wait()
    assert table(out)["a.jpg"]["review"] == "accepted"


def test_an_empty_folder_opens_and_later_photos_join_unless_removed(serve, tmp_path):
    _, address = serve(tmp_path)
    assert listed(address) == {}
    assert ask(address, "export", {"products": ["pdf"]})[0] == 200
    save_lesion(tmp_path / "jan" / "a.jpg")
    until((tmp_path / "results" / "pdf" / "jan" / "a.pdf").exists)
    assert ask(address, f"cases/{listed(address)['jan/a.jpg']['key']}", method="DELETE")[0] == 200
    save_lesion(tmp_path / "b.jpg", 1)
    until(lambda: listed(address))
    assert list(listed(serve(tmp_path)[1])) == ["b.jpg"]


def test_an_upload_keeps_its_whole_name_and_is_removed_with_its_pixels(serve, out, tmp_path):
    _, address = serve(out)
    name = "patient-4711-" + "x" * 80 + ".jpg"
    for seed in (7, 7, 8):
        save_lesion(tmp_path / "new.jpg", seed)
        answer = json.loads(
            ask(address, f"uploads?name={name}", (tmp_path / "new.jpg").read_bytes())[1]
        )
    assert (answer["image"], len(listed(address))) == (f"{name} (2)", 5)
    for image in (name, f"{name} (2)"):
        assert ask(address, f"cases/{listed(address)[image]['key']}", method="DELETE")[0] == 200
    ask(address, "files/results.csv")
    for path in out.rglob("[!.]*"):
        assert "4711" not in path.name
        assert path.is_dir() or b"patient-4711" not in path.read_bytes()
    assert not any((out / "uploads").iterdir())


def test_an_upload_does_not_wait_for_a_running_predict(serve, out, tmp_path):
    _, address = serve(out)
    save_lesion(tmp_path / "new.jpg", 7)
    with ResultsFolder(out) as folder, folder.turn("run"):
        assert ask(address, "uploads?name=n.jpg", (tmp_path / "new.jpg").read_bytes())[0] == 200


def download(address, kind, keys=None):
    answer = json.loads(ask(address, "downloads", {"kind": kind, "keys": keys})[1])
    return answer, ask(address, answer["address"])[1]


def test_downloads_hold_the_chosen_cases_and_name_those_left_out(serve, out, photos):
    (photos / "b.jpg").rename(photos / "=1+1.jpg")
    _, address = serve(out)
    (photos / "c.jpg").unlink()
    book = openpyxl.load_workbook(io.BytesIO(download(address, "workbook")[1]))
    assert {(cell.value, cell.data_type) for cell in book["Photos"]["A"]} >= {("=1+1.jpg", "s")}
    explained = {cell.value for cell in book["Columns"]["A"]}
    assert {cell.value for sheet in book.worksheets[:2] for cell in sheet[1]} <= explained
    for kind in ("pdf", "dicom"):
        answer, _ = download(address, kind)
        assert (answer["count"], answer["left_out"]) == (
            2,
            ["c.jpg is left out: the photo is gone."],
        )
    archive = zipfile.ZipFile(io.BytesIO(download(address, "dicom", [b"a".hex()])[1]))
    assert archive.namelist() == [f"dicom/a_{kind}.dcm" for kind in ("image", "seg", "sr")]
    assert ask(address, "files/dicom/a_seg.dcm")[0] == 200


@pytest.mark.skipif(os.name != "nt", reason="Only Windows cannot replace a file that is open")
def test_a_table_that_is_held_open_is_reported_and_written_later(serve, out, photos, capsys):
    with (out / "results.csv").open():
        assert run("predict", photos, "--out", out, "--mm-per-pixel", 0.1) == 1
        assert "open in another program" in capsys.readouterr().err
        assert rows(out / "lesions.csv")[0]["area_mm2"]
        _, address = serve(out)
        assert edit(address, "a", None, {"action": "accepted"}) == 200
        until(lambda: json.loads(ask(address, "cases")[1])["failures"])
    until(lambda: not json.loads(ask(address, "cases")[1])["failures"])
    assert table(out)["a.jpg"]["review"] == "accepted"


def test_scripts_are_served_as_scripts_whatever_the_system_says(segmenter, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    page = file_routes(Editor(SimpleNamespace(), segmenter), None).routes[-1].endpoint
    assert page("app.js").media_type == "text/javascript"


def test_a_console_that_lacks_a_letter_still_gets_the_message(tmp_path):
    (tmp_path / "Łukasz.jpg").write_text("no photo")
    words = command("predict", tmp_path / "Łukasz.jpg", "--out", tmp_path / "Łukasz")
    done = subprocess.run(
        words, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert b"See " in done.stdout
    assert b"ukasz.jpg is not a" in done.stderr


def test_photos_that_have_masks_start_from_them(serve, tmp_path):
    save_lesion(tmp_path / "images" / "a.jpg")
    drawn = np.pad(np.ones((40, 60), bool), ((10, 190), (20, 240)))
    save(tmp_path / "masks" / "a_mask.png", drawn)
    (case,) = listed(serve(tmp_path)[1]).values()
    assert "made elsewhere" in case["reason"]
    assert np.array_equal(
        read_mask(tmp_path / "results" / "masks" / "images" / "a_segmentation.png"), drawn
    )
