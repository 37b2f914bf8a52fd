"""A user's table with a row for each image, as a CSV file saved from a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from lesionseg.errors import LesionsegError
from lesionseg.images.finding import PICTURE_SUFFIXES

IMAGE = ("image", "imageid", "imagename", "isicid", "imgid", "filename", "file", "id", "name")
SPLIT = ("split", "set", "subset", "partition")
PATIENT = ("patient", "patientid", "subject", "subjectid", "group", "groupid")
LESION = ("lesion", "lesionid")


def column_key(heading: str) -> str:
    """So that `Patient ID` and `patient_id` are one."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", heading).casefold())


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]

    def get(self, headings: Sequence[str]) -> str:
        """The first of these cells that is filled in."""
        return next(filter(None, map(self.cells.get, headings)), "")

    @property
    def image(self) -> str:
        return self.get(IMAGE)


def read_table(path: Path, needs: Sequence[str], needed: str) -> list[Row]:
    """The rows below a header that has an image column and one of `needs`, called `needed`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise LesionsegError(f"{path.name} is not UTF-8. Save it as 'CSV UTF-8'.") from error
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for header in reader:
            keys = list(map(column_key, header))
            if set(keys) & set(IMAGE) and set(keys) & set(needs):
                rows = []
                for cells in reader:
                    if any(cell.strip() for cell in cells[len(keys) :]):
                        raise LesionsegError(
                            f"Line {reader.line_num} of {path.name} has too many cells. "
                            "Put a value that holds a comma in quotes."
                        )
                    values = dict(zip(keys, map(_plain, cells), strict=False))
                    rows.append(Row(reader.line_num, values))
                return [row for row in rows if any(row.cells.values())]
    raise LesionsegError(f"{path.name} needs a header with an 'image' column and {needed}.")


class Names[Key: Hashable]:
    """Finds photos by what a table calls them: a name or the end of a path, with any extension."""

    def __init__(self, photos: Iterable[tuple[Key, str, Path | str]]) -> None:
        """Each photo comes with its own name, which counts first, and its path."""
        self._own: dict[str, set[Key]] = defaultdict(set)
        self._endings: dict[str, set[Key]] = defaultdict(set)
        for key, name, path in photos:
            for form in _forms(name):
                self._own[form].add(key)
            for form in _forms(str(path)):
                parts = form.split("/")
                for start in range(len(parts)):
                    self._endings["/".join(parts[start:])].add(key)

    def find(self, name: str) -> set[Key]:
        found = (table.get(form) for form in _forms(name) for table in (self._own, self._endings))
        return next(filter(None, found), set())


def _plain(text: str) -> str:
    """Without the no-break spaces and full-width letters that look like ordinary ones."""
    return unicodedata.normalize("NFKC", text).strip()


def _forms(name: str) -> tuple[str, str]:
    """With its extension, and without."""
    path = PurePosixPath(_plain(name).lstrip("'").replace("\\", "/").casefold())
    return str(path), str(path.with_suffix("") if path.suffix in PICTURE_SUFFIXES else path)


def rows_by_photo[Key: Hashable](
    path: Path, rows: Iterable[Row], names: Names[Key]
) -> dict[Key, Row]:
    """Rows about other photos are passed over, since one table often serves many folders."""
    matched: dict[Key, Row] = {}
    problems = []
    for row in rows:
        found = names.find(row.image)
        if len(found) > 1:
            problems.append(
                f"Line {row.line}: {row.image} names {len(found)} images. Add its folder."
            )
        elif found and matched.setdefault(key := next(iter(found)), row).cells != row.cells:
            problems.append(f"Line {row.line}: {row.image} is on line {matched[key].line} too.")
    if problems:
        raise LesionsegError.listing(f"{path.name} cannot be used:", problems)
    if not matched:
        raise LesionsegError(f"No row of {path.name} names one of these photos.")
    return matched
