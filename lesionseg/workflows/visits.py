"""Sorting the cases of a results folder into the visits of lesions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from lesionseg.change.dates import date_in, day_comes_first
from lesionseg.errors import LesionsegError
from lesionseg.images.tags import read_tags
from lesionseg.results.entry import Entry
from lesionseg.results.folder import UPLOADS, ResultsFolder
from lesionseg.results.series import StoredVisit
from lesionseg.tables import LESION, PATIENT, Names, Row, read_table, rows_by_photo

DATE = ("date", "visitdate", "studydate", "acquisitiondate", "datetaken", "taken")
REMEDY = "Give it as YYYY-MM-DD, in the name or in the date column of --metadata."


def sort_visits(
    folder: ResultsFolder, metadata: Path | None
) -> tuple[dict[str, tuple[StoredVisit, ...]], list[str]]:
    """Each lesion that has several photos, with the earliest first, and the problems."""
    entries = [entry for entry in folder.record.entries() if not entry.error]
    rows: dict[str, Row] = {}
    if metadata:
        table = read_table(metadata, (*LESION, *DATE), "a 'lesion' or 'date' column")
        names = Names((e.name, e.image, e.photo.path) for e in entries)
        rows = rows_by_photo(metadata, table, names)
    day_first = day_comes_first(row.get(DATE) for row in rows.values())
    listed = any(row.get(LESION) for row in rows.values())
    lesions, problems = {}, []
    for lesion, group in (_by_table(entries, rows) if listed else _by_folder(entries)).items():
        if len(group) > 1:
            try:
                moments = [_moment(folder, e, rows.get(e.name), day_first) for e in group]
                lesions[lesion] = _in_order(group, moments)
            except LesionsegError as error:
                problems.append(f"{lesion} is not tracked. {error} {REMEDY}")
    return lesions, problems


def _by_table(entries: Sequence[Entry], rows: dict[str, Row]) -> dict[str, list[Entry]]:
    groups, labels = defaultdict(list), dict[str, str]()
    for entry in entries:
        if (row := rows.get(entry.name)) and row.get(LESION):
            label = "/".join(filter(None, [row.get(PATIENT), row.get(LESION)]))
            groups[labels.setdefault(label.casefold(), label)].append(entry)
    return groups


def _by_folder(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """A folder that also has subfolders of photos is no lesion's."""
    places = defaultdict(list)
    for entry in entries:
        place = PurePosixPath(entry.photo.path).parent
        places[
            place / PurePosixPath(entry.image).parent if str(place) == UPLOADS else place
        ].append(entry)
    above = {parent for place in places for parent in place.parents}
    groups: dict[str, list[Entry]] = {}
    for place, group in places.items():
        if place not in above and str(place) != UPLOADS:
            shown = max((PurePosixPath(e.image).parent.parts for e in group), key=len)
            label = "/".join(shown) or place.name.strip(".") or "photos"
            groups[str(place) if label in groups else label] = group
    return groups


def _moment(folder: ResultsFolder, entry: Entry, row: Row | None, day_first: bool | None) -> str:
    """The day, and after it the time if the photo's tags give one. Empty if it is unknown."""
    if row and (cell := row.get(DATE)):
        if (day := date_in(cell, day_first)) is None:
            raise LesionsegError(
                f"'{cell}' on line {row.line} is not a date with a four-digit year."
            )
        return day.isoformat()
    if day := date_in(PurePosixPath(entry.image).name):
        return day.isoformat()
    path = folder.photo_path(entry)
    return entry.photo.taken or (read_tags(path).taken if path.is_file() else "")


def _in_order(group: list[Entry], moments: list[str]) -> tuple[StoredVisit, ...]:
    if any(moments) and not all(moments):
        raise LesionsegError(f"{group[moments.index('')].image} has no date, though others have.")

    def place(visit: tuple[str, Entry]) -> tuple[str, str]:
        return visit[0], re.sub(
            r"\d+", lambda digits: digits[0].zfill(20), visit[1].image.casefold()
        )

    ordered = sorted(zip(moments, group, strict=True), key=place)
    return tuple(StoredVisit(entry.name, moment[:10]) for moment, entry in ordered)
