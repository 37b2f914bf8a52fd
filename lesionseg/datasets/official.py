"""The official ISIC challenge archives. Each unzips to one folder of its own name."""

from typing import NamedTuple

from lesionseg.states import Split


class Part(NamedTuple):
    split: Split
    images: str
    masks: str


class Challenge(NamedTuple):
    year: int
    download_gb: float
    parts: tuple[Part, ...]


def _parts(images: str, masks: str, **words: str) -> tuple[Part, ...]:
    return tuple(
        Part(Split(split), images.format(w), masks.format(w)) for split, w in words.items()
    )


CHALLENGES = {
    "isic2016": Challenge(
        2016,
        0.8,
        _parts(
            "ISBI2016_ISIC_Part1_{}_Data",
            "ISBI2016_ISIC_Part1_{}_GroundTruth",
            train="Training",
            test="Test",
        ),
    ),
    "isic2017": Challenge(
        2017,
        12.1,
        _parts(
            "ISIC-2017_{}_Data",
            "ISIC-2017_{}_Part1_GroundTruth",
            train="Training",
            val="Validation",
            test="Test_v2",
        ),
    ),
    "isic2018": Challenge(
        2018,
        12.8,
        _parts(
            "ISIC2018_Task1-2_{}_Input",
            "ISIC2018_Task1_{}_GroundTruth",
            train="Training",
            val="Validation",
            test="Test",
        ),
    ),
}

PUBLIC_SETS = (*CHALLENGES, "ph2")
STAGING = ".downloading"
"""This folder exists from a download's first byte until its last archive is in place."""
PH2_PAGE = "https://www.fc.up.pt/addi/ph2%20database.html"
