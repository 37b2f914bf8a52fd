"""An output folder: its record and its files, changed together."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from lesionseg import __version__
from lesionseg.errors import LesionsegError
from lesionseg.files import OTHER_DRIVE, relative_path, write_file
from lesionseg.record import RECORD_FILE, RECORD_VERSION, Entry, Record, holds_photo

SUBFOLDERS = ("masks", "overlays", "pdf", "dicom", "originals", "uploads")
PRODUCT_FILES = {
    "overlay": "overlays/{}.jpg",
    "pdf": "pdf/{}.pdf",
    "dicom": "dicom/{}_sr.dcm",  # Written last of the DICOM objects, so it stands for them all.
}
DICOM_FILES = {kind: f"dicom/{{}}_{kind}.dcm" for kind in ("image", "seg", "sr")}


class Outdated(LesionsegError):
    """The case has been changed since it was read."""


def product_file(entry: Entry, product: str) -> str:
    return PRODUCT_FILES[product].format(entry.name)


class OutputFolder:
    """A case's files match the record. After a crash one may be missing, but is never stale."""

    def __init__(self, path: Path) -> None:
        if not (path / RECORD_FILE).exists():
            names = (*SUBFOLDERS, "results.csv", "report.html", "settings.json")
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
        self.summary_lock = FileLock(path / ".summaries.lock")

    def close(self) -> None:
        self.record.close()

    def refer_to(self, path: Path) -> str:
        """How the record names a photo. One on another drive is found only until `close`."""
        photo = relative_path(path, self.path)
        if photo.startswith(OTHER_DRIVE):
            self._elsewhere[photo] = path
        return photo

    def photo_path(self, entry: Entry) -> Path:
        return self._elsewhere.get(entry.photo) or self.path / entry.photo

    def unchanged_photo(self, entry: Entry) -> Path:
        """The photo's path, for work that puts it together with its stored outline."""
        if not holds_photo(path := self.photo_path(entry), entry):
            raise LesionsegError(
                f"{entry.image} has moved or changed. Start the review with --photos to find it."
            )
        return path

    def missing(self, entry: Entry) -> list[str]:
        """The products, and `mask`, that the case should have and does not."""
        files = {"mask": entry.mask_file} | {p: product_file(entry, p) for p in entry.products}
        return [
            k for k, file in files.items() if entry.has_mask and not (self.path / file).exists()
        ]

    def mask_png(self, entry: Entry) -> bytes:
        if entry.review:
            return self.record.recall(entry.name, entry.revision)[1]
        if not (path := self.path / entry.mask_file).exists():
            raise LesionsegError(f"{entry.mask_file} is missing. Run predict again.")
        return path.read_bytes()

    def add(self, entry: Entry, files: Mapping[str, bytes]) -> None:
        """Store further files of a case whose outline stays as it is."""
        with self.lock:
            if self._current(entry) != entry:
                with self.record.transaction():
                    self.record.put(entry)
            self._write(files)

    def replace(
        self, entry: Entry, files: Mapping[str, bytes], change: tuple[str, str, bytes] | None = None
    ) -> Entry:
        """Store the next state of a case, in place of the revision that `entry` names.

        `change` is the time, the action and the new mask, for a step that the history keeps.
        """
        saved = replace(entry, revision=entry.revision + 1)
        with self.lock:
            with self.record.transaction():
                current = self._current(entry)
                if change and current:
                    self._keep_original(current, change[0])
                    self.record.remember(saved, *change)
                self.record.put(saved)
                for pattern in {*PRODUCT_FILES.values(), *DICOM_FILES.values()}:
                    (self.path / pattern.format(entry.name)).unlink(missing_ok=True)
                (self.path / entry.mask_file).unlink(missing_ok=True)
            self._write(files)
        return saved

    def read_settings(self) -> dict[str, Any]:
        path = self.path / "settings.json"
        return json.loads(path.read_bytes()) if path.exists() else {}

    def write_settings(self, model: Path | None, model_hash: str, options: dict[str, Any]) -> None:
        """`model` is None for the built-in one."""
        settings = self.read_settings() | {
            "format_version": RECORD_VERSION,
            "lesionseg_version": __version__,
            "model": relative_path(model, self.path) if model else "builtin",
            "model_hash": model_hash,
            **options,
        }
        write_file(self.path / "settings.json", json.dumps(settings, indent=2))

    def _current(self, entry: Entry) -> Entry | None:
        current = self.record.get(entry.name)
        if current and current.revision != entry.revision:
            raise Outdated(f"{entry.image} has been changed elsewhere in the meantime.")
        return current

    def _keep_original(self, current: Entry, time: str) -> None:
        if current.review is None:
            mask_png = self.mask_png(current)
            self.record.remember(current, time, "outlined by the model", mask_png)
            self._write({current.original_file: mask_png})

    def _write(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            write_file(self.path / name, content, scratch=self.path)
