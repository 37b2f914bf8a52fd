"""Reading masks in every encoding that people use, and refusing what is no mask."""

from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from lesionseg.errors import LesionsegError
from lesionseg.geometry import Array, Mask, outlines
from lesionseg.images.decoding import (
    check_pixel_limit,
    explaining,
    open_picture,
    orientation_of,
    turn_upright,
)
from lesionseg.images.finding import Source

VOID_COLOUR = (224, 224, 192)
"""Of the band along a border that Pascal VOC leaves undecided. Among indices it is 255."""
REMEDY = "Export it with the lesion filled in one colour on black."


class Unfilled(LesionsegError):
    """An outline that someone forgot to fill."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is an outline with no fill. {REMEDY}")


def read_mask(path: Source) -> Mask:
    """The lesion is whatever is over half as bright as the brightest pixel, as the file shows it.

    For 0/255 files that is the ISIC scorer's rule, "above 128".
    """
    colours, orientation, lossy = _open(path)
    return turn_upright(_lesion(colours, lossy, path.name), orientation)


def read_prediction(path: Path) -> Mask:
    """A grey file may be a map of probabilities, so its own peak does not set the threshold."""
    colours, orientation, lossy = _open(path)
    peak = colours.max()
    if colours.ndim == 3 and (colours[::4, ::4] == colours[::4, ::4, :1]).all():
        colours = colours[..., 0]
    if colours.ndim == 2 and colours.dtype.kind == "f" and peak <= 1:
        mask = colours > 0.5
    elif colours.ndim == 2 and peak > (15 if lossy else 1) and not _has_void(colours):
        mask = colours > (128 if peak <= 255 else 32896)
    else:
        mask = _lesion(colours, lossy, path.name)
    if _is_outline(mask):
        raise Unfilled(path.name)
    return turn_upright(mask, orientation)


def looks_like_mask(path: Path) -> bool:
    """Whether two levels fill most of it, as they never do a photo."""
    try:
        level = _level(_sample(_open(path)[0]))
    except LesionsegError:
        return False
    margin = level.max() / 16
    return bool(
        ((level <= margin) | (level >= level.max() - margin)).mean() > 0.9 and level.min() <= margin
    )


def _open(path: Source) -> tuple[Array, int, bool]:
    """The colours as they are stored, the orientation, and whether the format is lossy."""
    if isinstance(path, Path) and path.suffix.lower() == ".npy":
        with explaining(path):
            array = np.load(path, mmap_mode="r").squeeze()
            if array.ndim != 2 or array.dtype.kind not in "biuf":
                raise ValueError(
                    f"it is {array.shape} {array.dtype}, not one number for each pixel"
                )
            check_pixel_limit((array.shape[1], array.shape[0]), path.name)
            return np.array(array, np.float32 if array.dtype.kind == "f" else np.uint16), 1, False
    with open_picture(path) as picture:
        orientation = orientation_of(picture)
        return _visible_colours(picture), orientation, picture.format in ("JPEG", "MPO")


def _level(colours: Array) -> Array:
    return colours if colours.ndim == 2 else np.maximum.reduce(cv2.split(colours))


def _sample(colours: Array) -> Array:
    step = max(1, max(colours.shape[:2]) // 256)
    return np.ascontiguousarray(colours[::step, ::step])


def _lesion(colours: Array, lossy: bool, name: str) -> Mask:
    level = _level(colours)
    peak = level.max().item()
    mask = level > (peak * 128 // 255 if level.dtype.kind in "iu" else peak / 2)
    fault = None
    if lossy and 0 < peak < 16:
        fault = "has levels of 0 and 1 saved as JPEG, which has blurred them. Save it as PNG."
    elif colours.ndim == 2 and np.count_nonzero(level) == np.count_nonzero(level == peak):
        pass
    elif _has_void(colours):
        # Each pixel of the band goes to the side that it is nearer to.
        sides = (level == 0) | _void(colours), level > 0
        to_lesion, to_skin = (
            cv2.distanceTransform(s.view(np.uint8), cv2.DIST_L2, 3) for s in sides
        )
        mask = to_lesion < to_skin
    elif _is_photo(_sample(colours)):
        fault = f"is a photo, or a lesion painted on one. {REMEDY}"
    elif len(classes := _flat_colours(_sample(colours), peak)) > 1:
        fault = f"has several classes (values {', '.join(map(str, classes[:5]))}). {REMEDY}"
    if fault:
        raise LesionsegError(f"{name} {fault}")
    if _is_outline(mask):
        raise Unfilled(name)
    return mask


def _void(colours: Array) -> Mask:
    return (
        colours == 255 if colours.ndim == 2 else cv2.inRange(colours, VOID_COLOUR, VOID_COLOUR) > 0
    )


def _has_void(colours: Array) -> bool:
    """Whether it is one class on black, with an undecided band round it."""
    if len(np.unique(_level(_sample(colours)))) > 3:
        return False
    void, level = _void(colours), _level(colours)
    lesion = (level > 0) & ~void
    if not (lesion.any() and void.any()) or np.ptp(level[lesion]):
        return False
    around = (cv2.dilate(lesion.view(np.uint8), np.ones((3, 3), np.uint8)) > 0) & ~lesion
    return bool(void[around].mean() > 0.8 and (colours.ndim == 3 or level[lesion][0] < 128))


def _is_photo(sample: Array) -> bool:
    """Whether most of what is lit, soft edges aside, is of many shades."""
    level = _level(sample)
    lit = cv2.erode((level > level.max() / 16).view(np.uint8), np.ones((9, 9), np.uint8)) > 0
    shades = level[lit]
    if len(shades) < 100 or len(np.unique(shades)) < 12:
        return False
    coloured = sample.ndim == 3 and len(
        np.unique(sample[lit].astype(int) @ (1, 256, 65536))
    ) > 4 * len(np.unique(shades))
    return bool((shades < 0.9 * level.max()).mean() > 0.6 or (coloured and shades.std() > 8))


def _is_outline(mask: Mask) -> bool:
    """Whether it is a thin line round a much larger area."""
    if np.count_nonzero(mask) > 0.2 * mask.size or not (borders := outlines(mask)):
        return False
    x, y, width, height = cv2.boundingRect(borders[0])
    area, hull = np.count_nonzero(mask[y : y + height, x : x + width]), cv2.convexHull(borders[0])
    hollow = cv2.contourArea(borders[0]) > 2.5 * area or cv2.contourArea(hull) > 6 * area
    return bool(hollow and len(borders[0]) >= 60)


def _visible_colours(picture: PIL.Image.Image) -> Array:
    """(H, W) or (H, W, 3). A palette counts by its colours, since index 0 may be the white one."""
    if picture.mode == "P" and not any(picture.getpalette() or ()):
        return np.asarray(picture)
    if picture.has_transparency_data:
        rgba = np.asarray(picture.convert("RGBA"))
        colours, alpha = rgba[..., :3], rgba[..., 3]
        if alpha.min() == 255 or not alpha.any():
            return colours * (alpha[..., None] > 0)
        shown = colours * (alpha[..., None] > alpha.max() // 2)
        # A layer painted in black has its shape in the alpha channel alone.
        return shown if shown.any() else alpha
    if picture.mode == "1":
        return np.asarray(picture.convert("L"))
    if picture.mode.startswith(("L", "I", "F")) and picture.mode != "LAB":
        return np.asarray(picture)
    return np.asarray(picture.convert("RGB"))


def _flat_colours(sample: Array, peak: float) -> list[object]:
    """The colours, other than a black background, that fill an area. Soft edges fill none."""
    sample = sample.astype(np.float32)
    spread = cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    flat = np.atleast_3d(sample)[np.atleast_3d(spread).max(2) == 0]
    rest, classes = flat, []
    while len(rest) > 16:
        colour = rest[len(rest) // 2]
        same = (rest == colour).all(1)
        # JPEG leaves small patches that are a shade off their class.
        shade = min(colour.max(), peak - colour.max()) in range(1, int(peak) // 16)
        if same.sum() > (0.02 * len(flat) if shade else 16):
            classes.append(colour.astype(int))
        rest = rest[~same]
    classes.sort(key=np.max)
    background = 1 if classes and classes[0].max() <= peak / 16 else 0
    return [colour.squeeze().tolist() for colour in classes[background:]]
