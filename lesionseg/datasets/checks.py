"""Reading a case, and refusing one whose mask cannot be trusted."""

from collections.abc import Sequence

import numpy as np

from lesionseg.datasets.annotations import draw_mask
from lesionseg.datasets.cases import Case
from lesionseg.errors import LesionsegError
from lesionseg.geometry import Image, Mask, resize, resize_mask, size_of, size_text
from lesionseg.images.decoding import turn_upright
from lesionseg.images.mask_reading import read_mask
from lesionseg.images.photos import FULL_SIZE, VIEW_SIDE, Photo, from_array, read_photo


class InvertedMask(LesionsegError):
    """White all round a black island."""


def read_case(case: Case, side: int = VIEW_SIDE) -> tuple[Photo, Mask]:
    """The photo and its full-size mask. One error names the faults of both files."""
    if case.mask is None:
        photo = _read_photo(case, side)
        return photo, np.zeros(photo.size[::-1], bool)
    problems = []
    try:
        photo = _read_photo(case, side)
    except LesionsegError as error:
        problems.append(str(error))
    try:
        mask = draw_mask(case) if case.drawing else read_mask(case.mask)
    except LesionsegError as error:
        if not problems:
            raise
        problems.append(str(error))
    if problems:
        raise LesionsegError(" ".join(problems))
    name = f"{case.image.name} in {case.mask.name}" if case.drawing else case.mask.name
    if fault := _fault(photo, mask):
        raise LesionsegError(f"{name} {fault}")
    check_not_inverted(mask, name)
    return photo, mask


def check_not_inverted(mask: Mask, name: str) -> None:
    frame = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    # A real lesion that fills the frame leaves skin at the frame, if it leaves any.
    if frame.mean() > 0.9 and 1 - mask.mean() > 1 - frame.mean() + 0.002:
        raise InvertedMask(
            f"{name} is probably inverted: it is white all round a black island. Make the lesion "
            "white."
        )


def check_polarity(errors: Sequence[LesionsegError], cases: int) -> None:
    """Refuse a whole set if many of its masks are inverted. Those that the frame cuts hide it."""
    inverted = [error for error in errors if isinstance(error, InvertedMask)]
    if len(inverted) > max(cases / 3, 1):
        raise LesionsegError(
            f"{len(inverted)} of {cases} masks are inverted, so the others probably are too. "
            f"For example, {inverted[0]}"
        )


def _read_photo(case: Case, side: int) -> Photo:
    if not case.channels:
        return read_photo(case.image, side, case.follows_exif)
    planes = [read_photo(path, FULL_SIZE).image[..., 0] for path in (case.image, *case.channels)]
    if len(planes) != 3 or len({plane.shape for plane in planes}) > 1:
        raise LesionsegError(f"{case.image.name} needs two more channels of its size, or none.")
    return from_array(np.dstack(planes), side)


def wrong_size(photo: Photo, mask: Mask) -> str:
    """What to say after the name of a mask that is not its photo's size."""
    return (
        f"is {size_text(size_of(mask))} but its image is {size_text(photo.size)}. "
        "Export the mask again at the image's size."
    )


def _fault(photo: Photo, mask: Mask) -> str | None:
    fits = size_of(mask) == photo.size
    if not fits and not (photo.orientation >= 5 and mask.shape == photo.size):
        return wrong_size(photo, mask)
    if not fits or _fits_stored_pixels(photo, mask):
        return (
            f"is turned against its image, which has EXIF orientation {photo.orientation}. "
            "Draw the mask on the upright photo, or remove the photo's orientation tag."
        )
    return None


def _fits_stored_pixels(photo: Photo, mask: Mask) -> bool:
    """Whether the mask fits far better once it is turned too. Sizes cannot show a half turn."""
    if photo.orientation == 1:
        return False
    image, small = resize(photo.image, (64, 64)), resize_mask(mask, (64, 64))
    return _separation(image, turn_upright(small, photo.orientation)) > 2 * _separation(
        image, small
    )


def _separation(image: Image, mask: Mask) -> float:
    if mask.all() or not mask.any():
        return 0
    return float(np.square(image[mask].mean(0) - image[~mask].mean(0)).sum())
