import functools
import http.server
import shutil
import threading
from types import SimpleNamespace

import pytest
from helpers import save_case

from lesionseg import LesionsegError
from lesionseg.datasets.layouts import open_data
from lesionseg.datasets.official import CHALLENGES


@pytest.fixture
def archives(tmp_path, monkeypatch):
    """ISIC 2016 in miniature, served on loopback."""
    served, source = tmp_path / "served" / "2016", tmp_path / "source"
    for n, (_, images, masks) in enumerate(CHALLENGES["isic2016"].parts):
        save_case(source / images / f"x{n}.jpg", source / masks / f"x{n}_Segmentation.png")
        for name in (images, masks):
            shutil.make_archive(str(served / name), "zip", source, name)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("LESIONSEG_ISIC_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("LESIONSEG_DATA", str(tmp_path / "data"))
        yield served
        server.shutdown()


def test_only_training_downloads_and_it_shows_progress(archives, capsys):
    with pytest.raises(LesionsegError, match="lesionseg train isic2016"):
        open_data("isic2016")
    assert [case.split for case in open_data("isic2016", may_download=True).cases] == [
        "train",
        "test",
    ]
    assert "100%" in capsys.readouterr().err


def test_a_broken_download_is_never_taken_for_whole_and_is_redone(archives, tmp_path):
    last = archives / "ISBI2016_ISIC_Part1_Test_GroundTruth.zip"
    whole = last.read_bytes()
    last.write_bytes(whole[:100])
    with pytest.raises(LesionsegError, match="could not be fetched"):
        open_data("isic2016", may_download=True)
    with pytest.raises(LesionsegError, match="unfinished"):
        open_data(tmp_path / "data" / "isic2016")
    for archive in archives.iterdir():  # What has arrived is not asked for again.
        archive.unlink()
    last.write_bytes(whole)
    assert len(open_data("isic2016", may_download=True).cases) == 2


def test_a_download_that_is_cut_goes_on_from_there(archives, monkeypatch):
    starts = []

    def send_half(handler):
        content = (archives.parent / handler.path[1:]).read_bytes()
        starts.append(start := int(handler.headers["Range"][6:-1]))
        handler.send_response(206)
        handler.send_header("Content-Length", len(content) - start)
        handler.end_headers()
        handler.wfile.write(content[start:] if start else content[: len(content) // 2])

    monkeypatch.setattr(http.server.SimpleHTTPRequestHandler, "do_GET", send_half)
    assert len(open_data("isic2016", may_download=True).cases) == 2
    assert [start > 0 for start in starts] == [False, True] * 4


def test_a_disk_without_room_is_refused_first(archives, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
    with pytest.raises(LesionsegError, match=r"0\.1 GB are free"):
        open_data("isic2016", may_download=True)
