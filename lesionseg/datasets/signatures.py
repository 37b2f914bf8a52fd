"""Knowing the same picture again, even renamed, saved again, resized or turned.

A signature is the signs of 256 middle frequencies of a picture's grain. The picture cannot be
rebuilt from it.
"""

import base64
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from lesionseg.geometry import Array, Image, resize

SIDE = 64
LOWEST, BAND = 5, 16
"""The frequencies kept along each axis. Lower ones are alike in all photos of a centred lesion."""
MOST_DIFFERENT = 62
"""Two signatures that differ in at most so many of their bits are of one picture."""
TABLES = 160


def signature_of(image: Image) -> bytes:
    grey = resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32), (SIDE, SIDE))
    grain = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 2)
    # Evened out, or the rim that all photos of one dermatoscope share would outweigh the skin.
    even = grain / (cv2.GaussianBlur(np.abs(grain), (0, 0), 3) + 0.5)
    return np.packbits(cv2.dct(even)[LOWEST : LOWEST + BAND, LOWEST : LOWEST + BAND] > 0).tobytes()


def to_text(signatures: Sequence[bytes]) -> str:
    return base64.b64encode(b"".join(sorted(set(signatures)))).decode()


def from_text(text: str) -> list[bytes]:
    joined, length = b"".join(map(base64.b64decode, text.split())), BAND**2 // 8
    return [joined[start : start + length] for start in range(0, len(joined), length)]


def find_same(signatures: Sequence[bytes], known: Sequence[bytes]) -> dict[int, int]:
    """For each signature that is of a picture in `known`, the index of that picture.

    Only pairs that agree in one of many random handfuls of bits are compared, so the time grows
    little faster than the number of pictures.
    """
    if not (signatures and known):
        return {}
    asked, table = _bits(signatures), np.concatenate(list(_turns(_bits(known))))
    words_asked, words_known = (
        np.packbits(bits, axis=1).view(np.uint64) for bits in (asked, table)
    )
    asked, table = asked.T.copy(), table.T.copy()
    rng, found = np.random.default_rng(0), dict[int, int]()
    for _ in range(TABLES):
        chosen = rng.choice(BAND**2, 16, replace=False)
        keys, wanted = (
            np.packbits(bits[chosen], axis=0).T.copy().view(np.uint16)[:, 0]
            for bits in (table, asked)
        )
        order, sizes = keys.argsort(kind="stable"), np.bincount(keys, minlength=2**16)
        counts = np.minimum(sizes[wanted], 50)
        rows = np.repeat(np.arange(len(wanted)), counts)
        starts = (sizes.cumsum() - sizes)[wanted] - (counts.cumsum() - counts)
        others = order[np.repeat(starts, counts) + np.arange(len(rows))]
        same = np.bitwise_count(words_asked[rows] ^ words_known[others]).sum(1) <= MOST_DIFFERENT
        found |= dict(zip(rows[same].tolist(), (others[same] % len(known)).tolist(), strict=True))
    # A blank picture has no grain to be known by.
    return {row: other for row, other in found.items() if 64 < asked[:, row].sum() < 192}


def _bits(signatures: Sequence[bytes]) -> Array:
    return np.unpackbits(np.frombuffer(b"".join(signatures), np.uint8)).reshape(-1, BAND**2)


def _turns(bits: Array) -> Iterator[Array]:
    """Mirroring a picture changes the sign of its odd frequencies, and turning swaps the axes."""
    odd = (np.arange(LOWEST, LOWEST + BAND) % 2).astype(np.uint8)
    squares = bits.reshape(-1, BAND, BAND)
    for square in (squares, squares.swapaxes(1, 2)):
        for across, down in ((0, 0), (0, 1), (1, 0), (1, 1)):
            yield (square ^ odd * across ^ odd[:, None] * down).reshape(-1, BAND**2)
