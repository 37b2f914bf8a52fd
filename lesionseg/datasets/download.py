"""Fetching an ISIC challenge."""

import http.client
import logging
import os
import shutil
import time
import urllib.error
import urllib.request
import zipfile
from pathlib import Path

from tqdm import tqdm

from lesionseg.datasets.official import STAGING, Challenge
from lesionseg.errors import LesionsegError

log = logging.getLogger(__name__)

ISIC_URL = "https://isic-archive.s3.amazonaws.com/challenges"
ATTEMPTS = 5
"""So many tries in a row may bring no new byte."""
PAUSE_S = 2.0
ROOM = 1.85
"""Beside the unzipped whole, the largest archive needs room: this many times the download."""


def download(challenge: Challenge, folder: Path) -> None:
    """Fetch and unzip the archives that `folder` lacks. A folder appears whole or not at all."""
    base = os.environ.get("LESIONSEG_ISIC_URL", ISIC_URL)
    staging = folder / STAGING
    staging.mkdir(parents=True, exist_ok=True)
    held = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    needed, free = challenge.download_gb * ROOM - held / 1e9, shutil.disk_usage(folder).free / 1e9
    if free < needed:
        raise LesionsegError(
            f"ISIC {challenge.year} needs {needed:.1f} GB in {folder}, where {free:.1f} GB are "
            "free. Make room, or point LESIONSEG_DATA at another disk."
        )
    log.info("Downloading ISIC %d, about %.1f GB in all.", challenge.year, challenge.download_gb)
    for name in (name for part in challenge.parts for name in (part.images, part.masks)):
        if (folder / name).exists():
            continue
        url, archive = f"{base}/{challenge.year}/{name}.zip", staging / f"{name}.zip"
        try:
            _fetch(url, archive)
            # ISIC publishes no hashes. Unzipping checks each file's CRC instead.
            with zipfile.ZipFile(archive) as opened:
                opened.extractall(staging)
            (staging / name).rename(folder / name)
        except (OSError, http.client.HTTPException, zipfile.BadZipFile) as error:
            if isinstance(error, zipfile.BadZipFile):
                archive.unlink()
            raise LesionsegError(
                f"{url} could not be fetched: {error}. Run the command again to go on from where "
                f"it stopped, or unzip the archive into {folder} yourself."
            ) from error
        archive.unlink()
    shutil.rmtree(staging)


def _fetch(url: str, path: Path) -> None:
    path.touch()
    failures = 0
    while True:
        before = path.stat().st_size
        try:
            return _fetch_rest(url, path, before)
        except (OSError, http.client.HTTPException) as error:
            refused = isinstance(error, urllib.error.HTTPError) and error.code < 500
            if refused and error.code == http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # type: ignore[union-attr]
                return None
            failures = 0 if path.stat().st_size > before else failures + 1
            if refused or failures == ATTEMPTS:
                raise
            time.sleep(PAUSE_S * failures)


def _fetch_rest(url: str, path: Path, start: int) -> None:
    request = urllib.request.Request(url, headers={"Range": f"bytes={start}-"})
    with urllib.request.urlopen(request, timeout=60) as response, path.open("r+b") as file:
        start = file.seek(
            file.truncate(start if response.status == http.HTTPStatus.PARTIAL_CONTENT else 0)
        )
        total = start + (response.length or 0)
        with tqdm(None, path.name, total, initial=start, unit="B", unit_scale=True) as bar:
            while piece := response.read1(2**20):
                bar.update(file.write(piece))
        if file.tell() < total:
            raise ConnectionError("the connection was cut")
