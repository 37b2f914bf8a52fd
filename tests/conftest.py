import os
import shutil
from pathlib import Path

import pytest
from helpers import QUICK, program, run, save_lesion
from hypothesis import settings

from lesionseg import Segmenter
from lesionseg.datasets.drawn import write_drawn_set

STORED = Path(__file__).with_name("stored")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["LESIONSEG_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def real():
    """A path under $LESIONSEG_DATA. The test is skipped without it."""

    def find(name):
        root = os.environ.get("LESIONSEG_DATA")
        if not root or not Path(root, name).exists():
            pytest.skip(f"$LESIONSEG_DATA/{name} is not there")
        return Path(root, name)

    return find


@pytest.fixture(scope="session")
def segmenter():
    return Segmenter()


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "a, [b]=痣"
    write_drawn_set(folder, {"train": 96, "val": 4, "test": 6})
    return folder


@pytest.fixture(scope="session")
def trained(drawn, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "run #1"
    assert run("train", drawn, "--out", out, *QUICK) == 0
    return out


@pytest.fixture
def photos(tmp_path):
    for seed, name in enumerate("abc"):
        save_lesion(tmp_path / "photos" / f"{name}.jpg", seed)
    return tmp_path / "photos"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def version_1(tmp_path):
    """What release 0.1.0 wrote from drawn data: results with reviews, runs and an evaluation."""
    shutil.unpack_archive(STORED / "version_1.zip", tmp_path / "old")
    return tmp_path / "old"


@pytest.fixture(scope="session")
def other_model(tmp_path_factory):
    """A small stored run, so that the tests of the plain install need no torch."""
    folder = tmp_path_factory.mktemp("other")
    shutil.unpack_archive(STORED / "version_1.zip", folder)
    return folder / "run"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))
