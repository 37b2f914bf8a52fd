"""From the arguments of `predict` to its photos, and to the scale of each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lesionseg.datasets.layouts import holds_masks
from lesionseg.errors import LesionsegError
from lesionseg.geometry import Size
from lesionseg.images.finding import find_pictures
from lesionseg.images.photos import stored_size
from lesionseg.parallel import map_on_cores
from lesionseg.results.folder import SUBFOLDERS
from lesionseg.results.identifying import Input
from lesionseg.results.record import RECORD_FILE
from lesionseg.scale import check_one_scale_fits, checked_scale
from lesionseg.tables import Names, read_table, rows_by_photo

SCALE_COLUMN = ("mmperpixel",)


def find_inputs(paths: Sequence[Path], several: bool = False) -> list[Input]:
    """Each photo once. Several folders each lend their name to their photos."""
    for path in paths:
        if not path.exists():
            raise LesionsegError(f"{path} does not exist.")
    several |= sum(path.is_dir() for path in paths) > 1
    found: dict[Path, Input] = {}
    folders: dict[Path, Path] = {}
    for path in paths:
        for photo in _inputs(path, several):
            parent = photo.path.parent
            place = folders.get(parent) or folders.setdefault(parent, parent.resolve())
            found.setdefault(place / photo.path.name, photo)
    return list(found.values())


def _inputs(path: Path, prefixed: bool) -> Iterator[Input]:
    if not path.is_dir():
        yield Input(path, path.name)
        return
    prefix = Path(path.resolve().name if prefixed else "")
    for photo in find_pictures(path, skip=_holds_no_photos):
        yield Input(photo, (prefix / photo.relative_to(path)).as_posix())


def _holds_no_photos(folder: Path) -> bool:
    ours = folder.name in SUBFOLDERS and (folder.parent / RECORD_FILE).exists()
    return ours or (folder / "train.log").exists() or holds_masks(folder)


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
