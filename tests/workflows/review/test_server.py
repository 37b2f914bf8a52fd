import http.client
import json
import shutil
from urllib.parse import urlsplit

import pytest
from helpers import rows, run, save_lesion
from PIL import Image

from lesionseg.datasets.layouts import open_data
from lesionseg.images.masks import read_mask

BRUSH = {"action": "brush", "points": [[20, 20]], "radius": 5}


def ask(address, path="", body=None, **headers):
    parts = urlsplit(address)
    if isinstance(body, dict):
        body, headers = json.dumps(body), {"Content-Type": "application/json"}
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    connection.request("GET" if body is None else "POST", parts.path + path, body, headers)
    response = connection.getresponse()
    return response.status, response.read()


def edit(address, name, revision, change):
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


def test_predict_never_overwrites_reviewed_work(serve, out, photos, trained):
    _, address = serve(out)
    for name in "ab":
        assert edit(address, name, 1, BRUSH) == 200
    reviewed = {path: path.read_bytes() for path in out.glob("masks/[ab]_*")}
    (out / "masks" / "a_segmentation.png").unlink()
    save_lesion(photos / "b.jpg", 9)
    assert run("predict", photos, "--out", out, "--model", trained, "--mm-per-pixel", 0.1) == 0
    assert {path: path.read_bytes() for path in reviewed} == reviewed
    assert (out / "masks" / "b_jpg_segmentation.png").exists()
    assert rows(out / "results.csv")[0]["area_mm2"]


def test_decisions_reach_every_file_and_become_a_data_set(serve, out):
    server, address = serve(out)
    pdf = (out / "pdf" / "a.pdf").read_bytes()
    for name, action in zip("abc", ("accepted", "no_lesion", "rejected"), strict=True):
        assert edit(address, name, 1, {"action": action}) == 200
    server.terminate()
    server.wait()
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


def test_moved_photos_and_models_are_asked_for(serve, photos, trained, tmp_path, capsys):
    out, model = tmp_path / "out", shutil.copy(trained / "model.onnx", tmp_path)
    run("predict", photos, "--out", out, "--model", model, "--masks-only")
    moved = photos.rename(tmp_path / "moved")
    assert run("review", out) == 2
    assert "--photos" in capsys.readouterr().err
    shutil.move(model, tmp_path / "moved.onnx")
    assert run("review", out, "--photos", moved) == 2
    assert "--model" in capsys.readouterr().err
    _, address = serve(out, "--model", tmp_path / "moved.onnx")
    assert edit(address, "a", 1, {"action": "box", "box": [80, 60, 240, 180]}) == 200
