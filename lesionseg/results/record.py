"""The record of a results folder: one SQLite file with every case, and every reviewed state."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from isal import isal_zlib

from lesionseg.errors import LesionsegError, check_format
from lesionseg.region import Region
from lesionseg.results.entry import Entry, from_json, to_json
from lesionseg.states import Status

RECORD_FILE = "record.sqlite"
RECORD_VERSION = 3
DEFAULT_FOLDER = "results"
RECENT = 256
"""So many cases are remembered as they were written, which spares a short run from parsing."""

SCHEMA = (
    """CREATE TABLE cases (
        serial INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, folded TEXT UNIQUE,
        image TEXT UNIQUE, photo TEXT, stamp TEXT, file_hash TEXT, picture_hash TEXT, urgency REAL,
        state TEXT, regions BLOB
    )""",
    "CREATE INDEX at_photo ON cases (photo)",
    "CREATE INDEX with_file ON cases (file_hash)",
    "CREATE INDEX with_picture ON cases (picture_hash)",
    "CREATE INDEX by_urgency ON cases (urgency, name)",
    """CREATE TABLE history (
        name TEXT, revision INTEGER, time TEXT, action TEXT, reviewer TEXT, state TEXT,
        regions BLOB, PRIMARY KEY (name, revision)
    )""",
    "CREATE TABLE series (lesion TEXT PRIMARY KEY, state TEXT)",
    "CREATE TABLE visits (name TEXT PRIMARY KEY, lesion TEXT)",
    "CREATE INDEX of_lesion ON visits (lesion)",
    "CREATE TABLE removed (file_hash TEXT PRIMARY KEY)",
)

Regions = Mapping[int, Region]
"""The pixels of a case's lesions, by their numbers."""


class Outdated(LesionsegError):
    """The case has been changed since it was read."""


class Step(NamedTuple):
    """A line of the history. One without an action is kept for undoing alone."""

    time: str
    action: str
    reviewer: str = ""


def find_results(folder: Path) -> Path | None:
    """`folder` if it is a results folder, or the one that `review` has made inside it."""
    return next((f for f in (folder, folder / DEFAULT_FOLDER) if (f / RECORD_FILE).is_file()), None)


def pack(entry: Entry, regions: Regions) -> bytes:
    bits = (np.packbits(regions[lesion.number].pixels) for lesion in entry.outlines.lesions)
    return isal_zlib.compress(b"".join(part.tobytes() for part in bits))


