"""From the arguments of `predict` to its photos, and to the scale of each."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from lesionseg.datasets.pairing import MASK_ENDING, names_masks
from lesionseg.errors import LesionsegError
from lesionseg.geometry import Size
from lesionseg.images.finding import find_files, find_pictures, is_picture
from lesionseg.images.mask_reading import looks_like_mask
from lesionseg.images.photos import stored_size
from lesionseg.parallel import map_on_cores
from lesionseg.results.folder import SUBFOLDERS
from lesionseg.results.identifying import Input
from lesionseg.results.record import RECORD_FILE
from lesionseg.scale import check_one_scale_fits, checked_scale
from lesionseg.tables import Names, read_table, rows_by_photo

SCALE_COLUMN = ("mmperpixel",)


def find_inputs(
    paths: Sequence[Path], several: bool = False, passed_over: list[str] | None = None
) -> list[Input]:
    """Each photo once. Several folders each lend their name to their photos.

    The names of the other files, and of the folders that hold no photos, go to `passed_over`.
    """
    for path in paths:
        if not path.exists():
            raise LesionsegError(f"{path} does not exist.")
    several |= sum(path.is_dir() for path in paths) > 1
    found: dict[Path, Input] = {}
    folders: dict[Path, Path] = {}
    for path in paths:
        for photo in _inputs(path, several, [] if passed_over is None else passed_over):
            parent = photo.path.parent
            place = folders.get(parent) or folders.setdefault(parent, parent.resolve())
            found.setdefault(place / photo.path.name, photo)
    return list(found.values())


def _inputs(path: Path, prefixed: bool, passed_over: list[str]) -> Iterator[Input]:
    if not path.is_dir():
        yield Input(path, path.name)
        return
    prefix = Path(path.resolve().name if prefixed else "")

    def name_of(file: Path) -> str:
        return (prefix / file.relative_to(path)).as_posix()

    def skip(folder: Path) -> bool:
        if folder.name in SUBFOLDERS and (folder.parent / RECORD_FILE).exists():
            return True
        if (
            content := "a training run"
            if (folder / "run.json").exists()
            else "masks" * _holds_masks(folder)
        ):
            passed_over.append(f"{name_of(folder)}/ ({content})")
        return bool(content)

    files = list(find_files(path, skip))
    stems = {file.with_suffix("") for file in files}
    for file in files:
        plain = MASK_ENDING.sub("", file.stem)
        if plain != file.stem and file.with_name(plain or "-") in stems and looks_like_mask(file):
            passed_over.append(f"{name_of(file)} (a mask)")
        elif is_picture(file):
            yield Input(file, name_of(file))
        elif not (file.parent / RECORD_FILE).exists():
            passed_over.append(name_of(file))


def _holds_masks(folder: Path) -> bool:
    """Whether both its name and its first pictures say so."""
    if not (names_masks(folder.name) or re.fullmatch(r"IMD\d+_(lesion|roi)", folder.name)):
        return False
    first = list(islice(find_pictures(folder), 3))
    return bool(first) and all(map(looks_like_mask, first))


def given_scales(
    inputs: Sequence[Input], mm_per_pixel: float | None, metadata: Path | None
) -> dict[Path, float]:
    """The millimetres per pixel of each photo that has any: the table's, else the option's."""
    scales = _table_scales(inputs, metadata) if metadata else {}
    if mm_per_pixel is None:
        return scales
    checked_scale(mm_per_pixel)
    rest = [photo for photo in inputs if photo.path not in scales]
    sizes = zip(map_on_cores(_size, rest), rest, strict=True)
    check_one_scale_fits({size: photo.image for size, photo in sizes if size})
    return scales | dict.fromkeys((photo.path for photo in rest), mm_per_pixel)


def _size(photo: Input) -> Size | None:
    try:
        return stored_size(photo.path)
    except LesionsegError:
        return None  # It gets its row and its message with the others.


def _table_scales(inputs: Sequence[Input], path: Path) -> dict[Path, float]:
    names = Names((photo.path, photo.image, photo.path.absolute()) for photo in inputs)
    rows = rows_by_photo(path, read_table(path, SCALE_COLUMN, "an 'mm_per_pixel' column"), names)
    scales, problems = {}, []
    for photo, row in rows.items():
        try:
            if text := row.get(SCALE_COLUMN):
                scales[photo] = checked_scale(float(text.replace(",", ".")))
        except (ValueError, LesionsegError):
            problems.append(f"Line {row.line}: mm_per_pixel is '{text}', not a number above 0.")
    if problems:
        raise LesionsegError.listing(f"{path.name} cannot be used:", problems)
    return scales
