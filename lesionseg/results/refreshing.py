"""Bringing a case in line with what has happened to its photo and its mask's file."""

import os
from dataclasses import replace
from pathlib import Path

from isal import isal_zlib

from lesionseg.errors import LesionsegError
from lesionseg.files import file_hash, file_stamp
from lesionseg.geometry import size_of, size_text
from lesionseg.images.mask_reading import read_mask
from lesionseg.images.photos import VIEW_SIDE, Photo, read_photo
from lesionseg.results.draft import Draft
from lesionseg.results.entry import Entry, PhotoFile
from lesionseg.results.folder import ResultsFolder
from lesionseg.results.saving import corrected, note, save, save_step

MOST_DRAWN_LESIONS = 200


def stamp_of(path: Path) -> str:
    """Empty for a file that is missing or may not be read."""
    return file_stamp(path) if path.is_file() and os.access(path, os.R_OK) else ""


def located(folder: ResultsFolder, entry: Entry) -> PhotoFile:
    """Its photo's file as it is now: the same, tagged since, or gone."""
    known, path = entry.photo, folder.photo_path(entry)
    if not (stamp := stamp_of(path)):
        return replace(known, gone=True)
    if stamp == known.stamp or (content := file_hash(path)) == known.file_hash:
        return replace(known, stamp=stamp, gone=False)
    try:
        same = read_photo(path, identify=True).picture_hash == known.picture_hash
    except LesionsegError:
        same = False
    return (
        replace(known, stamp=stamp, file_hash=content, gone=False)
        if same
        else replace(known, gone=True)
    )


def photo_of(folder: ResultsFolder, entry: Entry, side: int = VIEW_SIDE) -> Photo:
    """The very picture that was outlined, turned as it was then."""
    if not located(folder, entry).gone:
        path = folder.photo_path(entry)
        return read_photo(path, side, entry.photo.follows_exif, identify=side == VIEW_SIDE)
    raise LesionsegError(
        f"{entry.image} has moved or changed. Predict it where it is now, or start the review "
        "with --photos."
    )


def open_case(folder: ResultsFolder, entry: Entry, photo: Photo | None = None) -> Draft:
    if photo is None and not entry.photo.gone:
        photo = photo_of(folder, entry)
    return Draft(entry, folder.record.regions(entry), photo)


def with_photo(draft: Draft, photo: Photo) -> Draft:
    """Note how the photo reads today. If its orientation tag has changed, the outlines follow."""
    draft = draft.turned(photo.orientation)
    return replace(draft.with_entry(photo=draft.entry.photo.as_read(photo)), photo=photo)


def refresh(folder: ResultsFolder, stored: Entry, found: Entry | None = None) -> Entry:
    """`found` is the case with any changes to note, such as its photo's new place and name."""
    if stored.error:
        return stored
    found = found or stored
    found = replace(found, photo=located(folder, found))
    tagged = found.photo.file_hash != stored.photo.file_hash
    # The file's new hash is stored only together with what its tags now say.
    unread = replace(found.photo, picture_hash="") if tagged else found.photo
    entry = _with_edited_mask(folder, note(folder, stored, replace(found, photo=unread)))
    unmeasured = entry.wants_measuring and not all(lesion.measurements for lesion in entry.lesions)
    if not entry.photo.gone and (unmeasured or not entry.photo.picture_hash):
        draft = Draft(entry, folder.record.regions(entry))
        photo = photo_of(folder, entry)
        if entry.photo.orientation is None and photo.size != draft.size:
            # Version 1 went by the folder's name, which may have changed since.
            other = replace(entry.photo, follows_exif=not entry.photo.follows_exif)
            draft = draft.with_entry(photo=other)
            photo = photo_of(folder, draft.entry)
        return save(folder, entry, with_photo(draft, photo)).entry
    if entry.has_mask and not (folder.path / entry.mask_file).exists():
        return save(folder, entry, open_case(folder, entry)).entry
    return entry


def _with_edited_mask(folder: ResultsFolder, entry: Entry) -> Entry:
    path = folder.path / entry.mask_file
    with folder.lock:  # Or the file could be that of a later state.
        if not (entry.has_mask and path.is_file()):
            return entry
        if (checksum := isal_zlib.crc32(path.read_bytes())) == entry.mask_checksum:
            return entry
        remedy = "Mend it, or delete it to get the last outline back."
        try:
            mask = read_mask(path)
        except LesionsegError as error:
            raise LesionsegError(f"{error} {remedy}") from error
    draft = Draft(entry, folder.record.regions(entry))
    if size_of(mask) != draft.size:
        sizes = size_text(size_of(mask)), size_text(draft.size)
        raise LesionsegError(
            f"{entry.mask_file} is {sizes[0]} but its photo is {sizes[1]}. {remedy}"
        )
    if (edited := draft.with_mask(mask)) is draft:
        return note(folder, entry, replace(entry, mask_checksum=checksum))
    if len(edited.regions) > MOST_DRAWN_LESIONS:
        raise LesionsegError(
            f"{entry.mask_file} has {len(edited.regions)} separate areas, over the limit of "
            f"{MOST_DRAWN_LESIONS}. {remedy}"
        )
    return save_step(folder, entry, corrected(edited), "mask edited in another program").entry