def _unpack(entry: Entry, packed: bytes) -> dict[int, Region]:
    regions, rest = {}, np.frombuffer(isal_zlib.decompress(packed), np.uint8)
    for lesion in entry.outlines.lesions:
        x, y, x1, y1 = lesion.box
        count = (x1 - x) * (y1 - y)
        own, rest = np.split(rest, [-(-count // 8)])
        pixels = np.unpackbits(own, count=count).view(bool).reshape(y1 - y, x1 - x)
        regions[lesion.number] = Region(x, y, pixels)
    return regions


def _urgency(entry: Entry) -> float:
    """Lowest first: what needs a look, by confidence; then errors; the sure; the decided."""
    group = 6 if entry.decision else {Status.ERROR: 2, Status.OK: 4}.get(entry.status, 0)
    return group + (entry.confidence or 0)


class Record:
    """Safe to share between threads. Names are stored escaped, since not all are valid Unicode."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / RECORD_FILE
        self._lock = threading.RLock()
        self._recent: dict[str, Entry] = {}
        with self._explaining():
            self._db = sqlite3.connect(
                self.path, timeout=60, isolation_level=None, check_same_thread=False
            )
        self.query("PRAGMA secure_delete = ON")  # A removed case leaves nothing in the file.
        check_format(self.version, RECORD_VERSION, self.path)

    def close(self) -> None:
        self._db.close()

    @property
    def version(self) -> int:
        """0 for a file that has no tables yet."""
        return self.query("PRAGMA user_version")[0][0]

    def create_tables(self) -> None:
        for statement in SCHEMA:
            self.query(statement)

    def get(self, name: str) -> Entry | None:
        return next(iter(self._entries("name = ?", json.dumps(name))), None)

    def known_as(self, image: str) -> Entry | None:
        return next(iter(self._entries("image = ?", json.dumps(image))), None)

    def is_taken(self, name: str) -> bool:
        """Whatever its letter case, which many file systems ignore."""
        return bool(self.query("SELECT 1 FROM cases WHERE folded = ?", json.dumps(name.casefold())))

    def at(self, path: str) -> list[Entry]:
        return self._entries("photo = ? ORDER BY serial DESC", json.dumps(path))

    def has_file(self, path: str, stamp: str) -> bool:
        return bool(
            self.query("SELECT 1 FROM cases WHERE photo = ? AND stamp = ?", json.dumps(path), stamp)
        )

    def showing(self, file_hash: str, picture_hash: str) -> list[Entry]:
        """The cases of one picture, wherever it lay."""
        condition = "file_hash = ? OR picture_hash = ? ORDER BY name"
        return self._entries(condition, file_hash, picture_hash or None)

    def serials(self, urgent_first: bool = False) -> list[int]:
        """A number for each case, by name unless `urgent_first`. Any change gives it a new one."""
        order = "urgency, name" if urgent_first else "name"
        return [serial for (serial,) in self.query(f"SELECT serial FROM cases ORDER BY {order}")]

    def changed_since(self, serial: int) -> list[Entry]:
        """The most urgent first."""
        # As one row, because after each row the thread would wait for its turn behind the others.
        sql = "SELECT json_group_array(state) FROM cases WHERE serial > ?"
        entries = map(self._parse, json.loads(self.query(sql, serial)[0][0]))
        return sorted(entries, key=lambda entry: (_urgency(entry), entry.name))

    def latest(self) -> int:
        """The highest serial."""
        return self.query("SELECT max(serial) FROM cases")[0][0] or 0

    def with_serial(self, serial: int) -> Entry | None:
        return next(iter(self._entries("serial = ?", serial)), None)

    def names(self) -> list[str]:
        return [json.loads(name) for (name,) in self.query("SELECT name FROM cases ORDER BY name")]

    def entries(self) -> Iterator[Entry]:
        """Every case, by name. Read one at a time, so memory stays flat."""
        return filter(None, map(self.get, self.names()))

    def regions(self, entry: Entry) -> dict[int, Region]:
        sql = "SELECT state, regions FROM cases WHERE name = ?"
        for state, packed in self.query(sql, json.dumps(entry.name)):
            if self._parse(state).revision == entry.revision:
                return _unpack(entry, packed)
        raise Outdated(f"{entry.image} has been changed elsewhere in the meantime.")

    def put(self, entry: Entry, packed: bytes | None = None) -> None:
        """Without `packed`, the case keeps the regions that it has."""
        name, state = json.dumps(entry.name), to_json(entry)
        with self._lock:
            if packed is None:
                ((packed,),) = self.query("SELECT regions FROM cases WHERE name = ?", name)
            self.query("DELETE FROM cases WHERE name = ?", name)
            self.query(
                "INSERT INTO cases VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                *map(
                    json.dumps, (entry.name, entry.name.casefold(), entry.image, entry.photo.path)
                ),
                "" if entry.photo.gone else entry.photo.stamp,
                *(entry.photo.file_hash, entry.photo.picture_hash, _urgency(entry), state, packed),
            )
            if len(self._recent) < RECENT:
                self._recent[state] = entry

    def remove(self, entry: Entry) -> None:
        for table in ("cases", "history"):
            self.query(f"DELETE FROM {table} WHERE name = ?", json.dumps(entry.name))
        if not entry.error:
            self.query("REPLACE INTO removed VALUES (?)", entry.photo.file_hash)

    def tracks_lesions(self) -> bool:
        return bool(self.query("SELECT 1 FROM series LIMIT 1"))

    def was_removed(self, file_hash: str) -> bool:
        return bool(self.query("SELECT 1 FROM removed WHERE file_hash = ?", file_hash))

    def remember(self, entry: Entry, packed: bytes, step: Step) -> None:
        """Add a state to the history, unless it is there already."""
        self.query(
            "INSERT OR IGNORE INTO history VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(json.dumps(entry.name), entry.revision, *step, to_json(entry), packed),
        )

    def recall(self, name: str, revision: int) -> tuple[Entry, dict[int, Region]]:
        sql = "SELECT state, regions FROM history WHERE name = ? AND revision = ?"
        for state, packed in self.query(sql, json.dumps(name), revision):
            return (entry := self._parse(state)), _unpack(entry, packed)
        raise Outdated("That earlier outline is not in the history. Open the photo again.")

    def history(self) -> list[tuple[str, Step]]:
        """Each step with the photo that it was taken on, oldest first."""
        rows = self.query(
            "SELECT image, time, action, reviewer FROM history JOIN cases USING (name) "
            "WHERE action != '' ORDER BY history.rowid"
        )
        return [(json.loads(image), Step(*step)) for image, *step in rows]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Changes made inside are stored together on leaving, or not at all."""
        with self._lock, self._explaining(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._lock, self._explaining():
            return self._db.execute(sql, values).fetchall()

    def _entries(self, condition: str, *values: object) -> list[Entry]:
        rows = self.query(f"SELECT state FROM cases WHERE {condition}", *values)
        return [self._parse(state) for (state,) in rows]

    def _parse(self, state: str) -> Entry:
        return self._recent.get(state) or from_json(Entry, state)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError as error:
            raise Outdated("Another photo has just been given the same name.") from error
        except sqlite3.Error as error:
            raise LesionsegError(f"{self.path} cannot be used: {error}.") from error
