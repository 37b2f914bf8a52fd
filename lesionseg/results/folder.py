"""A results folder: its record and its files, changed together."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from lesionseg import __version__
from lesionseg.errors import LesionsegError
from lesionseg.files import OTHER_DRIVE, attempt_writes, held_open, relative_path, write_file
from lesionseg.parallel import load_module
from lesionseg.results.entry import Entry
from lesionseg.results.record import RECORD_FILE, RECORD_VERSION, Outdated, Record
from lesionseg.states import Product

log = logging.getLogger(__name__)

UPLOADS = "uploads"
SUBFOLDERS = (
    "masks",
    "overlays",
    "pdf",
    "dicom",
    "originals",
    "probabilities",
    "crops",
    "changes",
    UPLOADS,
)


class ResultsFolder:
    """A case's files match the record. After a crash one may be missing, but is never stale."""

    def __init__(self, path: Path) -> None:
        if not (path / RECORD_FILE).exists():
            names = (*SUBFOLDERS, "results.csv", "lesions.csv", "report.html", "settings.json")
            if taken := [n for n in names if (path / n).is_file() or any((path / n).glob("*"))]:
                raise LesionsegError(
                    f"{path} already holds {taken[0]}, which predict did not write. Choose "
                    "another --out."
                )
        path.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.record = Record(path)
        self._elsewhere: dict[str, Path] = {}
        # Held for a millisecond or two, so the default wait of 50 ms would leave a core idle.
        self.lock = FileLock(path / ".cases.lock", poll_interval=0.0005)
        if self.record.version < RECORD_VERSION:
            with self.turn("migration"), self.lock, self.record.transaction():
                if self.record.version == 0:
                    self.record.create_tables()
                elif self.record.version == 1:
                    load_module("lesionseg.results.migration").from_version_1(self.record, path)
                # Version 2 reads as it is. It lacks only one reason, and the method of each pair.
                self.record.query(f"PRAGMA user_version = {RECORD_VERSION}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.record.close()

    @contextmanager
    def turn(self, work: str) -> Iterator[None]:
        """Do a long piece of work while no other process does the same, and say so if it waits."""
        lock = FileLock(self.path / f".{work}.lock")
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            log.info("Waiting for another lesionseg to finish its %s in %s.", work, self.path)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def is_busy(self, work: str) -> bool:
        """Whether `turn` would have to wait."""
        try:
            with FileLock(self.path / f".{work}.lock", timeout=0):
                return False
        except Timeout:
            return True

    def refer_to(self, path: Path) -> str:
        """How the record names a photo. One on another drive is found only until closing."""
        reference = relative_path(path, self.path)
        if reference.startswith(OTHER_DRIVE):
            self._elsewhere[reference] = path
        return reference

    def photo_path(self, entry: Entry) -> Path:
        return self._elsewhere.get(entry.photo.path) or self.path / entry.photo.path

    def missing(self, entry: Entry) -> list[Product]:
        """The products that the case should have and does not."""
        return [
            product
            for product in (entry.products if entry.has_mask else ())
            if not all((self.path / file).exists() for file in entry.files_of(product)[-1:])
        ]

    def commit(
        self,
        before: Entry | None,
        store: Callable[[], None],
        stale: Iterable[str] = (),
        files: Mapping[str, bytes] | None = None,
        name: str = "",
    ) -> None:
        """Have `store` change the case that is `before`, or make the new case `name`."""
        with self.lock:
            with self.record.transaction():
                if self.record.get(before.name if before else name) != before:
                    image = before.image if before else name
                    raise Outdated(f"{image} has been changed elsewhere in the meantime.")
                store()
                for file in stale:
                    try:
                        (self.path / file).unlink(missing_ok=True)
                    except PermissionError as error:
                        raise LesionsegError(f"Nothing was changed: {held_open(file)}") from error
            self._write(files or {})

    def add_files(self, entry: Entry, files: Mapping[str, bytes]) -> list[str]:
        """Store files that were made from `entry` unless it has changed. Returns the failures."""
        if not files:
            return []
        with self.lock:
            current = self.record.get(entry.name)
            if not current or (current.revision, current.image) != (entry.revision, entry.image):
                raise Outdated(f"{entry.image} has been changed elsewhere in the meantime.")
            write = partial(write_file, scratch=self.path)
            return attempt_writes(
                self.path, {n: partial(write, content=c) for n, c in files.items()}
            )

    def remove(self, entry: Entry) -> None:
        """Forget a case with its history and its files. Only an uploaded photo is deleted too."""
        files = [entry.mask_file, entry.original_file]
        files += [file for product in Product for file in entry.files_of(product)]
        if Path(entry.photo.path).parent == Path(UPLOADS):
            files.append(entry.photo.path)
        self.commit(entry, lambda: self.record.remove(entry), files)
        for file in files:  # An empty subfolder would still name the patient.
            for parent in Path(file).parents[:-2]:
                with suppress(OSError):
                    (self.path / parent).rmdir()

    def clear_leftovers(self) -> None:
        """Delete the hidden, half-written files of a process that was killed."""
        with self.turn("summaries"), self.lock:
            for leftover in self.path.glob(".*.partial"):
                leftover.unlink()

    def read_settings(self) -> dict[str, Any]:
        path = self.path / "settings.json"
        return json.loads(path.read_bytes()) if path.exists() else {}

    def update_settings(self, **changes: object) -> None:
        versions = {"format_version": RECORD_VERSION, "lesionseg_version": __version__}
        with self.lock:
            settings = self.read_settings() | versions | changes
            self._write({"settings.json": json.dumps(settings, indent=2).encode()})

    def _write(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            write_file(self.path / name, content, scratch=self.path)
