"""The record of an output folder: one SQLite file with every case, and every reviewed state."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from lesionseg.errors import LesionsegError, check_format
from lesionseg.files import file_hash, file_stamp
from lesionseg.measure import Measurements, Scale

RECORD_FILE = "record.sqlite"
RECORD_VERSION = 1
DEFAULT_FOLDER = "results"

_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS cases (
    name TEXT PRIMARY KEY, folded TEXT UNIQUE, photo TEXT, content TEXT, urgency REAL, state TEXT
);
CREATE INDEX IF NOT EXISTS by_photo ON cases (photo);
CREATE INDEX IF NOT EXISTS by_content ON cases (content);
CREATE TABLE IF NOT EXISTS history (
    name TEXT, revision INTEGER, time TEXT, action TEXT, state TEXT, mask BLOB,
    PRIMARY KEY (name, revision)
);
PRAGMA user_version = {RECORD_VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Review:
    """What a person has done to a case."""

    time: str
    undo_to: int
    """The revision that undoing returns to."""
    decision: str | None = None
    """`accepted`, `no_lesion`, `rejected`, or None while the case is still open."""
    corrected: bool = False
    """Whether the outline differs from the model's first one."""


@dataclass(frozen=True)
class Entry:
    """One photo of an output folder. `status` and `reason` are the model's, even after review."""

    name: str
    """The path of its files within each subfolder, without their endings. It never changes."""
    image: str
    """The photo's path below the folder that was given as input."""
    photo: str
    """The photo's path from the output folder."""
    photo_hash: str = ""
    photo_stamp: str = ""
    model_hash: str = ""
    box: tuple[float, ...] | None = None
    products: tuple[str, ...] = ()
    """Which of `overlay`, `pdf` and `dicom` it is meant to have beside its mask."""
    status: str = "error"
    reason: str = ""
    confidence: float | None = None
    size: tuple[int, int] | None = None
    scale: Scale | None = None
    measurements: Measurements | None = None
    review: Review | None = None
    revision: int = 0
    """Counts the saves, so that a change made to an outdated state can be refused."""

    def wanting(self, products: Iterable[str]) -> "Entry":
        """Products only add up, so that none is left behind when the outline changes."""
        return replace(self, products=tuple(sorted({*self.products, *products})))

    @property
    def decision(self) -> str | None:
        return self.review.decision if self.review else None

    @property
    def mask_file(self) -> str:
        return f"masks/{self.name}_segmentation.png"

    @property
    def original_file(self) -> str:
        """The model's own mask, kept from the first change in review."""
        return f"originals/{self.name}_segmentation.png"

    @property
    def has_mask(self) -> bool:
        return self.status != "error" and self.decision != "rejected"


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def find_results(folder: Path) -> Path | None:
    """`folder` if it is an output folder, or the one that `review` has made inside it."""
    return next((f for f in (folder, folder / DEFAULT_FOLDER) if (f / RECORD_FILE).is_file()), None)


def holds_photo(path: Path, entry: Entry) -> bool:
    """Whether the file at `path` is the very photo that was outlined."""
    if not path.is_file():
        return False
    return file_stamp(path) == entry.photo_stamp or file_hash(path) == entry.photo_hash


def _parse(state: str) -> Entry:
    fields = json.loads(state)
    for key, kind in (("scale", Scale), ("measurements", Measurements), ("review", Review)):
        fields[key] = fields[key] and kind(**fields[key])
    fields |= {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
    return Entry(**fields)


def _urgency(entry: Entry) -> float:
    """Lowest first: what needs a look, by confidence; then errors; the sure; the decided."""
    group = 6 if entry.decision else {"error": 2, "ok": 4}.get(entry.status, 0)
    return group + (entry.confidence or 0)


class Record:
    """Safe to share between threads. Names are stored escaped, since not all are valid Unicode."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / RECORD_FILE
        self._lock = threading.RLock()
        with self._explaining():
            self._db = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            check_format(version, RECORD_VERSION, self.path)
            if version == 0:
                self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def get(self, name: str) -> Entry | None:
        return next(iter(self._entries("WHERE name = ?", json.dumps(name))), None)

    def is_taken(self, name: str) -> bool:
        """Whatever its letter case, which many file systems ignore."""
        return bool(
            self._query("SELECT 1 FROM cases WHERE folded = ?", json.dumps(name.casefold()))
        )

    def of_photo(self, photo: str) -> list[Entry]:
        return self._entries("WHERE photo = ? ORDER BY rowid", json.dumps(photo))

    def with_content(self, photo_hash: str, image: str) -> list[Entry]:
        """The cases of one picture under one name, wherever it lay."""
        return self._entries("WHERE content = ? ORDER BY rowid", json.dumps([photo_hash, image]))

    def entries(self, urgent_first: bool = False) -> Iterator[Entry]:
        """Every case, by name unless `urgent_first`. Read in batches, so memory stays flat."""
        order = "urgency, name" if urgent_first else "name"
        names = [name for (name,) in self._query(f"SELECT name FROM cases ORDER BY {order}")]
        for start in range(0, len(names), 200):
            batch = names[start : start + 200]
            marks = ",".join("?" * len(batch))
            yield from self._entries(f"WHERE name IN ({marks}) ORDER BY {order}", *batch)

    def put(self, entry: Entry) -> None:
        self._query(
            "REPLACE INTO cases VALUES (?, ?, ?, ?, ?, ?)",
            *map(json.dumps, (entry.name, entry.name.casefold(), entry.photo)),
            json.dumps([entry.photo_hash, entry.image]),
            *(_urgency(entry), json.dumps(entry, default=vars)),
        )

    def remove(self, name: str) -> None:
        self._query("DELETE FROM cases WHERE name = ?", json.dumps(name))

    def remember(self, entry: Entry, time: str, action: str, mask_png: bytes) -> None:
        """Add a state to the history, unless it is there already."""
        self._query(
            "INSERT OR IGNORE INTO history VALUES (?, ?, ?, ?, ?, ?)",
            *(json.dumps(entry.name), entry.revision, time, action),
            *(json.dumps(entry, default=vars), mask_png),
        )

    def recall(self, name: str, revision: int) -> tuple[Entry, bytes]:
        """A remembered state, with its mask."""
        ((state, mask_png),) = self._query(
            "SELECT state, mask FROM history WHERE name = ? AND revision = ?",
            *(json.dumps(name), revision),
        )
        return _parse(state), mask_png

    def history(self) -> list[tuple[Entry, str, str]]:
        """Each remembered state with its time and action, oldest first."""
        rows = self._query("SELECT state, time, action FROM history ORDER BY rowid")
        return [(_parse(state), time, action) for state, time, action in rows]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Changes made inside are stored together on leaving, or not at all."""
        with self._lock, self._explaining(), self._db:
            yield

    def _entries(self, condition: str, *values: object) -> list[Entry]:
        return [_parse(s) for (s,) in self._query(f"SELECT state FROM cases {condition}", *values)]

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._lock, self._explaining():
            return self._db.execute(sql, values).fetchall()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise LesionsegError(f"{self.path} cannot be used: {error}.") from error
