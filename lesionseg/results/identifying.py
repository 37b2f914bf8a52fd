"""Telling which case a photo is, though it may have been moved, renamed or tagged."""

from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lesionseg.errors import LesionsegError
from lesionseg.files import file_hash
from lesionseg.images.photos import Photo, follows_exif, read_photo
from lesionseg.parallel import Workers
from lesionseg.results.entry import Entry, PhotoFile
from lesionseg.results.folder import ResultsFolder
from lesionseg.results.naming import file_names, image_names
from lesionseg.results.refreshing import located, stamp_of
from lesionseg.results.saving import note


class Input(NamedTuple):
    path: Path
    image: str
    """Its path below the folder that was given."""


class Sighting(NamedTuple):
    """A file, looked at as closely as it takes to know it."""

    input: Input
    file: PhotoFile
    photo: Photo | None = None
    """If it had to be decoded."""
    error: str = ""


class Claim(NamedTuple):
    sighting: Sighting
    stored: Entry | None
    """What the record has under the name of `entry`."""
    entry: Entry
    """The case at the photo's present place. Its revision is 0 if the picture is a new one."""


def sight(folder: ResultsFolder, source: Input, workers: Workers) -> Sighting:
    path = source.path
    file = PhotoFile(folder.refer_to(path), stamp_of(path), follows_exif=follows_exif(path))
    here = [entry.photo for entry in folder.record.at(file.path) if not entry.error]
    if same := next((known for known in here if known.stamp == file.stamp), None):
        return Sighting(
            source, replace(file, file_hash=same.file_hash, picture_hash=same.picture_hash)
        )
    known = {photo.file_hash: photo.picture_hash for photo in here}
    return Sighting(
        source, *workers.run(partial(_read, path.absolute(), file, known, workers.remote))
    )


def _read(
    path: Path, file: PhotoFile, known: dict[str, str], remote: bool
) -> tuple[PhotoFile, Photo | None, str]:
    """`known` has the hash of the picture in each file that need not be decoded."""
    if remote and file.stamp and not path.exists():
        raise FileNotFoundError(f"A worker cannot see {path}. The workers must share this disk.")
    if file.stamp:  # An unreadable file gets no hash. Reading it as a photo will name the cause.
        file = replace(file, file_hash=file_hash(path))
    if file.file_hash in known:
        return replace(file, picture_hash=known[file.file_hash]), None, ""
    try:
        photo = read_photo(path, turn=file.follows_exif, identify=True)
    except LesionsegError as error:
        return file, None, str(error)
    # Decoding it again costs a worker less than sending it here and back.
    return file.as_read(photo), None if remote else photo, ""


class Identifier:
    """Gives each photo of one run its case. No case goes to two of them."""

    def __init__(self, folder: ResultsFolder) -> None:
        self.folder, self.record = folder, folder.record
        self.claimed: set[str] = set()
        """Names of files, with their letter case folded."""
        self._images: set[str] = set()
        self._strays: dict[str, list[Entry]] = {}

    def recognise(self, sighting: Sighting) -> Claim | None:
        """The case that already shows this picture."""
        file, image = sighting.file, sighting.input.image
        named = self.record.known_as(image)
        # A copy under the same name takes the case over, as when photos go to another drive.
        near = [*self.record.at(file.path), *filter(None, [named])]
        stored = next((e for e in near if self._is_free(e) and _shows(e, file)), None)
        if (stored := stored or self._stray(sighting)) is None:
            return None
        self.claimed.add(stored.name.casefold())
        if stored.photo.path != file.path or stored.photo.gone:
            # At once, so that its old name is free for the next photo.
            stored = note(
                self.folder, stored, replace(stored, image=self._image(sighting, stored.name))
            )
        photo = replace(stored.photo, path=file.path, stamp=file.stamp, file_hash=file.file_hash)
        return Claim(sighting, stored, replace(stored, photo=photo))

    def claim(self, sighting: Sighting) -> Claim:
        if known := self.recognise(sighting):
            return known
        # What a person gave belongs to the picture that it was given for, so that case stays.
        here = self.record.at(sighting.file.path)
        stored = next((e for e in here if self._is_free(e) and not e.holds_work), None)
        if stored:
            entry = Entry(stored.name, stored.image, sighting.file, products=stored.products)
        else:
            image = self._image(sighting, None)
            free = (n for n in file_names(image) if n.casefold() not in self.claimed)
            entry = Entry(
                next(n for n in free if not self.record.is_taken(n)), image, sighting.file
            )
        self.claimed.add(entry.name.casefold())
        return Claim(sighting, stored, entry)

    def _is_free(self, entry: Entry) -> bool:
        return entry.name.casefold() not in self.claimed

    def _stray(self, sighting: Sighting) -> Entry | None:
        """A case of this picture whose own file is gone."""
        file = sighting.file
        if sighting.error:
            return None
        key = file.picture_hash or file.file_hash
        if key not in self._strays:  # Looked up once, or a thousand copies would take a million.
            cases = filter(self._is_free, self.record.showing(file.file_hash, file.picture_hash))
            self._strays[key] = [e for e in cases if not e.error and located(self.folder, e).gone]

        def likeness(entry: Entry) -> tuple[int, bool]:
            paths = (PurePosixPath(path).parts[::-1] for path in (entry.photo.path, file.path))
            return sum(a == b for a, b in zip(*paths, strict=False)), entry.holds_work

        best = max(filter(self._is_free, self._strays[key]), key=likeness, default=None)
        return best and self.record.get(best.name)

    def _image(self, sighting: Sighting, name: str | None) -> str:
        for image in image_names(sighting.input.image, sighting.file.path):
            holder = self.record.known_as(image)
            if image in self._images:
                continue
            if holder and holder.name != name:
                if holder.photo.path != sighting.file.path or not self._is_free(holder):
                    continue
                # This file has taken the other's place, and so it takes its name.
                later = image_names(f"{image} (earlier)", "")
                other = next(n for n in later if not self.record.known_as(n))
                note(
                    self.folder,
                    holder,
                    replace(holder, image=other, photo=replace(holder.photo, gone=True)),
                )
            self._images.add(image)
            return image
        raise AssertionError("The names never run out.")


def _shows(entry: Entry, file: PhotoFile) -> bool:
    known = entry.photo
    same_picture = bool(file.picture_hash) and known.picture_hash == file.picture_hash
    return not entry.error and (known.file_hash == file.file_hash or same_picture)
