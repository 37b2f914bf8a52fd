"""Fetching an ISIC challenge."""

import logging
import os
import shutil
import zipfile
from pathlib import Path

from lesionseg.datasets.official import Challenge
from lesionseg.errors import LesionsegError

log = logging.getLogger(__name__)

ISIC_URL = "https://isic-archive.s3.amazonaws.com/challenges"
STAGING = ".downloading"
"""This folder exists from the first byte until the last archive is in place."""


def download(challenge: Challenge, folder: Path) -> None:
    """Fetch and unzip the archives that `folder` lacks. A folder appears whole or not at all."""
    import pooch  # Brings a whole HTTP stack, which no other command should load.

    pooch.get_logger().setLevel(logging.WARNING)
    base = os.environ.get("LESIONSEG_ISIC_URL", ISIC_URL)
    staging = folder / STAGING
    staging.mkdir(parents=True, exist_ok=True)
    log.info("Downloading ISIC %d, about %.1f GB in all.", challenge.year, challenge.download_gb)
    for name in (name for part in challenge.parts for name in (part.images, part.masks)):
        if (folder / name).exists():
            continue
        log.info("%s.zip", name)
        url = f"{base}/{challenge.year}/{name}.zip"
        work = staging / name
        shutil.rmtree(work, ignore_errors=True)
        try:
            # ISIC publishes no hashes. Unzipping checks each file's CRC instead.
            unzip = pooch.Unzip(extract_dir="unzipped")
            pooch.retrieve(url, None, "archive.zip", work, processor=unzip, progressbar=True)
            (work / "unzipped" / name).rename(folder / name)
        except (OSError, zipfile.BadZipFile) as error:
            raise LesionsegError(
                f"{url} could not be fetched: {error}. Run the command again, or unzip the "
                f"archive into {folder} yourself."
            ) from error
        shutil.rmtree(work)
    shutil.rmtree(staging)
